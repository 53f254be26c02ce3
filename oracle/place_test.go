package oracle

import (
	"testing"

	"edgepilot/oracle/model"
)

// inbox lists one record, and opens it.
func inbox(key, id, page string) *story {
	s := newStory()
	s.call("GET /api/messages", "", 200, object{"messages": []object{{key: id, "subject": "Your parcel"}}})
	s.shows(page)
	s.step(model.Acts).call("GET /api/message/"+id, "", 200, object{key: id, "text": "Soon."})
	return s
}

func TestAnIDWithNoDigitIsKnownByTheAnswerThatGaveIt(t *testing.T) {
	const drawn = "gcYFpHracjpUQbKwdwVwxU"
	for name, tt := range map[string]struct{ key, id, page, want string }{
		"mixed case":                 {"ID", drawn, "Your parcel", "{id}"},
		"lower case":                 {"id", "qhzkwmvbtrpxsld", "Your parcel", "{id}"},
		"short":                      {"messageId", "UkLWZg", "Your parcel", "{id}"},
		"a long word":                {"id", "notifications", "Your parcel", "notifications"},
		"a name of several words":    {"id", "deleteUser", "Your parcel", "deleteUser"},
		"a name in another script":   {"id", "設定", "Your parcel", "設定"},
		"a name that the page shows": {"id", "GBP", "Prices in GBP", "GBP"},
		"a field that is no id":      {"kind", "ParcelSMS", "Your parcel", "ParcelSMS"},
	} {
		t.Run(name, func(t *testing.T) {
			s := inbox(tt.key, tt.id, tt.page)
			if place := PlaceOf(&s.Flow, "https://shop.example/view/"+tt.id); place.Path != "/view/"+tt.want {
				t.Errorf("the page is at %s", place.Path)
			}
			if op := s.infer().Assertions[1].Operation; op.Path != "/api/message/"+tt.want {
				t.Errorf("the read is %s", op)
			}
		})
	}
}

func TestAWriteToAnIDWithNoDigitFollowsItsRecord(t *testing.T) {
	flow := func(listed, written string) *story {
		s := inbox("ID", listed, "Your parcel")
		s.step(model.Acts).call("POST /api/message/"+written+"/archive", "", 200, object{"ok": true})
		return s
	}
	expected := flow("gcYFpHracjpUQbKwdwVwxU", "gcYFpHracjpUQbKwdwVwxU").infer()
	if findings := flow("92GikwBuh328PhmaMeZ5KY", "92GikwBuh328PhmaMeZ5KY").check(expected); len(findings) > 0 {
		t.Errorf("on a fresh database it found %v", findings)
	}
	if len(flow("92GikwBuh328PhmaMeZ5KY", "4ZB1rItBXv7d1EY4XeHqYH").check(expected)) == 0 {
		t.Errorf("a write to another record passed:\n%s", descriptions(expected))
	}
}

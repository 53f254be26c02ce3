package oracle

import (
	"strings"
	"testing"

	"edgepilot/oracle/model"
)

// as gives the turn to a user.
func (s *story) as(user string) *story {
	s.user = user
	return s.step(model.Watches)
}

func bookings(states ...string) object {
	list := []object{{"id": 4001, "title": "Glazing", "status": "Closed"}}
	for _, state := range states {
		list = append(list, object{"id": 4711, "title": "Wheel throwing", "status": state})
	}
	return object{"bookings": list}
}

// approval has a member book, and the staff approve. The member's page has just been opened again.
func approval() *story {
	s := newStory().step(model.Types, "Wheel throwing").step(model.Acts)
	s.call("POST /bookings", object{"title": "Wheel throwing"}, 201, object{"id": 4711, "title": "Wheel throwing"})
	s.call("GET /bookings", "", 200, bookings("Pending"))
	s.as("staff").step(model.Acts).call("POST /bookings/4711/approve", "", 200, object{"ok": true})
	return s.as("").step(model.Loads)
}

func TestAReadIsHeldOnlyAgainstItsOwnUsersCalls(t *testing.T) {
	for name, tt := range map[string]struct {
		member        string
		status        int
		other         any
		alsoRecording bool
		wantFinding   string
	}{
		"the other is refused":              {"Approved", 401, object{}, false, ""},
		"the other sees less":               {"Approved", 200, bookings(), false, ""},
		"the other read while recording":    {"Approved", 200, object{"queue": []int{1}}, true, ""},
		"only the other is shown the write": {"Pending", 200, bookings("Approved"), false, `"Approved"`},
	} {
		t.Run(name, func(t *testing.T) {
			recording, run := approval(), approval()
			recording.call("GET /bookings", "", 200, bookings("Approved"))
			if tt.alsoRecording {
				recording.call("GET /bookings", "", tt.status, tt.other).User = "staff"
			}
			run.call("GET /bookings", "", 200, bookings(tt.member))
			if !tt.alsoRecording {
				run.call("GET /bookings", "", tt.status, tt.other).User = "staff"
			}
			findings := run.check(recording.infer())
			if (len(findings) > 0) != (tt.wantFinding != "") || (len(findings) > 0 && !strings.Contains(findings[0].Expected, tt.wantFinding)) {
				t.Errorf("found %v, and wanted %q", findings, tt.wantFinding)
			}
		})
	}
}

func TestAPageThatIsToldOfAnotherUsersWriteIsItsWitness(t *testing.T) {
	flow := func(state string) *story {
		s := approval()
		s.Steps = s.Steps[:len(s.Steps)-2] // it is still the staff's turn
		s.call("GET /bookings", "", 200, bookings(state))
		s.call("GET /bookings", "", 200, object{"queue": []int{1}}).User = "staff"
		return s
	}
	expected := flow("Approved").infer()
	if findings := flow("Approved").check(expected); len(findings) > 0 {
		t.Errorf("the same flow found %v", findings)
	}
	if len(flow("Pending").check(expected)) == 0 {
		t.Errorf("the lost approval passed:\n%s", descriptions(expected))
	}
}

func TestARecordThatAUserNeverSawHasNotGone(t *testing.T) {
	for reader, proves := range map[string]bool{"": true, "staff": true, "guest": false} {
		s := approval()
		s.Exchanges[2].Method, s.Exchanges[2].URL = "DELETE", "https://shop.example/bookings/4711"
		s.as(reader).step(model.Loads).call("GET /bookings", "", 200, bookings())
		if unproved := s.match(s.infer()).Unproved(nil); (len(unproved) == 0) != proves {
			t.Errorf("with the list of %q, %d writes are unproved", reader, len(unproved))
		}
	}
}

func TestOnlyWhatTheLoadedPageReadIsReadBack(t *testing.T) {
	s := approval()
	own := s.call("GET /bookings", "", 200, bookings("Approved"))
	s.call("GET /bookings", "", 200, bookings()).User = "staff"
	if reads := s.match(s.infer()).rereads(); len(reads) != 1 || reads[0].Exchange != own.ID {
		t.Errorf("it would ask %v again, and not only %d", reads, own.ID)
	}
}

func TestAMessageIsAnsweredOnItsOwnUsersSocket(t *testing.T) {
	flow := func(otherIsRefused bool) *story {
		s := newStory().step(model.Types, "Wheel throwing").step(model.Acts)
		frame := func(method, sent, received string) *model.Exchange {
			e := s.call(method+" /socket", sent, 0, received)
			e.Kind, e.ResponseType = model.Message, ""
			return e
		}
		frame(model.Sent, `{"jsonrpc":"2.0","id":1,"method":"createBooking","params":{"title":"Wheel throwing"}}`, "")
		if otherIsRefused {
			frame(model.Received, "", `{"jsonrpc":"2.0","id":1,"error":{"code":401,"message":"Sign in"}}`).User = "guest"
		}
		frame(model.Received, "", `{"jsonrpc":"2.0","id":1,"result":{"title":"Wheel throwing"}}`)
		return s
	}
	if findings := flow(true).check(flow(false).infer()); len(findings) > 0 {
		t.Errorf("found %v", findings)
	}
}

func TestAnExpectedCallIsTheCurrentUsers(t *testing.T) {
	s := approval()
	s.call("GET /bookings", "", 403, object{})
	s.call("GET /bookings", "", 200, bookings()).User = "staff"
	if answer, _ := new(Ledger).Latest(&s.Flow, "", "GET /bookings", 0); answer.Status != 403 {
		t.Errorf("it answered %d", answer.Status)
	}
}

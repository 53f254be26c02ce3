package perform

import (
	"testing"

	"edgepilot/scenarios/format"
)

func withScope() *Performer {
	p := &Performer{}
	p.Scope = &format.Scope{Vars: map[string]string{"title": `a "b" & c`}, Answer: func(_, _ string) (string, bool) { return "", false }}
	return p
}

func TestAValueStaysTextInARequestsBody(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for _, test := range []struct{ body, givenType, want, wantType string }{
		{`{"title": "{{title}}"}`, "", `{"title": "a \"b\" \u0026 c"}`, "application/json"},
		{`title={{title}}`, "", `title=a+%22b%22+%26+c`, form},
		{`{"title": "{{title}}", "n": [1, 2]}`, form, `n=1&n=2&title=a+%22b%22+%26+c`, form},
		{`{{title}}`, "", `a "b" & c`, "text/plain; charset=utf-8"},
	} {
		send := &format.Send{Request: "POST /notes", Body: test.body}
		if test.givenType != "" {
			send.Headers = map[string]*string{"Content-Type": &test.givenType}
		}
		if err := withScope().expandSend(send); err != nil || send.Body != test.want || *send.Headers["content-type"] != test.wantType {
			t.Errorf("%s became %s, as %s: %v", test.body, send.Body, *send.Headers["content-type"], err)
		}
	}
}

func TestARequestNeverFallsBackOnTheRecordingsID(t *testing.T) {
	for _, send := range []*format.Send{{Request: "DELETE /notes/{{a1.id=7}}"}, {Request: "POST /delete", Body: "id={{a1.id=7}}"}} {
		if withScope().expandSend(send) == nil {
			t.Errorf("it would send %+v", send)
		}
	}
}

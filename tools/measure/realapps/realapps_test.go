package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

func TestEveryDefinitionLoads(t *testing.T) {
	apps, err := choose([]string{"apps"})
	if err != nil || len(apps) < 8 {
		t.Fatalf("%d apps: %v", len(apps), err)
	}
	if _, err := choose([]string{"apps", "misspelt"}); err == nil {
		t.Error("an unknown name was passed over")
	}
}

func TestVerdictIsHeldAgainstWhatWasStored(t *testing.T) {
	for _, c := range []struct {
		verdict, want     string
		stored            int
		faultUnmet, wrong bool
	}{
		{"PASS", "PASS", 1, false, false},
		{"PASS", "PASS", 0, false, true},
		{"PASS", "PASS", 2, false, true},
		{"HEALED", "PASS", 1, false, true},
		{"FAIL", "FAIL", 0, false, false},
		{"FAIL", "FAIL", 1, false, true},
		{"FAIL", "FAIL", 0, true, true},
		{"ERROR", "FAIL", 0, false, true},
	} {
		if text, wrong := (want{verdicts: []string{c.want}}).judge(c.verdict+" flow", c.stored, c.faultUnmet); wrong != c.wrong {
			t.Errorf("%+v is judged %q, wrong=%v", c, text, wrong)
		}
	}
}

func TestLostWriteIsAcknowledgedWithThisRunsText(t *testing.T) {
	var stored atomic.Int32
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stored.Add(1)
		_, _ = io.Copy(w, r.Body)
	}))
	defer backend.Close()
	p := newProxy(backend.Listener.Addr().String(), regexp.MustCompile("^POST /notes"))
	defer p.Close()
	for i, text := range []string{"ep-aaaaaaaa", "ep-bbbbbbbb"} {
		p.set([]fault{healthy, lost}[i])
		response, err := p.Client().Post(p.URL+"/notes", "text/plain", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if string(answer) != text || stored.Load() != 1 {
			t.Errorf("%s is answered with %q, and %d are stored", text, answer, stored.Load())
		}
	}
	if broken := p.set(healthy); broken != 1 {
		t.Errorf("%d writes count as broken", broken)
	}
}

func TestAKnownFalseAlarmIsRightOnlyAsItIsKnown(t *testing.T) {
	known := want{verdicts: []string{"FAIL"}, says: "PUT /config", isFalseAlarm: true}
	for reply, isWrong := range map[string]bool{"FAIL a\nPUT /config lacks a field": false, "FAIL a\nno button": true, "PASS a": true} {
		if text, wrong := known.judge(reply, 1, false); wrong != isWrong {
			t.Errorf("%q was judged as %q", reply, text)
		}
	}
}

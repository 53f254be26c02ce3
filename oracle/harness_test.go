package oracle

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// story builds a flow, step by step and call by call.
type story struct {
	Flow
	seq int64
}

func newStory() *story {
	s := &story{Flow: Flow{Origins: []Origin{{Name: "app", URL: "https://shop.example"}}}}
	return s.step(Loads)
}

func (s *story) tick() int64 { s.seq++; return s.seq }

func (s *story) step(deed Deed, typed ...string) *story {
	s.Steps = append(s.Steps, Step{ID: fmt.Sprint("s", len(s.Steps)+1), Deed: deed, Seq: s.tick(), At: time.Unix(0, 0), Typed: typed})
	return s
}

// call adds an exchange such as "POST /order". Bodies are text, or values to be encoded as JSON.
func (s *story) call(request string, sent any, status int, answer any) *Exchange {
	encode := func(body any) []byte {
		if text, ok := body.(string); ok {
			return []byte(text)
		}
		data, _ := json.Marshal(body)
		return data
	}
	method, address, _ := strings.Cut(request, " ")
	if strings.HasPrefix(address, "/") {
		address = s.Origins[0].URL + address
	}
	e := &Exchange{ID: len(s.Exchanges) + 1, Seq: s.tick(), EndSeq: s.tick(), At: time.Unix(0, 0), Kind: Fetch, Method: method, URL: address,
		Request: encode(sent), Status: status, ResponseType: "application/json", Response: encode(answer)}
	s.Exchanges = append(s.Exchanges, e)
	return e
}

func (s *story) shows(page string) { s.Steps[len(s.Steps)-1].Page = page }

// infer passes the expectations through JSON, as a saved scenario does.
func (s *story) infer() (expected Expectations) {
	inferred, _ := new(Ledger).Infer(&s.Flow, &Names{})
	data, _ := json.Marshal(inferred)
	_ = json.Unmarshal(data, &expected)
	return expected
}

func (s *story) check(expected Expectations) []Finding {
	var ledger Ledger
	findings := ledger.Check(expected, &s.Flow, Progress{Due: func(string) bool { return true }})
	for _, step := range s.Steps {
		findings = append(findings, ledger.CheckShown(expected, &s.Flow, step.ID, func() string { return step.Page })...)
	}
	return findings
}

func descriptions(expected Expectations) string {
	var lines []string
	for _, a := range expected.Assertions {
		lines = append(lines, a.Description)
	}
	return strings.Join(append(lines, expected.Unchecked...), "\n")
}

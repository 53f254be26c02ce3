package oracle

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"edgepilot/oracle/model"
)

// story builds a flow, step by step and call by call.
type story struct {
	model.Flow
	seq  int64
	user string // whose turn it is
}

func newStory() *story {
	s := &story{Flow: model.Flow{Origins: []model.Origin{{Name: "app", URL: "https://shop.example"}}}}
	return s.step(model.Loads)
}

func (s *story) tick() int64 { s.seq++; return s.seq }

func (s *story) step(deed model.Deed, typed ...string) *story {
	s.Steps = append(s.Steps, model.Step{ID: fmt.Sprint("s", len(s.Steps)+1), Deed: deed, Seq: s.tick(), At: time.Unix(0, 0), Typed: typed,
		User: s.user})
	return s
}

// call adds an exchange such as "POST /order". Bodies are text, or values to be encoded as JSON.
func (s *story) call(request string, sent any, status int, answer any) *model.Exchange {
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
	e := &model.Exchange{ID: len(s.Exchanges) + 1, Seq: s.tick(), EndSeq: s.tick(), At: time.Unix(0, 0), Kind: model.Fetch, Method: method, URL: address,
		Request: encode(sent), Status: status, ResponseType: "application/json", Response: encode(answer), User: s.user}
	s.Exchanges = append(s.Exchanges, e)
	return e
}

func (s *story) shows(page string) { s.Steps[len(s.Steps)-1].Page = page }

// infer passes the expectations through JSON, as a saved scenario does.
func (s *story) infer() (expected model.Expectations) {
	inferred, _ := new(Ledger).Infer(&s.Flow, &Names{})
	data, _ := json.Marshal(inferred)
	_ = json.Unmarshal(data, &expected)
	return expected
}

func (s *story) match(expected model.Expectations) *Match {
	return new(Ledger).Match(expected, &s.Flow)
}

func (s *story) check(expected model.Expectations) []model.Finding {
	m := s.match(expected)
	findings := m.Findings(Progress{})
	for _, step := range s.Steps {
		findings = append(findings, m.Shown(step.ID, func() string { return step.Page })...)
	}
	return findings
}

func descriptions(expected model.Expectations) string {
	var lines []string
	for _, a := range expected.Assertions {
		lines = append(lines, a.Description)
	}
	return strings.Join(append(lines, expected.Unchecked...), "\n")
}

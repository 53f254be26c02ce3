package oracle

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Revise returns the expectations under which a run's findings would not arise: each assertion with a
// finding is inferred anew from that run. It is what accepting an API change stores.
func (l *Ledger) Revise(expected Expectations, flow *Flow, findings []Finding, names *Names) Expectations {
	l.mu.Lock()
	m := l.match(expected, flow)
	l.mu.Unlock()
	provisional := Names{Next: names.Next, given: map[callKey]string{}}
	for id, c := range m.calls {
		provisional.given[c.key] = id
	}
	inferred, _ := l.Infer(flow, &provisional)
	names.Next = provisional.Next

	revised := expected
	revised.Assertions = slices.Clone(expected.Assertions)
	for _, finding := range findings {
		at := slices.IndexFunc(revised.Assertions, func(a Assertion) bool { return a.ID == finding.Assertion })
		if finding.Exchange == 0 {
			if at >= 0 {
				revised.Assertions = slices.Delete(revised.Assertions, at, at+1)
			}
			continue
		}
		for _, fresh := range inferred.Assertions {
			if c := m.calls[fresh.ID]; c != nil && c.BrokeDown() {
				continue
			} else if c != nil && c.ID == finding.Exchange && fresh.ID == finding.Assertion && at >= 0 {
				revised.Assertions[at] = renewed(revised.Assertions[at], fresh, c, findings)
			} else if c == nil && fresh.call.exchange == finding.Exchange && !slices.ContainsFunc(revised.Assertions, func(a Assertion) bool { return a.ID == fresh.ID }) {
				before := slices.IndexFunc(revised.Assertions, func(a Assertion) bool {
					at := flow.stepIndex(a.Earliest)
					return at < 0 || at > flow.stepIndex(fresh.Earliest)
				})
				if before < 0 {
					before = len(revised.Assertions)
				}
				revised.Assertions = slices.Insert(revised.Assertions, before, fresh)
			}
		}
	}
	return revised
}

// renewed is the fresh assertion with the old one's timing, and what the page showed, which a run does not record.
func renewed(old, fresh Assertion, c *call, findings []Finding) Assertion {
	fresh.Earliest, fresh.Deadline, fresh.DelayMS, fresh.After = old.Earliest, old.Deadline, old.DelayMS, old.After
	fresh.Required, fresh.Repeats = old.Required, old.Repeats
	fresh.Response = slices.Clone(fresh.Response)
	for _, field := range old.Response {
		failed := slices.ContainsFunc(findings, func(f Finding) bool { return f.Assertion == old.ID && f.Path == field.Path })
		if field.Rule == Shown && !failed && (field.Path == "" || c.response.Get(field.Path).Exists()) {
			fresh.Response = append(fresh.Response, field)
		}
	}
	fresh.Describe()
	return fresh
}

// Loosen drops the check behind a Volatile finding, which a second run has shown to vary.
func (a *Assertion) Loosen(finding Finding) {
	if name, inRequest := strings.CutPrefix(finding.Path, "request "); inRequest {
		a.Request = slices.DeleteFunc(slices.Clone(a.Request), func(f Field) bool { return f.name() == name && f.Value != nil })
	} else {
		var shape schema
		if json.Unmarshal(a.Shape, &shape) == nil {
			shape.forget(splitPath(finding.Path))
			a.Shape = json.RawMessage(mustJSON(&shape))
		}
	}
	a.Describe()
}

func splitPath(path string) []string {
	var keys []string
	for key := range strings.SplitSeq(strings.ReplaceAll(path, `\.`, "\x00"), ".") {
		keys = append(keys, strings.ReplaceAll(strings.ReplaceAll(key, `\`, ""), "\x00", "."))
	}
	return keys
}

func (s *schema) forget(path []string) {
	switch key := path[0]; {
	case len(path) > 1 && s.Items != nil && gjson.Parse(key).Type == gjson.Number:
		s.Items.forget(path[1:])
	case len(path) > 1 && s.Properties[key] != nil:
		s.Properties[key].forget(path[1:])
	case s.Items != nil:
		s.Items = nil
	default:
		delete(s.Properties, key)
		s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return name == key })
	}
}

package oracle

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/rule"
	"edgepilot/oracle/internal/value"
)

// Reading back asks again for what the app read while it loaded a page, as a reload would.

// Reread is a read to ask again: an exchange by its id, or else a page by its address.
type Reread struct {
	Exchange int
	Address  string
	call     *call.Call
}

// Asker asks a read again. It gives nil for one that cannot be asked.
type Asker func(Reread) *Exchange

// maxRereads bounds what saving asks for.
const maxRereads = 24

// rereads lists the reads that a reload would repeat: data before pages, and the latest first.
func (m *matching) rereads(visits []Visit) []Reread {
	var data, pages []Reread
	loads := map[int]int64{} // by step: when it had loaded a page
	for _, visit := range visits {
		if visit.Loaded && loads[m.CauseAt(visit.Seq)] == 0 {
			loads[m.CauseAt(visit.Seq)] = visit.Seq
		}
		address, _, _ := strings.Cut(visit.URL, "#")
		page := call.Of(&Exchange{Seq: visit.Seq, Kind: Document, Method: http.MethodGet, URL: address}, m.Origins)[0]
		if len(m.Steps) > 0 && visit.Seq > m.Steps[0].Seq && m.isReloadable(page) {
			pages = append(pages, Reread{Address: address, call: page})
		}
	}
	for _, c := range m.Calls {
		loaded := loads[m.CauseAt(c.Seq)]
		onLoad := m.Cause(c).Deed == Loads || (loaded != 0 && c.Seq > loaded)
		isData := c.Answer.Type == gjson.JSON && c.Format == codec.Data
		if onLoad && c.Kind == Fetch && !c.Write && c.Status == http.StatusOK && !c.Mocked && (isData || c.Format == codec.HTML) &&
			(!m.Foreign(c) || m.writesTo(c)) {
			data = append(data, Reread{Exchange: c.ID, call: c})
		}
	}
	var distinct []Reread
	for _, r := range slices.Backward(slices.Concat(pages, data)) {
		if !slices.ContainsFunc(distinct, func(known Reread) bool { return sameRead(known.call, r.call) }) {
			distinct = append(distinct, r)
		}
	}
	return distinct
}

func sameRead(a, b *call.Call) bool { return a.AsksAs(b) && a.Body.Raw == b.Body.Raw }

// isReloadable leaves out a page that a click asked for directly, one whose address holds a token, one that is no HTML, and
// one that was opened only to be left, as a reset is: loading any of them may have done something.
func (m *matching) isReloadable(page *call.Call) bool {
	address, err := url.Parse(page.URL)
	isCredential := func(l value.Leaf) bool { return IsCredentialName(l.Key) }
	if err != nil || !strings.HasPrefix(address.Scheme, "http") || m.IsSecret(page.URL) || page.Sends(isCredential) {
		return false
	}
	if at := m.StepAt(page.Seq); at >= 0 && at+1 < len(m.Steps) && m.Steps[at].Deed == Loads && m.Steps[at+1].Deed == Loads {
		return false
	}
	return !slices.ContainsFunc(m.During(m.CauseAt(page.Seq)), func(c *call.Call) bool {
		wasLoaded := c.Kind == Document && c.URL == page.URL && len(c.Redirects) == 0
		return wasLoaded && (m.Cause(c).Deed != Loads || !codec.IsPage(c.ResponseType))
	})
}

// earlier is the last answer to a read from before a write, or nil.
func (m *matching) earlier(read, write *call.Call) (before *call.Call) {
	for _, c := range m.Calls {
		landed := read.Kind == Document && c.Kind == Document && c.Landing() == read.URL
		answeredBefore := c.EndedBefore(write) && c.Status == http.StatusOK && len(c.Response) > 0
		if answeredBefore && (landed || (sameRead(c, read) && c.Landing() == "")) {
			before = c
		}
	}
	return before
}

// ask gives the answer to a read as its call, or nil with the reason.
func (m *matching) ask(ask Asker, r Reread) (*call.Call, string) {
	again := ask(r)
	switch {
	case again == nil:
		return nil, "no answer"
	case again.Status != http.StatusOK:
		return nil, fmt.Sprint("status ", again.Status)
	case len(again.Redirects) > 0 && r.Exchange == 0:
		return nil, "a redirect to " + again.Redirects[len(again.Redirects)-1].To
	}
	again.Kind, again.Accept = r.call.Kind, r.call.Accept
	calls := call.Of(again, m.Origins)
	if r.call.Key.Part >= len(calls) {
		return nil, "another answer"
	}
	return calls[r.call.Key.Part], ""
}

// onlyReads reports whether asking again would send no write along, as a batch may.
func (m *matching) onlyReads(r Reread) bool {
	return r.Exchange == 0 || !slices.ContainsFunc(m.Calls, func(c *call.Call) bool { return c.ID == r.Exchange && c.Write })
}

// InferStored asks a recording's reads again, and makes an assertion of each that shows what a write stored.
// unproven are the writes that sent something typed, of which no read shows anything. With related, some
// read is of the same collection as one of them, and may yet come to show it.
func (l *Ledger) InferStored(
	expected Expectations, f *Flow, visits []Visit, ask Asker, names *Names,
) (stored []Assertion, unproven []string, related bool) {
	l.mu.Lock()
	m := l.match(expected, f)
	l.mu.Unlock()
	var left []*rule.Plan
	for _, a := range expected.Assertions {
		if c := m.Matched[a.ID]; a.Write && c != nil && !c.Mocked && c.Status < http.StatusBadRequest && !m.signsIn(&a) {
			left = append(left, &rule.Plan{Assertion: a, Call: c})
		}
	}
	in, asked := &inference{Inference: rule.Inference{Trace: m.Trace, Plans: slices.Clone(left)}}, 0
	reads := slices.DeleteFunc(m.rereads(visits), func(r Reread) bool { return !m.onlyReads(r) })
	for _, r := range reads {
		if asked++; len(left) == 0 || asked > maxRereads {
			break
		}
		again, _ := m.ask(ask, r)
		if again == nil {
			continue
		}
		last := f.Steps[len(f.Steps)-1].ID
		a := Assertion{Operation: in.operation(r.call), Earliest: last, Deadline: last, Basis: Measured}
		left = slices.DeleteFunc(left, func(write *rule.Plan) bool {
			effect, shows := m.Run.InferStored(write, again, m.earlier(r.call, write.Call))
			if shows {
				a.Stored = append(a.Stored, effect)
			}
			return shows
		})
		if a.Stored != nil {
			a.ID = names.of(call.Key{Exchange: -1, Part: m.indexes[a.Stored[0].Of]})
			a.Describe()
			stored = append(stored, a)
		}
	}
	for _, write := range left {
		if len(m.Run.TypedBy(&write.Assertion)) > 0 {
			unproven = append(unproven, write.ID)
			related = related || slices.ContainsFunc(reads, func(r Reread) bool { return r.Exchange != 0 && r.call.URL == write.Call.URL })
		}
	}
	return stored, unproven, related
}

func (m *matching) signsIn(a *Assertion) bool {
	var carried []*Step
	for _, field := range a.Request {
		carried = append(carried, m.Step(field.Step))
	}
	return flow.SignsIn(carried) && !slices.ContainsFunc(carried, func(step *Step) bool { return step.Unique })
}

// CheckStored asks a run's own reads again, and holds them against what its writes should have stored. Its findings are
// Open, since a backend may be slow to show a write. note is told where nothing could be proved.
func (l *Ledger) CheckStored(expected Expectations, f *Flow, visits []Visit, ask Asker, note func(Finding)) (findings []Finding) {
	l.mu.Lock()
	m := l.match(expected, f)
	l.mu.Unlock()
	reads := m.rereads(visits)
	for _, a := range expected.Assertions {
		if a.Stored == nil {
			continue
		}
		for _, finding := range m.checkStored(&a, reads, ask) {
			finding.Assertion, finding.Step, finding.Call = a.ID, a.Deadline, a.Operation.String()+", read back"
			finding.Basis, finding.Open = Measured, true
			if finding.Minor {
				note(finding)
			} else {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// checkStored tries each of the run's reads of the operation, as they may differ in their query.
func (m *matching) checkStored(a *Assertion, reads []Reread, ask Asker) []Finding {
	best := []Finding{{Expected: "the app to make this read on load", Seen: "none, so what was stored is not checked", Minor: true}}
	tried := false
	for _, r := range reads {
		if !r.call.Is(a.Operation) || !m.onlyReads(r) {
			continue
		}
		var findings []Finding
		again, why := m.ask(ask, r)
		if again == nil {
			findings = []Finding{{Expected: "status 200", Seen: why}}
		}
		for _, effect := range a.Stored {
			if write := m.Matched[effect.Of]; write != nil && again != nil {
				if finding := m.Run.CheckStored(effect, again, m.earlier(r.call, write)); finding != nil {
					findings = append(findings, *finding)
				}
			}
		}
		if !slices.ContainsFunc(findings, func(f Finding) bool { return !f.Minor }) {
			return findings
		}
		if !tried {
			best, tried = findings, true
		}
		if slices.ContainsFunc(a.Stored, func(e rule.Effect) bool { return e.Does == rule.Removes }) {
			break // another page of the list would lack the record anyway
		}
	}
	return best
}

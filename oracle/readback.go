package oracle

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/check"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/index"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Reading back asks again for what the app read while it loaded a page, as a reload would.

// Reread is a read to ask again: an exchange by its id, or else a page by its address.
type Reread struct {
	Exchange int
	Address  string
	call     *call.Call
}

// User is who had made the read.
func (r Reread) User() string { return r.call.User }

// Asker asks a read again. It gives nil for one that cannot be asked.
type Asker func(Reread) *model.Exchange

// maxRereads bounds what saving asks for.
const maxRereads = 24

// rereads lists the reads that a reload would repeat: data before pages, and the latest first.
func (m *Match) rereads() (distinct []Reread) {
	ix := m.ix
	var data, pages []Reread
	loads := map[int]int64{} // by step: when it had loaded a page
	for i, visit := range ix.Visits {
		if visit.Loaded && loads[ix.CauseAt(visit.Seq)] == 0 {
			loads[ix.CauseAt(visit.Seq)] = visit.Seq
		}
		address, _, _ := strings.Cut(visit.URL, "#")
		load := &model.Exchange{Seq: visit.Seq, Kind: model.Document, Method: http.MethodGet, URL: address, User: visit.User}
		page := call.Of(load, ix.Origins)[0]
		if len(ix.Steps) > 0 && visit.Seq > ix.Steps[0].Seq && m.isReloadable(page, ix.Visits[i+1:]) {
			pages = append(pages, Reread{Address: address, call: page})
		}
	}
	for _, c := range ix.Calls {
		loaded := loads[ix.CauseAt(c.Seq)]
		onLoad := ix.Cause(c).User == c.User && (ix.Cause(c).Deed == model.Loads || (loaded != 0 && c.Seq > loaded))
		mayWrite := func(other *call.Call) bool { // a batch is asked again whole
			return other.ID == c.ID && other.Write && (m.role(other) != call.Ambient || !other.IsCollection())
		}
		isData := (c.Format == codec.Data && !c.SaysNothing()) || c.IsCollection() || c.Format == codec.HTML
		if onLoad && isData && c.Kind == model.Fetch && c.Status == http.StatusOK && !c.Mocked &&
			(!ix.Foreign(c) || m.dependsOn(c.Origin)) &&
			!slices.ContainsFunc(ix.During(c), mayWrite) {
			data = append(data, Reread{Exchange: c.ID, call: c})
		}
	}
	for _, r := range slices.Backward(slices.Concat(pages, data)) {
		if !slices.ContainsFunc(distinct, func(known Reread) bool {
			return known.call.AsksAs(r.call) && known.call.Body.Raw == r.call.Body.Raw
		}) {
			distinct = append(distinct, r)
		}
	}
	return distinct
}

// isReloadable is true of a page that the flow worked on, or that a write led to. Loading any other may have done something:
// one that was only visited, that a click asked for directly, or whose address holds a token.
func (m *Match) isReloadable(page *call.Call, later []model.Visit) bool {
	ix := m.ix
	isCredential := func(l value.Leaf) bool { return IsCredentialName(l.Key) }
	if !strings.HasPrefix(page.URL, "http") || ix.IsSecret(page.URL) || page.Sends(isCredential) {
		return false
	}
	isUsed := slices.ContainsFunc(ix.Steps, func(step model.Step) bool {
		return step.Seq > page.Seq && (len(later) == 0 || step.Seq < later[0].Seq) && (step.Deed == model.Acts || step.Deed == model.Types)
	})
	for _, c := range ix.During(page) {
		if c.Kind == model.Document && c.URL == page.URL && len(c.Redirects) == 0 {
			return isUsed && ix.Cause(c).Deed == model.Loads && codec.IsPage(c.ResponseType)
		}
		isUsed = isUsed || (c.Write && c.Landing() == page.URL)
	}
	return isUsed
}

// ask gives the answer to a read as its call, or nil with the reason.
func (m *Match) ask(ask Asker, r Reread) (*call.Call, string) {
	again := ask(r)
	switch {
	case again == nil:
		return nil, "no answer"
	case again.Status != http.StatusOK && again.Status != http.StatusNotFound && again.Status != http.StatusGone:
		return nil, fmt.Sprint("status ", again.Status)
	case len(again.Redirects) > 0 && r.Exchange == 0:
		return nil, "a redirect to " + again.Redirects[len(again.Redirects)-1].To
	}
	asked := *r.call.Exchange
	asked.Status, asked.ResponseType, asked.Response, asked.Unread = again.Status, again.ResponseType, again.Response, again.Unread
	asked.ID, asked.Seq, asked.EndSeq, asked.Redirects = -2, call.Latest, call.Latest, nil
	if again.Status != http.StatusOK {
		asked.Response = nil // it may well quote what is not there
	}
	calls := call.Of(&asked, m.ix.Origins)
	if r.call.Key.Part >= len(calls) {
		return nil, "another answer"
	}
	return calls[r.call.Key.Part], ""
}

// Unproved lists the writes that no witness has shown stored, sign-ins aside. proved are those that reading back has.
func (m *Match) Unproved(proved []string) (writes []model.Assertion) {
	for i := range m.expected.Assertions {
		proved = append(proved, m.judge(&m.expected.Assertions[i]).proved...)
	}
	return slices.DeleteFunc(m.storing(), func(a model.Assertion) bool { return slices.Contains(proved, a.ID) })
}

// Unshown lists the typed values of writes that have a witness, where that shows only the rest of the record.
func (m *Match) Unshown() (unshown []string) {
	witnessed := map[string]bool{}
	var facts []model.Check
	for _, a := range m.expected.Assertions {
		for _, e := range a.Stored {
			witnessed[e.Of], facts = true, append(append(facts, e.Has...), *cmp.Or(e.Record, &model.Check{}))
		}
		if a.Row != nil {
			facts = append(facts, a.Response...)
		}
	}
	for _, w := range m.storing() {
		if steps := m.unshown(w, facts); witnessed[w.ID] && steps != nil {
			unshown = append(unshown, "whether "+w.ID+" stored what "+strings.Join(steps, ", ")+" entered, which no read shows")
		}
	}
	return unshown
}

// unshown lists the steps whose entries a write sent, and none of the facts shows. No read is meant to show a secret.
func (m *Match) unshown(w model.Assertion, facts []model.Check) (steps []string) {
	for _, sent := range w.Request {
		if len(sent.Sources) == 0 || !sent.Sources[0].Typed() {
			continue
		}
		step := m.ix.Step(sent.Sources[0].Step)
		isShown := func(fact model.Check) bool { return fact.DrawsOn(step.ID) }
		if step != nil && !step.Secret && !slices.Contains(steps, step.ID) && !slices.ContainsFunc(facts, isShown) {
			steps = append(steps, step.ID)
		}
	}
	return steps
}

// storing are the writes that the backend took.
func (m *Match) storing() []model.Assertion {
	return slices.DeleteFunc(slices.Clone(m.expected.Assertions), func(a model.Assertion) bool {
		c := m.ix.Matched[a.ID]
		return !a.Write || !a.Required || c == nil || c.Mocked || c.Status >= http.StatusBadRequest || m.ix.SignsIn(c)
	})
}

// InferReadBack asks a recording's reads again, and makes an assertion of each that shows what the flow's own reads did not.
// With related, some read is of the same collection as an unproved write, and may yet come to show it.
func (m *Match) InferReadBack(ask Asker, names *Names) (added, unproved []model.Assertion, related bool) {
	unproved = m.Unproved(nil)
	shown := map[string][]model.Check{} // by write: what witnesses show of it
	for _, a := range m.expected.Assertions {
		for _, e := range a.Stored {
			if slices.Contains(m.judge(&a).proved, e.Of) {
				shown[e.Of] = append(shown[e.Of], e.Has...)
			}
		}
	}
	isUnproved := func(id string) bool {
		return slices.ContainsFunc(unproved, func(a model.Assertion) bool { return a.ID == id })
	}
	reads := m.rereads()
	for at, r := range reads[:min(len(reads), maxRereads)] {
		left := slices.DeleteFunc(m.storing(), func(w model.Assertion) bool {
			return !isUnproved(w.ID) && m.unshown(w, shown[w.ID]) == nil
		})
		if len(left) == 0 {
			break
		}
		again, _ := m.ask(ask, r)
		last := m.ix.Steps[len(m.ix.Steps)-1].ID
		a := model.Assertion{Operation: m.ix.Operation(r.call), Earliest: last, Deadline: last, ReadBack: true, Basis: model.Measured}
		isFirst := !slices.ContainsFunc(reads[:at], func(earlier Reread) bool { return earlier.call.Is(a.Operation) })
		for i := 0; again != nil && i < len(left); i++ {
			w := left[i]
			e, shows := m.ix.Difference(index.Write{ID: w.ID, Call: m.ix.Matched[w.ID]}, w.Request, again)
			shows = shows && (isFirst || !e.Gone) // a run looks for what has gone only in the first
			showsMore := len(m.unshown(w, slices.Concat(shown[w.ID], e.Has))) < len(m.unshown(w, shown[w.ID]))
			if shows && m.ix.Testify(e, again).Proves && (isUnproved(w.ID) || showsMore) {
				a.Stored, shown[w.ID] = append(a.Stored, e), append(shown[w.ID], e.Has...)
				unproved = slices.DeleteFunc(unproved, func(other model.Assertion) bool { return other.ID == w.ID })
			}
		}
		if a.Stored != nil {
			a.ID = names.of(call.Key{Exchange: -1 - len(added), Part: m.indexes[a.Stored[0].Of]})
			check.Describe(&a)
			added = append(added, a)
		}
	}
	return added, unproved, slices.ContainsFunc(unproved, func(w model.Assertion) bool {
		write := m.ix.Matched[w.ID]
		return len(m.ix.Carried(write)) > 0 && slices.ContainsFunc(reads, func(r Reread) bool {
			return r.Exchange != 0 && r.call.URL == write.URL
		})
	})
}

// ReadBack asks the run's own reads again, and holds them against what its writes should have stored. Its findings are
// Open, since a backend may be slow to show a write.
func (m *Match) ReadBack(ask Asker) (findings []model.Finding, proved []string) {
	var reads []Reread
	for _, a := range m.expected.Assertions {
		if !a.ReadBack || a.Row != nil {
			continue
		}
		if reads == nil {
			reads = m.rereads()
		}
		lost, shown := m.readBack(&a, reads, ask)
		for _, finding := range lost {
			finding.Assertion, finding.Step, finding.Call = a.ID, a.Deadline, a.Operation.String()+", read back"
			finding.Basis, finding.Open, finding.Lost = model.Measured, true, true
			findings = append(findings, finding)
		}
		proved = append(proved, shown...)
	}
	return findings, proved
}

// readBack tries each of the run's reads of the operation, as they may differ in their query. A read that has moved is
// known by the end of its address.
func (m *Match) readBack(a *model.Assertion, reads []Reread, ask Asker) (first []model.Finding, proved []string) {
	isIt := func(r Reread) bool { return r.call.Is(a.Operation) }
	if !slices.ContainsFunc(reads, isIt) {
		isIt = func(r Reread) bool {
			op := r.call.Operation()
			return r.Exchange != 0 && cmp.Or(op.Name, path.Base(op.Path)) == cmp.Or(a.Operation.Name, path.Base(a.Operation.Path))
		}
	}
	for _, r := range reads {
		if !isIt(r) {
			continue
		}
		again, why := m.ask(ask, r)
		findings := []model.Finding{{Expected: "status 200", Seen: why}}
		if again != nil {
			findings, proved = m.pair(a, again).CheckStored()
		}
		if len(findings) == 0 {
			return nil, proved
		} else if first == nil {
			first = findings
		}
		if slices.ContainsFunc(a.Stored, func(e model.Effect) bool { return e.Gone }) {
			break // another page of the list would lack the record anyway
		}
	}
	return first, nil
}

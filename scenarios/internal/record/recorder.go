// Package record turns actions, an agent's or a person's, into the hardened steps of a draft.
package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/sight"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Recorder holds one draft.
type Recorder struct {
	*perform.Performer
	Journal *format.Journal
	// NoReadBack keeps it from asking the app's reads again.
	NoReadBack bool

	draft format.Scenario
	names oracle.Names
	fresh []model.Fresh
	// open is the last step, whose outcome may still grow.
	open struct {
		id  string
		seq int64
		tab *session.Tab
	}
	// removed and relaxed are the edits of assertions, which are inferred anew after each step.
	removed   map[string]bool
	relaxed   []Relaxed
	broken    map[string]error
	warned    map[string]bool
	described map[string]string // the steps' descriptions that an edit wrote
	clickedAt string            // the page of the last click or hover, without its query
	shown     []string          // the page's texts in the replies since the last action
	settled   *settled
	unsaved   bool
	rows      rows
	signedIn  map[string][]session.Key // by user

	beforeCleanup *Proof
}

// New starts an empty draft.
func New(p *perform.Performer, journal *format.Journal, setup string) *Recorder {
	r := &Recorder{Performer: p, Journal: journal, removed: map[string]bool{}, broken: map[string]error{}, warned: map[string]bool{}}
	r.draft = format.Scenario{Version: format.Version, Setup: setup, Recorded: time.Now().Format(time.DateOnly), Steps: []format.Step{}}
	r.draft.Exceptions, r.draft.Page, p.See = []string{}, &format.Page{}, r.see
	r.signedIn = map[string][]session.Key{}
	p.Scope.Answer = func(assertion, path string) (string, bool) {
		if r.draft.AssertionIndex(assertion) < 0 {
			r.infer() // of a long draft, the latest are only in the journal
		}
		return p.Ledger.Match(r.draft.Expectations, p.Flow()).Lookup(assertion, path)
	}
	return r
}

// Use goes on in another session, after a crash or on a failed replay's page.
func (r *Recorder) Use(s *session.Session) {
	r.closeStep(math.MaxInt64)
	r.open.id = ""
	r.Performer.Use(s)
	if len(r.draft.Steps) == 0 {
		r.draft.Browser = format.Browser(s.Environment)
	}
}

// Len is the number of steps.
func (r *Recorder) Len() int { return len(r.draft.Steps) }

// Unsaved reports whether the draft has steps or edits that no saved scenario has.
func (r *Recorder) Unsaved() bool { return r.unsaved && r.Len() > 0 }

// Saved notes that the draft is safe in a scenario.
func (r *Recorder) Saved() {
	r.unsaved = false
	r.Journal.Discard()
}

// add appends a step that has begun.
func (r *Recorder) add(step format.Step, tab *session.Tab) {
	var seq int64
	r.Amend(step.ID, func(flow *model.Step) { seq = flow.Seq })
	r.closeStep(seq)
	r.open.id, r.open.seq, r.open.tab = step.ID, seq, tab
	r.draft.LastIDs.Step++
	r.draft.Steps = append(r.draft.Steps, step)
}

// closeStep gives the last step all that happened until a Mark.
func (r *Recorder) closeStep(until int64) {
	if at := r.draft.StepIndex(r.open.id); at >= 0 {
		r.nameOrigins()
		step := &r.draft.Steps[at]
		seen, known := r.Observe(r.open.tab, r.open.seq, until), step.Outcome
		seen.Reworks, seen.State, seen.LedOn = known.Reworks, known.State, known.LedOn
		seen.Message = r.Scope.Template(seen.Message, r.fresh)
		if step.Send == nil { // a request's is where it was sent on to
			step.Outcome = seen
		}
		for _, thrown := range r.Exceptions() {
			if !slices.Contains(r.draft.Exceptions, thrown.Kind) {
				r.draft.Exceptions = append(slices.Clip(r.draft.Exceptions), thrown.Kind)
			}
		}
	}
}

// nameOrigin adds an address's origin to the draft's, if it is new.
func (r *Recorder) nameOrigin(address, kind string) {
	origin, _ := model.SplitURL(r.Scope.Origins, address)
	if parsed, err := url.Parse(origin); err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return
	}
	if len(r.Scope.Origins) == 0 {
		kind = "app"
	}
	name := kind
	for n := 2; slices.ContainsFunc(r.Scope.Origins, func(o model.Origin) bool { return o.Name == name }); n++ {
		name = kind + strconv.Itoa(n)
	}
	r.Scope.Origins = append(slices.Clip(r.Scope.Origins), model.Origin{Name: name, URL: origin})
}

// nameOrigins names the sites that tabs have been on.
func (r *Recorder) nameOrigins() {
	if len(r.Scope.Origins) == 0 {
		r.nameOrigin(r.Session.Current().URL(), "site")
	}
	for _, event := range r.Session.Events(r.open.seq) {
		if event.Kind == session.Navigated {
			r.nameOrigin(event.URL, "site")
		}
	}
}

// Scenario returns the draft as it would be saved now. The caller may change it.
func (r *Recorder) Scenario() *format.Scenario {
	r.closeStep(math.MaxInt64)
	r.infer()
	return r.asInferred()
}

// asInferred is the draft with its assertions as they were last inferred.
func (r *Recorder) asInferred() *format.Scenario {
	scenario := r.draft
	scenario.Origins, scenario.Tags = slices.Clone(r.Scope.Origins), slices.Clone(scenario.Tags)
	scenario.Assertions, scenario.Ignored = slices.Clone(scenario.Assertions), slices.Clone(scenario.Ignored)
	scenario.Steps = r.portableSteps(r.draft.Steps)
	return &scenario
}

// portableSteps are copies of steps as they are saved.
func (r *Recorder) portableSteps(steps []format.Step) []format.Step {
	saved := make([]format.Step, len(steps))
	for i, step := range steps {
		seal(&step)
		// A value may have become known as a secret only after this step was recorded.
		step = step.Clone()
		r.bindRoute(&step)
		for _, text := range step.Templates() {
			*text = r.Vault.Bind(*text)
		}
		for _, print := range step.Fingerprints() {
			*print = new((*print).MapText(r.Vault.Redact))
		}
		step.Describe()
		step.Description = cmp.Or(r.Vault.Redact(r.described[step.ID]), step.Description)
		saved[i] = step
	}
	return saved
}

// seal spares a step with `any`, whose row later steps follow.
func seal(step *format.Step) {
	for _, print := range step.Fingerprints() {
		if !step.Any {
			*print = new((*print).Sealed())
		}
	}
}

func (r *Recorder) infer() {
	expected, fresh := r.Ledger.Infer(r.Flow(), &r.names)
	known := len(r.Scope.Origins)
	for _, a := range expected.Assertions {
		r.nameOrigin(a.Operation.Origin, "api")
		if a.Redirect != nil {
			r.nameOrigin(a.Redirect.Origin, "site")
		}
	}
	if len(r.Scope.Origins) > known {
		expected, fresh = r.Ledger.Infer(r.Flow(), &r.names)
	}
	inferred := format.Scenario{Steps: r.draft.Steps, Expectations: expected}
	for _, a := range expected.Assertions {
		// A step that was removed takes its calls with it.
		if earliest := inferred.StepIndex(a.Earliest); earliest < 0 || r.removed[a.ID] {
			inferred.Assertions = slices.Clone(inferred.Assertions)
			inferred.RemoveAssertion(a.ID, earliest >= 0)
		}
	}
	for i := range inferred.Assertions {
		a := &inferred.Assertions[i]
		if inferred.StepIndex(a.Deadline) < inferred.StepIndex(a.Earliest) {
			a.Deadline = a.Earliest
		}
		for _, relaxed := range r.relaxed {
			if relaxed.ID == a.ID {
				oracle.Relax(a, relaxed.Field)
			}
		}
	}
	r.draft.Expectations, r.draft.LastIDs.Assertion, r.fresh = inferred.Expectations, r.names.Next, fresh
}

// Relaxed is an assertion that was relaxed: all of it, or one field.
type Relaxed struct{ ID, Field string }

// Adopt makes an edited copy of Scenario the draft. relaxed are the assertions that the edits relaxed.
func (r *Recorder) Adopt(edited *format.Scenario, relaxed []Relaxed) error {
	for _, a := range r.draft.Assertions {
		r.removed[a.ID] = edited.AssertionIndex(a.ID) < 0
	}
	r.relaxed = append(r.relaxed, relaxed...)
	for _, step := range r.draft.Steps {
		if edited.StepIndex(step.ID) < 0 {
			r.Drop(step.ID)
			delete(r.broken, step.ID)
			if step.Action == format.Expect {
				r.Forget(step.ID) // what happened meanwhile was the doing of the action before
			}
		}
	}
	r.draft, r.described, r.beforeCleanup = *edited, map[string]string{}, nil
	for _, step := range edited.Steps {
		written := step.Description
		step.Describe()
		if step.Description != written {
			r.described[step.ID] = written
		}
	}
	return r.WriteJournal()
}

// Finish lets pending traffic end, and says what keeps the draft from being saved.
func (r *Recorder) Finish(ctx context.Context) error {
	if r.Len() == 0 {
		return errors.New("the draft has no steps: navigate and act first")
	}
	if id := r.Awaiting(); id != "" {
		return fmt.Errorf("%s is to hold after the next action, and none has followed: act, or remove it with edit_scenario", id)
	}
	if r.Session != nil && r.Session.Alive() {
		r.drain(ctx)
	}
	for _, step := range r.draft.Steps {
		if err := r.broken[step.ID]; err != nil {
			return fmt.Errorf("%w, so a replay would fail: remove it with edit_scenario, or record again", err)
		}
	}
	return errors.Join(context.Cause(ctx), r.Vault.Flush())
}

// awaitStreams lets the answer to a write come to its end, since how it ends is what gets checked.
func (r *Recorder) awaitStreams(ctx context.Context) {
	_ = r.Session.Retry(ctx, r.Timeout, func() error { // one that goes on is listed as not checked
		isOpenWrite := func(e *model.Exchange) bool { return e.Streamed && e.StreamEnd == 0 && oracle.MayWrite(e) }
		if slices.ContainsFunc(r.Session.Exchanges(), isOpenWrite) {
			return session.Waiting("an answer is still coming")
		}
		return nil
	})
}

// readBack makes assertions of the reads that show what a scenario's writes stored, and lists the writes that none shows.
func (r *Recorder) readBack(ctx context.Context, scenario *format.Scenario) (added, unproved []model.Assertion) {
	if r.NoReadBack || r.Session == nil || !r.Session.Alive() || r.Session.Dialog() != nil {
		return nil, r.Ledger.Match(scenario.Expectations, r.Flow()).Unproved(nil)
	}
	return r.InferReadBack(ctx, scenario.Expectations, &r.names)
}

func (r *Recorder) drain(ctx context.Context) {
	flow := r.Flow()
	if len(flow.Steps) == 0 {
		return
	}
	// What the last action's timers send belongs to the flow. Only a script saves so soon after it.
	actions := slices.DeleteFunc(slices.Clone(flow.Steps), func(s model.Step) bool { return s.Deed == model.Watches })
	if len(actions) > 0 {
		last := actions[len(actions)-1]
		r.Linger(ctx, times.Late)
		wait := map[model.Deed]time.Duration{model.Types: times.Debounce, model.Acts: times.Late}[last.Deed]
		_ = r.Session.Retry(ctx, wait-time.Since(last.At), func() error { // most often nothing comes
			if !slices.ContainsFunc(r.Session.Exchanges(), func(e *model.Exchange) bool { return e.Seq > last.Seq }) {
				return session.Waiting("no call yet")
			}
			return nil
		})
	}
	r.RunOutTimers(ctx, func(t session.LateTimer) bool { return t.Direct }, times.Late)
	_, r.draft.Timers = r.Session.LateTimers(ctx)
	_ = r.Session.Await(ctx, session.Answered, flow.Steps[0].Seq, r.Timeout)
	r.awaitStreams(ctx)
	r.NotePage(ctx, r.open.id)
	_ = r.see(ctx, &format.Step{ID: sight.End}, session.Node{})
	_ = r.checkStanding(ctx, false) // it is noted in broken
}

// Since returns the draft's steps that began after a Mark.
func (r *Recorder) Since(mark int64) perform.Driven {
	scenario := r.Scenario()
	driven := perform.Driven{Origins: scenario.Origins}
	for _, begun := range r.Flow().Steps {
		if at := scenario.StepIndex(begun.ID); at >= 0 && begun.Seq > mark {
			driven.Steps, driven.Flow = append(driven.Steps, scenario.Steps[at]), append(driven.Flow, begun)
		}
	}
	return driven
}

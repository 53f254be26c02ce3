package record

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/session"
)

// Follower turns a person's gestures into the draft's steps.
type Follower struct {
	// Lost says what could not be recorded.
	Lost []string
	// From is the index of the first step that it recorded.
	From int

	r      *Recorder
	tab    *session.Tab
	done   []*session.Gesture               // one for each step since From; nil for a change of tab
	typing *session.Gesture                 // a fill, held back until its value is final: half a password is a secret too
	fields map[session.Node]session.Gesture // the last fill of each field, for typing that goes on there later
}

// Follow starts on the current tab.
func (r *Recorder) Follow() *Follower {
	r.draft.Page = nil // a person does not wait for the page to be looked at
	return &Follower{r: r, From: r.Len(), tab: r.Session.Current(), fields: map[session.Node]session.Gesture{}}
}

// Take records gestures. Some amend the one before, since a press does not say whether it will be a click or a drag.
func (f *Follower) Take(gestures []*session.Gesture) {
	for _, g := range gestures {
		if g.Action == "refill" {
			f.refill(g)
			continue
		}
		if g.Action != "retract" {
			f.Flush()
		}
		f.take(g)
	}
}

func (f *Follower) refill(g *session.Gesture) {
	if f.typing == nil || nodeOf(f.typing) != g.Focuses {
		f.Flush()
		earlier, known := f.fields[g.Focuses]
		if !known {
			f.lose("typing in a field that had left the page")
			return
		}
		earlier.Seq, earlier.At = g.Seq, g.At
		f.typing = &earlier
	}
	f.typing.Value, f.typing.Values, f.typing.Keys = g.Value, g.Values, f.typing.Keys || g.Keys
}

var mayBeCard = regexp.MustCompile(`^[\d -]+$`)

// Pause records a fill that the person has stopped at, so that the journal has it, unless it may be half a secret.
func (f *Follower) Pause() {
	if g := f.typing; g != nil && g.Secret == "" && !mayBeCard.MatchString(g.Value) {
		f.Flush()
	}
}

// Flush records the fill that was held back.
func (f *Follower) Flush() {
	g := f.typing
	f.typing = nil
	if g == nil {
		return
	}
	// A click that only placed the caret, or an earlier value of the same field, is part of this fill.
	for last := f.last(); last != nil && f.idle(g.Seq) && isPartOfFill(last, g); last = f.last() {
		f.retract()
		g.Seq, g.At = last.Seq, last.At
	}
	step := format.Step{Action: format.Fill, Value: new(format.Escape(g.Value)), Keys: g.Keys}
	if g.Values != nil {
		step.Value, step.Values = nil, make([]string, len(g.Values))
		for i, value := range g.Values {
			step.Values[i] = format.Escape(value)
		}
	} else {
		f.r.keepSecret(&step, g.Secret)
	}
	f.add(g, step)
}

// isPartOfFill reports whether a gesture only led up to the fill g.
func isPartOfFill(last, g *session.Gesture) bool {
	return last.Focuses == nodeOf(g) || (last.Action == "fill" && nodeOf(last) == nodeOf(g) && g.Value != "true" && g.Value != "false")
}

func nodeOf(g *session.Gesture) session.Node {
	if g.Survey.Target < 0 {
		return session.Node{}
	}
	return g.Survey.Nodes[g.Survey.Target]
}

func (f *Follower) last() *session.Gesture {
	if len(f.done) == 0 {
		return nil
	}
	return f.done[len(f.done)-1]
}

// idle reports whether the last step had no effect of its own until a Mark. The page may be further on than the gestures are.
func (f *Follower) idle(until int64) bool {
	last := f.last()
	for _, e := range f.r.Session.Exchanges() {
		if e.Seq > last.Seq && e.Seq < until && e.Method != "GET" && e.Kind == model.Fetch && e.Timer == "" && last.Action == "fill" {
			return false
		}
	}
	return f.r.draft.Steps[f.r.Len()-1].Outcome == format.Outcome{}
}

// retract takes the last step back, and returns it.
func (f *Follower) retract() format.Step {
	r := f.r
	step := r.draft.Steps[r.Len()-1]
	r.draft.Steps, f.done = r.draft.Steps[:r.Len()-1], f.done[:len(f.done)-1]
	r.draft.LastIDs.Step--
	r.Forget(step.ID)
	r.open.id = ""
	if f.last() != nil { // what has happened since is the doing of the step before
		r.open.id, r.open.seq, r.open.tab = r.draft.Steps[r.Len()-1].ID, f.last().Seq, f.last().Tab
	}
	return step
}

// lateKey is how long after a navigation the browser's own key for it may be reported.
const lateKey = time.Second

var browserShortcut = regexp.MustCompile(`^(?:Alt\+Arrow(?:Left|Right)|Alt\+d|(?:Control\+)?F[56]` +
	`|(?:Control|Meta)\+(?:Shift\+)?(?i:[lrtw\[\]])|Browser\w+)$`)

func (f *Follower) take(g *session.Gesture) {
	last := f.last()
	lastIs := func(action string) bool { return last != nil && last.Action == action }
	step := format.Step{Action: format.Action(g.Action)}
	if lastIs("press") && browserShortcut.MatchString(last.Key) && (g.Action == "navigate" || g.Action == "new" || g.Action == "close") {
		f.retract() // the key was for the browser, and this is what it did
	}
	if g.Action == "press" && browserShortcut.MatchString(g.Key) && lastIs("navigate") && g.At.Sub(last.At) < lateKey {
		return // a busy page may tell of the key only after what it did
	}
	switch g.Action {
	case "lost":
		f.lose(g.Value)
	case "retract":
		if lastIs("press") {
			f.retract()
		}
	case "fill":
		f.typing, f.fields[nodeOf(g)] = g, *g
	case "consumed":
		if lastIs("fill") {
			last.Action = g.Action // the next value is not a later form of this one
		}
	case "cancel", "unmove":
		if lastIs("fill") && g.Action == "cancel" || lastIs("navigate") && g.Action == "unmove" {
			f.retract()
		}
	case "double":
		if n := len(f.done); lastIs("click") && n > 1 && f.done[n-2] != nil && f.done[n-2].Action == "click" {
			first := f.done[n-2]
			f.retract()
			step = f.retract()
			step.Count = 2
			f.add(first, step)
		}
	case "drag":
		if lastIs("click") {
			f.retract()
			step.Action = format.Drag
			_, step.To = f.r.fingerprintOf(g.Survey)
			last.Action = "drag"
			f.add(last, step)
		}
	case "upload":
		f.upload(g, lastIs("click"))
	case "navigate":
		step.URL = f.r.portable(format.Escape(g.Value))
		f.add(g, step)
	case "new", "close":
		step = format.Step{Action: format.Tabs, TabAction: g.Action}
		if g.Action == "new" {
			g.Seq -= 2 // it began before its tab opened
		} else {
			step.Tab = f.r.TabNames()[g.Tab]
		}
		f.add(g, step)
	default:
		step.Modifiers, step.Key, step.DX, step.DY, step.Accept = g.Modifiers, g.Key, g.DX, g.DY, g.Accept
		if g.Button != "left" {
			step.Button = g.Button
		}
		if len(g.Values) > 0 {
			step.Value = new(format.Escape(g.Values[0]))
		}
		if err := cmp.Or(step.Validate(g.Survey.Target >= 0), session.CheckKey(cmp.Or(g.Key, "a"))); err != nil {
			f.lose(fmt.Sprintf("a %s (%s)", g.Action, err))
		} else {
			f.add(g, step)
		}
	}
}

func (f *Follower) lose(what string) {
	if lost := fmt.Sprintf("after s%d: %s", f.r.draft.LastIDs.Step, what); len(f.Lost) == 0 || f.Lost[len(f.Lost)-1] != lost {
		f.Lost = append(f.Lost, lost)
	}
}

// upload replaces the click that opened the chooser.
func (f *Follower) upload(g *session.Gesture, afterClick bool) {
	step := format.Step{Action: format.Upload}
	here, _ := os.Getwd() // without it, the paths count as outside
	for _, path := range g.Paths {
		relative, err := filepath.Rel(here, path)
		if err == nil {
			_, err = f.r.Upload(relative)
		}
		if err != nil {
			f.lose(fmt.Sprintf("the upload of %s: copy it into the working directory, then add an upload step", filepath.Base(path)))
			return
		}
		step.Files = append(step.Files, format.Escape(filepath.ToSlash(relative)))
	}
	if len(step.Files) == 0 {
		f.lose("an upload whose files Chrome did not name")
		return
	}
	if afterClick {
		g = f.last()
		f.retract()
		g.Action = "upload"
	}
	f.add(g, step)
}

func (f *Follower) add(g *session.Gesture, step format.Step) {
	r := f.r
	if g.Tab != f.tab && step.Action != format.Tabs {
		selectTab := format.Step{Action: format.Tabs, TabAction: "select", Tab: r.TabNames()[g.Tab]}
		f.begin(nil, selectTab, &session.Gesture{Seq: g.Seq, At: g.At, Tab: g.Tab}, model.Choice{})
	}
	if step.TabAction != "close" {
		f.tab = g.Tab
	}
	var element model.Choice
	if g.Survey.Target >= 0 {
		_, step.Target = r.fingerprintOf(g.Survey)
		element = perform.ChoiceOf(g.Survey.Elements[g.Survey.Target])
	}
	f.begin(g, step, g, element)
}

func (f *Follower) begin(source *session.Gesture, step format.Step, g *session.Gesture, element model.Choice) {
	r := f.r
	step.ID = r.draft.NextStepID()
	r.Begin(&step, g.Seq, g.At)
	r.Amend(step.ID, func(flow *model.Step) {
		flow.Element = element
		switch isToggle := step.Target != nil && (step.Target.Type == "checkbox" || step.Target.Type == "radio"); {
		case step.Action == format.Dialog || g.Values != nil:
			flow.Typed = g.Values
		case step.Action == format.Fill && isToggle:
			flow.Deed = model.Acts
		case step.Action == format.Fill:
			flow.Typed, flow.Secret, flow.Card = []string{g.Value}, r.Vault.Holds(g.Value), secret.IsCardNumber(g.Value)
		}
	})
	f.done = append(f.done, source)
	r.add(step, g.Tab)
	if err := r.journalStep(true); err != nil {
		f.lose(err.Error())
	}
}

package perform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/session"
	"edgepilot/session/times"
)

// maxRefills bounds how often a value that the page wiped is entered again.
const maxRefills = 2

// filledField is a text entered since the last other action.
type filledField struct {
	step    format.Step
	node    session.Node
	locator Locator
	before  string // what the field held before
	seq     int64
	refills int
}

func (p *Performer) entry(step *format.Step) session.Entry {
	values := step.Values
	if values == nil {
		values = []string{step.Text()}
	}
	p.Vault.HideFound(step.Text())
	return session.Entry{Values: values, Keys: step.Keys, Any: step.Any, Timeout: p.TimeoutOf(step), Before: func(forms []string) {
		p.Amend(step.ID, func(flow *model.Step) {
			flow.Typed, flow.Secret = forms, flow.Secret || slices.ContainsFunc(forms, p.Vault.Holds)
			flow.Card = slices.ContainsFunc(forms, secret.IsCardNumber)
		})
	}}
}

func (p *Performer) fill(ctx context.Context, step *format.Step, node session.Node, locator Locator, done *Done) error {
	began := session.Mark()
	entry := p.entry(step)
	// A variable or an edit may have given the step another value than the one that chose its option.
	healer, heals := locator.(optionHealer)
	isAsRecorded := func() bool {
		return strings.EqualFold(step.Text(), step.Option.Label) || step.Text() == step.Option.Value
	}
	if heals && step.Option != nil && isAsRecorded() {
		entry.Recorded, entry.Healing = step.Option, func(now fingerprint.Option) error { return healer.HealOption(ctx, now) }
	}
	filled, err := node.Fill(ctx, entry)
	done.Filled, done.Reached = filled, filled.Reached
	if err != nil {
		return err
	}
	before := filled.Was
	p.typedIn, p.unleft = node, node
	p.Amend(step.ID, func(flow *model.Step) {
		if filled.Shown != "" && filled.Text {
			flow.Typed = append(flow.Typed, filled.Shown)
		}
		if filled.Instead != "" {
			flow.Element.Says, flow.Instead = filled.Instead, &model.Choice{Says: step.Text()}
		}
		if before.Checked != "" || !filled.Text {
			flow.Deed = model.Acts // a choice, not typing: what it sends, it sends once
		}
	})
	if filled.Shown != "" && before.Secret != "" {
		p.Vault.Hide(filled.Shown)
	}
	p.filled = slices.DeleteFunc(p.filled, func(f filledField) bool { return f.node == node })
	if filled.Text && step.Text() != "" && step.Text() != before.Value {
		p.filled = append(p.filled, filledField{step: *step, node: node, locator: locator, before: before.Value, seq: began})
	} else if !filled.Text {
		p.filled = nil // a choice may rightly reset other fields
	}
	return nil
}

// awaitDebounce lets the page take in what was typed. No person acts so soon after typing that a debounce has yet to fire.
func (p *Performer) awaitDebounce(ctx context.Context) {
	if typedIn := p.typedIn; typedIn != (session.Node{}) && p.Session.Dialog() == nil {
		p.typedIn = session.Node{}
		typedIn.AwaitDebounce(ctx, times.Debounce)
	}
}

// commitTyped makes sure that the last text stays as the focus goes on to next, in a field that may only filter a list.
func (p *Performer) commitTyped(ctx context.Context, next session.Node, done *Done) error {
	if len(p.filled) == 0 {
		return nil
	}
	f := p.filled[len(p.filled)-1]
	chose, err := f.node.Commit(ctx, next, p.entry(&f.step), f.before)
	if err == nil && !chose {
		return nil
	}
	p.filled = nil // a choice may rightly reset other fields
	if err != nil {
		return fmt.Errorf("the value of %s does not stay in its field, which keeps only a choice from its list: %s", f.step.ID, err.Error())
	}
	done.Notes = append(done.Notes, fmt.Sprintf("the field of %s keeps only a choice from its list, so that option was clicked", f.step.ID))
	return session.Waiting("an option had to be chosen first")
}

// hintAtField adds to the failure of a text check that a field holds the text, which is then no part of the page's.
func (c *check) hintAtField(ctx context.Context, err error) error {
	timedOut, _ := errors.AsType[*TimedOut](err)
	if timedOut == nil || c.step.Check.Kind != "text" || negated(c.step) || c.step.Text() == "" {
		return err
	}
	lines, _ := c.Session.Outline(ctx, c.node) // it is only a hint
	if at := slices.IndexFunc(lines, func(l session.Line) bool { return !l.Secret && contains(l.Value, c.step.Text()) }); at >= 0 {
		timedOut.Reason += fmt.Sprintf("; %s %q holds it as its value, which expect value checks", lines[at].Role, lines[at].Name)
	}
	return err
}

// Reworked reports whether a field shows something else than the value, punctuation and case aside.
func Reworked(value, shown string) bool {
	bare := func(text string) string {
		separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		return strings.ToLower(strings.Join(strings.FieldsFunc(text, separates), ""))
	}
	return shown != "" && !strings.Contains(bare(shown), bare(value))
}

// RestoreWiped enters again the values that the page has wiped, as hydration does, and says so. It
// fails if the page goes on wiping one.
func (p *Performer) RestoreWiped(ctx context.Context) (notes []string, err error) {
	for i := 0; i < len(p.filled); i++ {
		f := &p.filled[i]
		if !p.wiped(ctx, f) {
			continue
		}
		id := f.step.ID
		f.refills++
		if f.refills > maxRefills {
			p.filled = nil
			return notes, fmt.Errorf("the page keeps wiping the value of %s: the field may need keys: true", id)
		}
		entry := p.entry(&f.step)
		entry.Timeout = 0
		if _, err := f.node.Fill(ctx, entry); err == nil {
			notes = append(notes, fmt.Sprintf("the page wiped the value of %s, so it was entered again", id))
			i-- // and look at it again
		}
	}
	return slices.Compact(notes), nil
}

func (p *Performer) wiped(ctx context.Context, f *filledField) bool {
	if p.tookValue(f) {
		return false
	}
	state, err := f.node.State(ctx, "")
	if err != nil {
		node, lost := f.locator.Again(ctx)
		if lost != nil {
			return false // the page has moved on
		}
		f.node = node
		state, err = node.State(ctx, "")
	}
	if err != nil || !state.Visible || (state.Value != "" && state.Value != f.before) {
		return false
	}
	// A value that has become a tag or a line of the page was used, not wiped.
	text, err := p.Session.Text(ctx, false)
	value := strings.TrimRight(foldSpace(f.step.Text()), ",;")
	return err == nil && (len(value) < 3 || !contains(text, value))
}

// tookValue reports whether the page has sent a write or moved on since a field was filled: a field
// that is empty after that was emptied on purpose, and filling it again could repeat the write.
func (p *Performer) tookValue(f *filledField) bool {
	return slices.ContainsFunc(p.Session.Exchanges(), func(e *model.Exchange) bool { return e.Seq > f.seq && oracle.MayWrite(e) }) ||
		slices.ContainsFunc(p.Session.Events(f.seq), func(e session.Event) bool { return e.Kind == session.Navigated })
}

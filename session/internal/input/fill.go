package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"

	"edgepilot/fingerprint"
	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

// Entry is what to put into a field.
type Entry struct {
	// Values has one value, or for a multiple select any number.
	Values []string
	// Keys types key by key.
	Keys bool
	// Any lets another enabled option stand in for one that is gone or disabled.
	Any     bool
	Timeout time.Duration
	// Before is told the forms in which the page may pass the value on, before any input is sent.
	Before func(forms []string)
	// Recorded is the option that the value stood for. If that has changed, Healing is asked before it is chosen.
	Recorded *fingerprint.Option
	Healing  func(now fingerprint.Option) error
}

// Filled is how a field took its value.
type Filled struct {
	// Reached is set once input has reached the page.
	Reached bool
	// Shown is what the field shows, where that is not what was asked for.
	Shown string
	// Keys is set when it was typed key by key.
	Keys bool
	// Instead is the option that stood in, under Entry.Any.
	Instead string
	// Was is the field before.
	Was page.State
	// Option is the one that was chosen.
	Option *fingerprint.Option
	// Text is set for a field that holds text, which a page may yet wipe.
	Text bool
	// OnlyClicked is set where a click changed the page, and left the field read-only.
	OnlyClicked bool
}

// Fill puts a value into any control, by the method that the element calls for, and reads it back.
func (n Element) Fill(ctx context.Context, entry Entry) (Filled, error) {
	state, err := n.fieldState(ctx)
	if err != nil {
		return Filled{}, err
	}
	f := &filling{Element: n, Entry: entry, Filled: Filled{Was: state.State}, state: state}
	if len(entry.Values) != 1 && !slices.Contains([]string{"select", "choices", "dropdown"}, state.Method) {
		return Filled{}, fmt.Errorf("%s takes one value, not a list", state.Description)
	}
	if state.ReadOnly && state.Method != "dropdown" && state.Method != "plain" {
		if err := f.unlock(ctx); err != nil {
			return f.Filled, err
		}
	}
	switch f.state.Method {
	case "text", "rich", "editor":
		err = f.text(ctx, entry.Values[0])
	case "filter":
		err = f.filter(ctx, entry.Values[0])
	case "segments":
		err = f.segments(ctx, entry.Values[0])
	case "toggle":
		err = f.toggle(ctx, entry.Values[0])
	case "set":
		err = f.set(ctx, entry.Values[0])
	case "slider":
		err = f.slide(ctx, entry.Values[0])
	case "select":
		err = f.selectOptions(ctx)
	case "dropdown", "plain", "choices":
		err = f.clickOptions(ctx)
	case "file":
		err = errors.New("it is a file input: use upload")
	default:
		err = fmt.Errorf("%s is not a field: use click, or point at the input itself", state.Description)
	}
	return f.Filled, err
}

type filling struct {
	Element
	Entry
	Filled
	state     fieldState
	clicked   bool
	focusedAt int64 // what was sent before was the doing of the field that lost the focus
}

// wake clicks into the field, as a person does before typing. Some fields wait for that.
func (f *filling) wake(ctx context.Context) (err error) {
	f.clicked, err = f.Click(ctx, Press{})
	return err
}

// unlock clicks a read-only text field, and waits for it to take input.
func (f *filling) unlock(ctx context.Context) error {
	if !slices.Contains([]string{"text", "rich", "editor", ""}, f.state.Method) {
		return wait.For("it is read-only")
	}
	began := wait.Mark()
	if err := f.wake(ctx); err != nil {
		return err
	}
	after, _ := f.readBack(ctx, f.Timeout, func(state fieldState) bool { return !state.ReadOnly })
	didMore := !f.World.Answers() || f.driver.writes.WroteSince(began)
	if !after.ReadOnly && (after.Description != "" || !didMore) {
		f.state = after
		if after.Description == "" {
			return page.ErrGone // the page has drawn it anew for editing
		}
		return nil
	}
	f.Reached = didMore || after.Changes > f.state.Changes
	if f.Reached {
		f.OnlyClicked = true
		return errors.New("it is read-only, so it was only clicked; if that opened a list or a calendar, click the choice")
	}
	return errors.New("it is read-only, also after a click")
}

// readBack waits until the field is as wanted, and returns its last state. A field that has gone, or
// whose page is blocked, took the value as far as anyone can tell.
func (f *filling) readBack(ctx context.Context, limit time.Duration, holds func(fieldState) bool) (state fieldState, ok bool) {
	err := f.retry(ctx, limit, func() (err error) {
		state, err = f.fieldState(ctx)
		if err == nil && !holds(state) {
			return wait.For("not yet")
		}
		return nil
	})
	return state, err == nil
}

// unmasked is a value without what a mask adds to it.
func unmasked(value string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, value)
}

// showsValue reports whether a field's text is the value, give or take a mask and a short prefix or suffix.
func showsValue(shown, value string) bool {
	have, want := unmasked(shown), unmasked(value)
	if want == "" {
		return shown == value || (have == "" && strings.TrimSpace(value) == "")
	}
	return strings.Contains(have, want) && len(have) <= len(want)+4
}

func (f *filling) text(ctx context.Context, value string) error {
	split := f.state.Boxes > 1 && utf8.RuneCountInString(value) > 1
	f.Filled.Keys, f.Text = f.Entry.Keys || split, f.state.Method != "editor" && !split
	shown := func(state fieldState) string {
		if split {
			return state.Joined
		}
		return state.Value
	}
	took := func(state fieldState) bool { return f.state.Method == "editor" || showsValue(shown(state), value) }
	for {
		err := f.enter(ctx, value, split)
		if wait.Is(err, wait.Unfocusable) && !f.clicked && f.wake(ctx) == nil {
			err = f.retry(ctx, f.Timeout, func() error { return f.enter(ctx, value, split) })
			if wait.Is(err, wait.Unfocusable) {
				return errors.New(err.Error()) // or it would be clicked again
			}
		}
		if err != nil {
			return err
		}
		after, ok := f.readBack(ctx, times.FieldEcho, took)
		ignored := shown(after) == "" || shown(after) == f.state.Value
		switch {
		case ok || !ignored:
			if after.Method != "" && after.Method != "editor" && shown(after) != value {
				f.Shown = shown(after)
			}
			return nil
		case value != "" && (after.Additions > f.state.Additions || f.driver.writes.WroteSince(f.focusedAt)):
			return nil // the page has reacted, so it used the value or wiped it; typing it again is not for us to decide
		case f.Filled.Keys && value != "" && !f.clicked && f.wake(ctx) == nil:
		case f.Filled.Keys || value == "":
			return fmt.Errorf("the field did not take the value, and shows %q", shown(after))
		}
		f.Filled.Keys = true // a mask that reads only keys
	}
}

func (f *filling) enter(ctx context.Context, value string, split bool) error {
	plain := f.state.Method == "text" || f.state.Method == "filter"
	target, err := f.focused(ctx, plain, f.state.Method != "editor")
	if err != nil {
		return err
	}
	f.Before([]string{value})
	f.focusedAt = cmp.Or(f.focusedAt, wait.Mark())
	hasText := f.state.Value != "" || !plain
	if value == "" && !hasText {
		f.Reached = true // nothing to do, and so done
		return nil
	}
	reached, err := target.deliver(ctx, true, func() error {
		if !plain { // an editor keeps its own selection
			if err := pressKey(ctx, f.tab(), shortcutKey()+"+a"); err != nil {
				return err
			}
		}
		if hasText && (value == "" || f.Filled.Keys) {
			if err := pressKey(ctx, f.tab(), "Backspace"); err != nil || value == "" {
				return err
			}
		}
		if !f.Filled.Keys {
			return f.tab().Input(ctx, input.InsertText.Method, input.InsertTextParams{Text: value})
		}
		return typeKeys(ctx, f.tab(), value, func() error {
			if split {
				_ = f.World.Call(ctx, nil, "nextBox", f.ID) // with the last, the page may leave
			}
			return nil
		})
	})
	f.Reached = f.Reached || reached
	return err
}

func (f *filling) toggle(ctx context.Context, value string) error {
	want, known := map[string]string{"true": "true", "on": "true", "yes": "true", "checked": "true", "1": "true",
		"false": "false", "off": "false", "no": "false", "unchecked": "false", "0": "false"}[strings.ToLower(value)]
	switch {
	case !known:
		return fmt.Errorf("%s takes true or false, not %q", f.state.Description, value)
	case f.state.Checked == want:
		f.Reached = true // nothing to do, and so done
		return nil
	case f.state.Radio && want == "false":
		return errors.New("a radio button cannot be turned off: fill another of its group with true")
	}
	var err error
	f.Reached, err = f.Click(ctx, Press{})
	if err != nil {
		return err
	}
	if _, ok := f.readBack(ctx, f.Timeout, func(state fieldState) bool { return state.Checked == want }); !ok {
		return fmt.Errorf("it was clicked, and its checked state did not become %s", want)
	}
	return nil
}

func (f *filling) set(ctx context.Context, value string) error {
	if _, err := f.aim(ctx, needs{Enabled: true}); err != nil {
		return err
	}
	f.Before([]string{value})
	valid := true
	err := f.World.Call(ctx, &valid, "setValue", f.ID, value)
	f.Reached = valid && !wait.IsGone(err)
	if !valid {
		return fmt.Errorf("%s does not take %q: a date is 2031-06-10, a time 14:30, a colour #ff8800, and a range a number on its scale",
			f.state.Description, value)
	}
	return blockedIsDone(err)
}

// blockedIsDone clears the error of a script whose effect opened a dialog or left the page.
func blockedIsDone(err error) error {
	if page.IsDialog(err) || wait.Is(err, wait.Loading) {
		return nil
	}
	return err
}

// maxSlides bounds the key presses that move a slider.
const maxSlides = 1000

// slide moves an ARIA slider with the arrow keys.
func (f *filling) slide(ctx context.Context, value string) error {
	want, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return fmt.Errorf("%s takes a number, not %q", f.state.Description, value)
	}
	if _, err := f.focused(ctx, false, true); err != nil {
		return err
	}
	f.Before([]string{value})
	f.Reached = true
	state, direction := f.state, ""
	for range maxSlides {
		now, _ := strconv.ParseFloat(state.Number, 64) // one that gives none stands at 0
		arrow := map[bool]string{true: "ArrowRight", false: "ArrowLeft"}[now < want]
		if now == want {
			return nil
		}
		if direction != "" && arrow != direction {
			break
		}
		direction = arrow
		if err := pressKey(ctx, f.tab(), arrow); err != nil {
			return err
		}
		before, moved := state.Number, false
		state, moved = f.readBack(ctx, times.FieldEcho, func(s fieldState) bool { return s.Number != before })
		if !moved {
			break
		}
	}
	return fmt.Errorf("the slider stops at %s, not at %s", state.Number, value)
}

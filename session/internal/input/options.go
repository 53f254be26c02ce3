package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/session/internal/page"
	"edgepilot/session/internal/wait"
	"edgepilot/session/times"
)

type option struct {
	fingerprint.Option
	Node               int
	Disabled, Selected bool
	First              bool
}

// pick finds the wanted options among a control's: by label, by value, then by label in any case.
func (f *filling) pick(ctx context.Context) (chosen []option, err error) {
	started := time.Now()
	err = f.retry(ctx, f.Timeout, func() error {
		var options []option
		if err := f.World.Call(ctx, &options, "optionsOf", f.ID); wait.IsGone(err) {
			return errControlGone
		} else if err != nil {
			return err
		}
		chosen = nil
		plain := make([]fingerprint.Option, len(options))
		for i, o := range options {
			plain[i] = o.Option
		}
		for _, want := range f.Values {
			found, err := pickOne(options, want)
			waited := time.Since(started) >= min(times.AnyOption, f.Timeout)
			if err != nil && waited && f.Recorded != nil {
				if at := f.Recorded.Match(plain); at >= 0 && !options[at].Disabled {
					found, err = options[at], f.Healing(fingerprint.RecordOption(plain, at))
				}
			}
			if err != nil && f.Any && waited {
				if at := slices.IndexFunc(options, func(o option) bool {
					// A prompt, such as "Choose a day", has no value of its own.
					prompt := (o.Value == "" && f.state.Method == "select") || (o.Selected && o == options[0] && o.Value == o.Label)
					return !o.Disabled && !prompt && !slices.Contains(chosen, o)
				}); at >= 0 {
					found, err, f.Instead = options[at], nil, options[at].Label
				}
			}
			if err != nil {
				return err
			}
			chosen = append(chosen, found)
			if len(f.Values) == 1 {
				f.Option = new(fingerprint.RecordOption(plain, slices.Index(options, found)))
			}
		}
		return nil
	})
	if errors.Is(err, errControlGone) {
		return nil, page.ErrGone
	}
	if err != nil {
		return nil, errors.New(err.Error()) // its time is spent, so it is not to be waited for again
	}
	var forms []string
	for _, o := range chosen {
		forms = append(forms, o.Label, o.Value)
	}
	f.Before(forms)
	return chosen, nil
}

// errControlGone ends an inner wait: only the caller can find the element again.
var errControlGone = errors.New("it left the page")

func pickOne(options []option, want string) (option, error) {
	for _, fits := range []func(option) bool{
		func(o option) bool { return o.Label == want },
		func(o option) bool { return o.Value == want },
		func(o option) bool { return strings.EqualFold(o.Label, strings.TrimSpace(want)) },
	} {
		found := slices.DeleteFunc(slices.Clone(options), func(o option) bool { return !fits(o) })
		enabled := slices.DeleteFunc(slices.Clone(found), func(o option) bool { return o.Disabled })
		switch {
		case len(enabled) > 1 && enabled[0].Value != enabled[1].Value:
			return option{}, fmt.Errorf("%d options are called %q: give the value of one, such as %q", len(enabled), want, enabled[0].Value)
		case len(enabled) > 0:
			return enabled[0], nil
		case len(found) > 0:
			return option{}, wait.For("its option %q is disabled; if any other would do, use any: true", want)
		}
	}
	var labels []string
	for _, o := range options[:min(len(options), 12)] {
		labels = append(labels, o.Label)
	}
	return option{}, wait.For("it has no option %q, only %q; if any of them would do, use any: true", want, labels)
}

func (f *filling) selectOptions(ctx context.Context) error {
	// A styled select is often hidden under its own picture, so only its state can stop the choice.
	if _, err := f.aim(ctx, needs{Enabled: true}); err != nil && !wait.Is(err, wait.OutOfView) {
		return err
	}
	chosen, err := f.pick(ctx)
	if err != nil {
		return err
	}
	ids, values := []int{}, []string{}
	for _, o := range chosen {
		ids, values = append(ids, o.Node), append(values, o.Value)
	}
	fits := true
	err = f.World.Call(ctx, &fits, "choose", f.ID, ids)
	f.Reached = fits && !wait.IsGone(err)
	if !fits {
		return fmt.Errorf("%s takes one value, not a list", f.state.Description)
	}
	if err != nil {
		return blockedIsDone(err)
	}
	// A select that acts as a menu goes back to its prompt, so another value is only reported.
	if after, ok := f.readBack(ctx, 0, func(s fieldState) bool {
		return slices.Equal(slices.Sorted(slices.Values(s.Values)), slices.Sorted(slices.Values(values)))
	}); !ok {
		f.Shown = after.Value
	}
	return nil
}

// clickOptions chooses as a person does in an ARIA list box or radio group, opening a drop-down first.
func (f *filling) clickOptions(ctx context.Context) error {
	dropdown := f.state.Method != "choices"
	if len(f.Values) == 0 && !f.state.Multiple {
		return fmt.Errorf("%s cannot be emptied by fill: give a value, or click what clears it", f.state.Description)
	}
	if dropdown {
		if err := f.open(ctx); err != nil {
			return err
		}
	}
	chosen, err := f.pick(ctx)
	if err != nil {
		return err
	}
	if f.state.Multiple && !dropdown {
		if err := f.dropOthers(ctx, chosen); err != nil {
			return err
		}
	}
	for i, o := range chosen {
		// Some lists mark their first option as selected when it is only highlighted.
		doubtful := o.Selected && o.First && dropdown && len(chosen) > 1 && !strings.Contains(f.state.Value, o.Label)
		if o.Selected && (!dropdown || len(chosen) > 1) && !doubtful {
			f.Reached = true
			continue
		}
		err := f.clickOption(ctx, o, dropdown && i > 0)
		if err == nil && doubtful {
			if now, listed := f.listed(ctx, o); listed && !now.Selected {
				err = f.clickOption(ctx, now, false) // it was selected after all, and the click has undone that
			}
		}
		if err != nil {
			return fmt.Errorf("option %q: %s", o.Label, err.Error())
		}
	}
	if dropdown && len(chosen) > 1 && len(f.options(ctx)) > 0 {
		return pressKey(ctx, f.tab(), "Escape") // a list that takes several may stay open
	}
	if f.state.Method == "plain" { // nothing else says that what was clicked was an option
		shows := func(state fieldState) bool { return strings.Contains(unmasked(state.Value), unmasked(chosen[0].Label)) }
		if after, ok := f.readBack(ctx, times.FieldEcho, shows); !ok {
			f.Shown = cmp.Or(after.Value, "nothing")
		}
	}
	return nil
}

// open opens a drop-down. Where that does not list the value and takes a search, it searches for it.
func (f *filling) open(ctx context.Context) (err error) {
	if f.state.Expanded != "true" {
		if err := f.World.Call(ctx, nil, "noteShown", "opening", true); err != nil {
			return err
		}
		f.Reached, err = f.Click(ctx, Press{})
		if err != nil {
			return err
		}
	}
	var search int
	if len(f.Values) != 1 || f.awaitOption(ctx, times.AnyOption) || f.World.Call(ctx, &search, "searchOf", f.ID) != nil || search == 0 {
		return nil
	}
	if f.Any || f.Recorded != nil && f.Recorded.Match(f.plainOptions(ctx)) >= 0 {
		return nil // a search would hide the option that is to stand in
	}
	box := &filling{Element: f.driver.On(page.Node{World: f.World, ID: search}), Entry: f.Entry, state: fieldState{Method: "text"}}
	err = box.enter(ctx, f.Values[0], false)
	f.Reached = f.Reached || box.Reached
	return err
}

// awaitOption reports whether the control lists its one value within a limit.
func (f *filling) awaitOption(ctx context.Context, limit time.Duration) bool {
	return f.retry(ctx, min(limit, f.Timeout), func() error {
		_, err := pickOne(f.options(ctx), f.Values[0])
		return err
	}) == nil
}

func (f *filling) plainOptions(ctx context.Context) (plain []fingerprint.Option) {
	for _, o := range f.options(ctx) {
		plain = append(plain, o.Option)
	}
	return plain
}

// dropOthers leaves only the chosen options selected in a list box that takes several.
func (f *filling) dropOthers(ctx context.Context, chosen []option) error {
	for _, o := range f.options(ctx) {
		isWanted := slices.ContainsFunc(chosen, func(c option) bool { return c.Label == o.Label })
		if now, listed := f.listed(ctx, o); listed && now.Selected && !isWanted {
			if err := f.clickOption(ctx, now, false); err != nil {
				return fmt.Errorf("option %q: %s", o.Label, err.Error())
			}
		}
	}
	f.Reached = f.Reached || len(chosen) == 0 // nothing was left to do, and so it is done
	return nil
}

// options are those on offer now. A control that has gone has none.
func (f *filling) options(ctx context.Context) (options []option) {
	_ = f.World.Call(ctx, &options, "optionsOf", f.ID)
	return options
}

// listed finds an option again, as its list may have been drawn anew.
func (f *filling) listed(ctx context.Context, o option) (option, bool) {
	again, err := pickOne(f.options(ctx), o.Label)
	return again, err == nil
}

// clickOption clicks one option. With reopen, it opens once more a list that the last choice has closed.
func (f *filling) clickOption(ctx context.Context, o option, reopen bool) error {
	return f.retry(ctx, f.Timeout, func() error {
		if reopen {
			if state, err := f.fieldState(ctx); err == nil && (state.Expanded == "false" || len(f.options(ctx)) == 0) {
				if _, err := f.Click(ctx, Press{}); err != nil {
					return err
				}
				reopen = false
			}
		}
		reached, err := f.driver.On(page.Node{World: f.World, ID: o.Node}).Click(ctx, Press{})
		f.Reached = f.Reached || reached
		if wait.IsGone(err) {
			if again, listed := f.listed(ctx, o); listed {
				o = again
			}
		}
		return err
	})
}

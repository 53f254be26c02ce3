package record

import (
	"context"
	"errors"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/session"
)

// Steps that an edit or an import brings get the same hardening as those that are recorded.

// Harden makes a step of an action without doing it, from the elements of the live page.
func (r *Recorder) Harden(ctx context.Context, action Action, origins []model.Origin) (format.Step, error) {
	if err := action.Validate(); err != nil {
		return format.Step{}, err
	}
	l := r.newLocator(action)
	if len(l.action.Targets) > 0 && (r.Session == nil || !r.Session.Alive()) {
		return l.step, errors.New("a target is found on the live page, and there is none: replay with keep: true, or navigate there first")
	}
	var err error
	if len(l.action.Targets) > 0 {
		err = r.Wait(ctx, r.Timeout, func() error {
			_, err := l.Target(ctx)
			if err == nil && action.To != "" {
				_, err = l.Destination(ctx)
			}
			return err
		})
	}
	r.Rebind(&l.step, origins, false)
	seal(&l.step)
	l.step.Describe()
	return l.step, err
}

// Rebind makes a step that was written by hand portable and free of secrets. With secret, its value is one.
func (r *Recorder) Rebind(step *format.Step, origins []model.Origin, secret bool) {
	if strings.HasPrefix(step.URL, "/") && len(origins) > 0 {
		step.URL = origins[0].URL + step.URL
	}
	if step.Send != nil {
		method, address := step.Send.Parts()
		step.Send.Request = method + " " + bindOrigin(address, origins)
		r.keepSentSecrets(step.Send)
	}
	r.keepCredentials(step.URL)
	step.URL = bindOrigin(step.URL, origins)
	if kind := ""; step.Action == format.Fill && step.Value != nil {
		if secret || (step.Target != nil && step.Target.Type == "password") {
			kind = "PASSWORD"
		}
		r.keepSecret(step, kind)
	}
	for _, text := range step.Templates() {
		*text = r.Vault.Bind(*text)
	}
}

// Adapt fits an imported action to the element that it meets, and reports whether it is needless.
// offset is where a click was, and beforeFill is set if the next action fills the same element.
func (r *Recorder) Adapt(ctx context.Context, action *Action, offset []float64, beforeFill bool) (needless bool, err error) {
	if perform.SavesQuery(&action.Step) && len(action.Targets) > 1 {
		return false, r.chooseQuery(ctx, action)
	}
	if len(action.Targets) == 0 || (action.Step.Action != format.Fill && !beforeFill && offset == nil) {
		return false, nil
	}
	l := r.newLocator(*action)
	var state session.State
	var kind *string
	err = r.Wait(ctx, r.TimeoutOf(&action.Step), func() error {
		node, err := l.find(ctx, action.Targets)
		if err == nil {
			state, err = node.State(ctx, "role")
			kind = state.Attribute
		}
		if beside := false; err == nil && offset != nil {
			beside, err = node.IsBesideControl(ctx, offset[0], offset[1])
			if beside {
				action.Step.At = offset // anywhere else, a point would only make the step brittle
			}
		}
		return err
	})
	if action.Step.Action == format.Fill {
		// A checkbox's change carries its value attribute. The click before it has done the work.
		return state.Checked != "" && action.Step.Text() != "true" && action.Step.Text() != "false", err
	}
	// A click that only places the caret, or opens a native list, is part of the fill.
	return beforeFill && action.Step.Action == format.Click && action.Step.Count == 0 && state.Checked == "" && kind == nil, err
}

// chooseQuery keeps the one selector that a check will be saved as: the first that finds anything.
func (r *Recorder) chooseQuery(ctx context.Context, action *Action) error {
	step, chosen := &action.Step, 0
	noneWillDo, _ := perform.CountHolds(step.Text(), 0) // what is no count is about an element
	err := r.Wait(ctx, r.TimeoutOf(step), func() error {
		for i, target := range action.Targets {
			if _, count, err := r.Session.FindAll(ctx, target); err == nil && count > 0 {
				chosen = i
				return nil
			}
		}
		if noneWillDo != step.Check.Not {
			return nil
		}
		return session.Waiting("none of its selectors finds an element")
	})
	action.Targets = action.Targets[chosen : chosen+1]
	return err
}

package record

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/session"
	"edgepilot/session/times"
)

// Action is a step to be done, with its elements pointed at and not yet hardened.
type Action struct {
	Step format.Step
	// Targets are alternative ways to point at the element, best first.
	Targets []string
	To      string
	// TabIndex is the tab of a tabs step, from 0. Without one it is the current tab.
	TabIndex *int
}

// Validate says what keeps the action from being performed.
func (a *Action) Validate() error {
	switch step := &a.Step; {
	case step.Action == format.Drag && a.To == "":
		return errors.New("drag needs a destination in to")
	case step.Action == format.Press && step.Key != "":
		return session.CheckKey(step.Key)
	case step.TabAction == "select" && a.TabIndex == nil && step.Tab == "":
		return errors.New("tabs select needs an index")
	case step.Check != nil && step.Check.Kind == "count" && len(a.Targets) > 0 && session.IsRef(a.Targets[0]):
		return errors.New("expect count needs a selector, such as css=li: a ref means nothing in another run")
	}
	return a.Step.Validate(len(a.Targets) > 0)
}

// Result is what recording an action came to.
type Result struct {
	// Step is the id and description of the recorded step, or empty if none was.
	Step  string
	Notes []string
	// Answered is a request step's exchange.
	Answered *model.Exchange
}

// Act performs an action and records it, if its input reached the page. With settle, it then waits for its effects.
func (r *Recorder) Act(ctx context.Context, action Action, settle bool) (Result, error) {
	if err := action.Validate(); err != nil {
		return Result{}, err
	}
	if action.Step.Deed() != model.Loads { // the first page may be what starts the app
		if err := r.WatchRows(ctx); err != nil {
			return Result{}, err
		}
	}
	if err := r.proveBefore(ctx, &action.Step); err != nil {
		return Result{}, err
	}
	r.noteSignedIn(ctx)
	r.Recalled = r.recall(ctx, &action)
	defer func() { r.Recalled = "" }()
	l, origins := r.newLocator(action), r.Scope.Origins
	if err := r.prepare(ctx, l); err != nil {
		return Result{}, err
	}
	step := &l.step
	expanded, err := r.Expand(*step)
	if err != nil {
		return Result{}, err
	}
	if step.Optional {
		expanded.TimeoutMS = int(min(times.Optional, r.Timeout).Milliseconds())
	}
	l.expanded = &expanded
	tab := r.Session.Current()
	done, err := r.Do(ctx, &expanded, l)
	result := Result{Notes: done.Notes}
	if unstarted, is := errors.AsType[*perform.Unstarted](err); is {
		r.Session.Become(unstarted.Before)
	}
	if done.Answered != nil && !done.Reached {
		err = fmt.Errorf("%w. It was sent all the same", err)
	} else if done.Answered != nil {
		step.Outcome.Page, result.Answered = r.Landing(done.Answered), done.Answered
	}
	if !done.Reached {
		r.Scope.Origins = origins
		if timedOut := (*perform.TimedOut)(nil); step.Optional && errors.As(err, &timedOut) && step.Target == nil {
			result.Notes = append(result.Notes, "skipped, as it is not there. Nothing was recorded: a step needs its element once")
			return result, nil
		}
		return result, l.explain(err)
	}

	if r.Recalled != "" {
		result.Notes = append(result.Notes, "it has gone since the last reply showed it; replay looks for it in the page's text, at once")
	}
	if done.Filled.OnlyClicked {
		*step = format.Step{ID: step.ID, Action: format.Click, Target: step.Target}
		r.Amend(step.ID, func(flow *model.Step) { flow.Deed = model.Acts })
	}
	result.Notes = append(result.Notes, l.finish(done)...)
	if step.Action == format.Tabs || step.Action == format.User {
		tab = r.Session.Current()
	}
	l.noteLedOn()
	r.add(*step, tab)
	hasOutcome := settle && step.Action != format.Fill
	journalErr := r.journalStep(!hasOutcome)
	if settle && step.Action != format.Expect && err == nil {
		err = r.Session.Await(ctx, session.Rested, r.open.seq, r.Timeout)
	}
	if err == nil {
		l.noteState(ctx)
	}
	if settle && step.Action == format.Fill && err == nil {
		var notes []string
		notes, err = r.RestoreWiped(ctx)
		result.Notes = append(result.Notes, notes...)
	}
	if err == nil {
		err = r.checkStanding(ctx, step.Action != format.Expect)
	}
	if settle && err == nil {
		r.NotePage(ctx, r.open.id)
		err = r.see(ctx, &format.Step{}, session.Node{})
		r.noteDeferred(ctx, step)
		r.noteRows(ctx)
		r.noteSignOut(ctx, step)
	}
	if hasOutcome {
		journalErr = r.journalStep(true)
	}
	if journalErr != nil {
		result.Notes = append(result.Notes, "warning: "+journalErr.Error())
	}
	step.Describe()
	result.Step = step.ID + " " + step.Description
	return result, err
}

// prepare makes the step portable: addresses by their origin's name, tabs by their opener, new ids by their source.
func (r *Recorder) prepare(ctx context.Context, l *locator) error {
	step := &l.step
	if step.Action == format.Tabs && step.TabAction != "new" {
		tab := r.Session.Current()
		if index := l.action.TabIndex; index != nil {
			if err := r.Wait(ctx, r.Timeout, func() error {
				tabs := r.Session.Tabs()
				if *index < 0 || *index >= len(tabs) {
					return session.Waiting("there is no tab %d: there are %d, from 0", *index, len(tabs))
				}
				tab = tabs[*index]
				return nil
			}); err != nil {
				return err
			}
		}
		step.Tab = r.TabNames()[tab]
	}
	if step.URL != "" {
		step.URL = r.portable(step.URL)
	}
	if check := step.Check; check != nil && check.Request != "" {
		method, address, _ := strings.Cut(check.Request, " ")
		if strings.HasPrefix(address, "http") {
			check.Request = method + " " + r.portable(address)
		}
		check.Request = format.BindFresh(check.Request, r.fresh)
	} else if step.Value != nil && (check == nil || (check.Match != "regexp" && check.Kind != "count")) {
		*step.Value = format.BindFresh(*step.Value, r.fresh)
		if check != nil && check.Kind == "url" {
			*step.Value = bindOrigin(*step.Value, r.Scope.Origins)
		}
	}
	if step.Send != nil {
		r.prepareRequest(step.Send)
	}
	if step.Mock != nil {
		step.Mock.Request = format.BindFresh(step.Mock.Request, r.fresh)
	}
	step.Query = format.BindFresh(step.Query, r.fresh)
	return nil
}

// portable completes an address, names its origin, and makes secrets of the credentials in it.
func (r *Recorder) portable(address string) string {
	address = strings.TrimSpace(address)
	host, _, _ := strings.Cut(address, "/")
	_, port, _ := strings.Cut(host, ":")
	switch {
	case slices.Contains([]string{"back", "forward", "reload"}, address) || strings.HasPrefix(address, "{{"):
		return address
	case strings.HasPrefix(address, "/") && len(r.Scope.Origins) > 0:
		address = r.Scope.Origins[0].URL + address
	case host == "localhost" || (port != "" && strings.Trim(port, "0123456789") == ""):
		address = "http://" + address
	case strings.Contains(host, ".") && !strings.Contains(host, ":"):
		address = "https://" + address
	}
	r.keepCredentials(address)
	r.nameOrigin(address, "site")
	origin, _ := model.SplitURL(nil, address)
	rest, plain := strings.CutPrefix(address, origin)
	if !plain {
		return address
	}
	return bindOrigin(origin, r.Scope.Origins) + format.BindFresh(rest, r.fresh)
}

// keepCredentials makes secrets of the password and tokens in an address.
func (r *Recorder) keepCredentials(address string) {
	if parsed, err := url.Parse(address); err == nil {
		if password, ok := parsed.User.Password(); ok && !strings.Contains(password, "{{") {
			r.Vault.Keep("PASSWORD", password)
		}
		for name, values := range parsed.Query() {
			if oracle.IsCredentialName(name) && len(values[0]) >= 8 && !strings.Contains(values[0], "{{") {
				token := values[0]
				if !strings.Contains(address, token) {
					token = url.QueryEscape(token) // as it is written there
				}
				r.Vault.Keep("TOKEN", token)
			}
		}
	}
}

func bindOrigin(address string, origins []model.Origin) string {
	name, rest := model.SplitURL(origins, address)
	if !slices.ContainsFunc(origins, func(o model.Origin) bool { return o.Name == name }) {
		return address
	}
	return "{{origin." + name + "}}" + rest
}

func (r *Recorder) checkStanding(ctx context.Context, afterAction bool) error {
	err := r.CheckStanding(ctx, afterAction)
	if broken := (*perform.Broken)(nil); errors.As(err, &broken) {
		r.broken[broken.Step] = err
	}
	return err
}

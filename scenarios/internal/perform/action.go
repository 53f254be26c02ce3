package perform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// attempt is one pass of the action loop: resolve, then check, scroll, hit-test, send and confirm.
func (p *Performer) attempt(ctx context.Context, step *format.Step, locator Locator, done *Done) error {
	s, timeout := p.Session, p.TimeoutOf(step)
	if step.Action != format.Fill {
		p.awaitDebounce(ctx)
	}
	if step.URL != "" && p.BeforeLoad != nil {
		if err := p.BeforeLoad(ctx); err != nil {
			return err
		}
	}
	node, err := locator.Target(ctx)
	if err != nil {
		return err
	}
	if step.URL == "" || s.Current().URL() != "about:blank" { // a new tab has nothing to show yet
		if err := p.See(ctx, step, node); err != nil {
			return err
		}
	}
	var destination session.Node
	if step.Action == format.Drag {
		destination, err = locator.Destination(ctx)
		if err != nil {
			return err
		}
	}
	// Last of all, since the page may have hydrated while the element was waited for.
	if !slices.Contains([]format.Action{format.Dialog, format.Navigate, format.Tabs, format.Route}, step.Action) {
		if step.Action == format.Click || step.Action == format.Fill {
			if err := p.commitTyped(ctx, node, done); err != nil {
				return err
			}
		}
		notes, err := p.RestoreWiped(ctx)
		done.Notes = append(done.Notes, notes...)
		if err != nil || len(notes) > 0 {
			return cmp.Or(err, session.Waiting("a value had to be entered again"))
		}
	}
	if node != (session.Node{}) || step.Action == format.Press || step.Action == format.Scroll {
		s.Photograph(ctx, step.ID, node)
	}
	began := session.Mark()
	p.Begin(step, began, time.Now())
	p.Amend(step.ID, locator.Sending)

	switch step.Action {
	case format.Navigate:
		err = s.Navigate(ctx, step.URL, timeout)
		// An address that did not load has done nothing, unless its page is there in part.
		arrived := func(e session.Event) bool { return e.Kind == session.Navigated && e.Text == "" }
		done.Reached = err == nil || slices.ContainsFunc(s.Events(began), arrived)
	case format.Click:
		done.Reached, err = node.At(step.At).Click(ctx, session.Press{Button: step.Button, Count: step.Count, Modifiers: step.Modifiers})
	case format.Fill:
		err = p.fill(ctx, step, node, locator, done)
	case format.Press:
		done.Reached, err = s.Press(ctx, node, step.Key)
	case format.Hover:
		done.Reached, err = node.At(step.At).Hover(ctx)
	case format.Scroll:
		done.Reached, err = s.Scroll(ctx, node, step.DX, step.DY)
	case format.Drag:
		done.Reached, err = node.At(step.At).DragTo(ctx, destination.At(step.ToAt), timeout)
	case format.Upload:
		paths := slices.Clone(step.Files)
		for i, file := range paths {
			paths[i], err = p.Upload(file)
			if err != nil {
				return err
			}
		}
		done.Reached, err = node.Upload(ctx, paths, timeout)
	case format.Dialog:
		dialog := s.Dialog()
		if dialog == nil {
			return session.Waiting("no dialog is open")
		}
		p.Amend(step.ID, func(flow *model.Step) {
			flow.Typed = slices.DeleteFunc([]string{step.Text()}, func(text string) bool { return text == "" })
		})
		err = s.Answer(ctx, dialog, step.Accept, step.Value)
		done.Reached = err == nil
	case format.Tabs:
		done.Reached, err = p.changeTabs(ctx, step)
	case format.Route:
		err = p.route(ctx, step.Mock, done)
	case format.Expect, format.User, format.Request: // they give a page no input
	}
	if done.Reached && (step.Action == format.Click || step.Action == format.Press) {
		p.typedIn, p.unleft = p.unleft, session.Node{}
	}
	return err
}

func (p *Performer) changeTabs(ctx context.Context, step *format.Step) (bool, error) {
	s := p.Session
	if step.TabAction == "new" {
		tab, err := s.NewTab(ctx)
		if err == nil && step.URL != "" {
			err = s.Navigate(ctx, step.URL, p.Timeout)
			if err != nil {
				return false, errors.Join(err, s.CloseTab(ctx, tab))
			}
		}
		return err == nil, err
	}
	var tab *session.Tab
	for candidate, name := range p.TabNames() {
		if name == step.Tab {
			tab = candidate
		}
	}
	switch {
	case tab == nil:
		return false, session.Waiting("no tab was opened by %s", step.Tab)
	case step.TabAction == "close" && len(s.Tabs()) == 1 && !tab.Closed():
		return false, errors.New("the last tab cannot be closed: use new_scenario to start afresh")
	case step.TabAction == "close":
		return true, s.CloseTab(ctx, tab)
	case tab.Closed():
		return false, fmt.Errorf("the tab %s has closed", step.Tab)
	}
	s.Select(tab)
	return true, nil
}

// TabNames names each tab after the step that opened it: "s3", then "s3.2". The first is format.MainTab.
func (p *Performer) TabNames() map[*session.Tab]string {
	names := maps.Clone(p.userTabs)
	opened := map[string]int{}
	steps := p.Flow().Steps
	for _, event := range p.events(p.started) {
		if event.Kind != session.TabOpened {
			continue
		}
		opener := ""
		for _, step := range steps {
			if step.Seq < event.Seq && step.Deed != model.Watches {
				opener = step.ID
			}
		}
		opened[opener]++
		if opened[opener] > 1 {
			opener += "." + strconv.Itoa(opened[opener])
		}
		names[event.Tab] = opener
	}
	return names
}

// Observe returns what happened between two Marks to the tab that a step left current.
func (p *Performer) Observe(tab *session.Tab, since, until int64) format.Outcome {
	var outcome format.Outcome
	flow := p.Flow()
	for _, event := range p.events(since) {
		if event.Seq >= until {
			break
		}
		switch event.Kind {
		case session.Navigated:
			if event.Tab == tab && event.Text == "" {
				outcome.Page = new(oracle.PlaceOf(flow, event.URL))
			}
			if event.Tab == tab && event.Loaded {
				outcome.Loaded, outcome.Status = true, event.Status
			}
		case session.DialogOpened:
			if outcome.Dialog == "" {
				outcome.Dialog, outcome.Message = event.Detail, p.Vault.Redact(event.Text)
			}
		case session.TabOpened:
			outcome.Opens++
		case session.TabClosed:
			outcome.Closes++
			if event.Tab == tab {
				outcome.Page, outcome.Loaded, outcome.Status = nil, false, 0
			}
		case session.Downloading:
			outcome.Download = p.Vault.Redact(event.Text)
		case session.FrameLoads:
			outcome.Frame = outcome.Frame || event.Tab == tab
		default:
		}
	}
	outcome.Frame = outcome.Frame && !outcome.Loaded
	return outcome
}

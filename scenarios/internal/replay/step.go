package replay

import (
	"cmp"
	"context"
	"errors"
	"time"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/find"
	"edgepilot/scenarios/internal/replay/stage"
	"edgepilot/scenarios/internal/replay/verify"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

func (r *Run) playStep(ctx context.Context, step *format.Step) *verify.Failure {
	p, started := r.now, time.Now()
	if r.Progress != nil && !p.Search.Hurries(step.ID) {
		r.Progress(step)
	}
	var err error
	l := p.sender
	if p.Sent == nil || p.Sent.Step.ID != step.ID { // input that has reached the page is never sent again
		l = find.New(p.Stage, step)
		err = p.send(ctx, l)
	}
	if inSetup, is := errors.AsType[*verify.Failure](err); is {
		return inSetup
	}
	l.Step = step
	if err == nil && l.Shown.Status != report.Skipped {
		err = p.Step(ctx, l)
	}
	l.Shown.DurationMS = time.Since(started).Milliseconds()
	if err != nil {
		p.Show(l.Shown, report.Failed)
		return &verify.Failure{Step: step, Locator: l, Cause: err}
	}
	p.Show(l.Shown, l.Shown.Status)
	p.Done[step.ID], p.Sent = true, nil
	if r.Learn {
		p.NotePage(ctx, step.ID)
	}
	if r.OnPage != nil && step.Send == nil && step.Action != format.Fill && step.Action != format.Expect {
		r.OnPage()
	}
	return nil
}

func (p *playing) send(ctx context.Context, l *find.Locator) error {
	step := l.Step
	expanded, err := p.StepNow(step)
	if err == nil && step.Action == format.Dialog {
		err = p.CheckDialog(ctx, step, l)
	}
	if err != nil {
		return err
	}
	if step.Check != nil && step.Check.Kind == "row" && len(p.Databases) == 0 {
		p.skip(l, "not checked, without --database")
		return nil
	}
	sent := &stage.Sent{Step: *step, Tab: p.Session.Current(), From: p.Session.Current().URL(), Shown: &l.Shown}
	done, err := p.Do(ctx, &expanded, l)
	l.Shown.Notes = append(l.Shown.Notes, done.Notes...)
	if timedOut, is := errors.AsType[*perform.TimedOut](err); is && !done.Reached && step.Optional {
		if l.Match.Index < 0 && !l.Match.Ambiguous {
			p.skip(l, "skipped, being optional: "+timedOut.Reason)
			return nil
		}
		expanded.TimeoutMS = 0 // it is there, so it gets the time of any other step
		done, err = p.Do(ctx, &expanded, l)
	}
	if errors.Is(err, find.ErrStateHolds) {
		p.Begin(step, session.Mark(), time.Now()) // what it chose is still chosen
		p.Amend(step.ID, l.Sending)
		p.skip(l, "not clicked, as it is "+l.WantedState()+" already")
		return p.CheckStanding(ctx, true)
	}
	if done.Reached && (step.Action == format.Tabs || step.Action == format.User) {
		sent.Tab = p.Session.Current()
	}
	p.Amend(step.ID, func(flow *model.Step) { sent.Seq = flow.Seq })
	if done.Reached && (err == nil || step.Action != format.Fill) { // a fill that failed may be done again: it sets a state
		p.Sent, p.sender, sent.Element = sent, l, l.Element
		p.NoteUsed(step, l.Node)
	}
	if err != nil {
		return err
	}
	if done.Filled.Instead != "" {
		l.Chose(model.Choice{Says: expanded.Text()}, model.Choice{Says: done.Filled.Instead})
	}
	if done.Filled.Keys && !step.Keys {
		l.Shown.Notes = append(l.Shown.Notes, "the field took only keys, so it was typed key by key")
	}
	return cmp.Or(p.CheckLanding(step, done.Answered), p.CheckFilled(&expanded, done.Filled))
}

// skip passes over a step that has nothing to do, and over the calls that it would have caused.
func (p *playing) skip(l *find.Locator, why string) {
	before := p.Expected.Assertions
	p.Excuse(l.Step.ID)
	for _, a := range before {
		if a.Write && p.Expected.AssertionIndex(a.ID) < 0 && !l.Step.Optional {
			l.Shown.Untested = append(l.Shown.Untested, a.ID+" "+a.Operation.String())
		}
	}
	l.Shown.Status, l.Shown.Notes = report.Skipped, append(l.Shown.Notes, why)
}

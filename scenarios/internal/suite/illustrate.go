package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/session"
)

// maxLines bounds the calls, and the errors, that a report shows of one step.
const maxLines = 12

// PicturesOf gives each step of a flow its picture. One that acted on no element has the next, which shows what it left.
func PicturesOf(s *session.Session, flow *model.Flow, vault *secret.Vault) report.Pictures {
	pictures := report.Pictures{}
	taken := s.Pictures(0, vault.Holds)
	for i, step := range flow.Steps {
		var earlier int64 // a setup's steps have the same ids
		if i > 0 {
			earlier = flow.Steps[i-1].Seq
		}
		at := slices.IndexFunc(taken, func(p session.Picture) bool { return p.Step == step.ID && p.Seq > earlier })
		isOwn := at >= 0 && (i > 0 || at == len(taken)-1 || taken[at+1].Seq > step.Seq)
		if !isOwn {
			at = slices.IndexFunc(taken, func(p session.Picture) bool { return p.Seq > step.Seq })
		}
		isNext := at >= 0 && !slices.ContainsFunc(flow.Steps[i+1:], func(later model.Step) bool {
			return later.Seq < taken[at].Seq && later.Deed != model.Watches
		})
		if isOwn || (isNext && (step.Deed == model.Loads || step.Deed == model.Watches)) {
			picture := &report.Picture{JPEG: taken[at].JPEG, Size: taken[at].Size}
			pictures[step.ID] = picture
			if isOwn {
				picture.Mark = taken[at].Mark
			}
		}
	}
	return pictures
}

// illustrate gives the steps of the scenario in which a run ended their pictures, calls, checks and errors.
func (r *Runner) illustrate(ctx context.Context, j *Job, result *report.Result) {
	if len(result.Steps) == 0 {
		return
	}
	if result.Verdict.Green() {
		j.Session.Photograph(ctx, "", session.Node{})
	}
	setup, flow := result.Steps[len(result.Steps)-1].Setup, j.Run.Flow()
	today := PicturesOf(j.Session, flow, j.Run.Vault)
	var before report.Pictures
	if result.Verdict != report.Pass {
		before = report.LoadPictures(r.Store, cmp.Or(setup, j.name))
	} else if r.Pictures {
		_ = today.Save(r.Store, j.name) // otherwise the earlier ones stay
	}
	result.Details = map[string]*report.Detail{}
	for _, step := range result.Steps {
		if step.Setup != setup {
			continue
		}
		detail := &report.Detail{Picture: today[step.ID]}
		isBlamed := result.Failure != nil && result.Failure.Step == step.Name()
		if step.Status == report.Failed || step.Status == report.HealedStep || isBlamed {
			detail.Before = before[step.ID]
		}
		result.Details[step.Name()] = detail
	}
	j.addHappenings(flow, func(id string) *report.Detail { return result.Details[report.Step{Setup: setup, ID: id}.Name()] })
	for _, a := range j.Run.Main().Assertions {
		if detail := result.Details[a.Deadline]; detail != nil {
			detail.Checks = addLine(detail.Checks, j.Run.Vault.Redact(a.ID+" "+a.Description))
		}
	}
}

// addHappenings gives each step the calls and the console's errors that came between its start and the next step's.
func (j *Job) addHappenings(flow *model.Flow, detailOf func(id string) *report.Detail) {
	during := func(seq int64) *report.Detail {
		after, _ := slices.BinarySearchFunc(flow.Steps, seq, func(s model.Step, seq int64) int { return cmp.Compare(s.Seq, seq) })
		if after == 0 {
			return nil
		}
		return detailOf(flow.Steps[after-1].ID)
	}
	redact := j.Run.Vault.Redact
	for _, e := range flow.Exchanges {
		if detail := during(e.Seq); detail != nil && len(detail.Calls) <= maxLines {
			address := e.URL
			if origin, rest := model.SplitURL(flow.Origins, address); len(flow.Origins) > 0 && origin == flow.Origins[0].Name {
				address = cmp.Or(rest, "/")
			}
			detail.Calls = addLine(detail.Calls, redact(report.Asked(e, fmt.Sprintf("%.200s", redact(address)))+" "+report.Answer(e)))
		}
	}
	messages, _ := j.Session.Console()
	for _, message := range messages {
		if detail := during(message.Seq); detail != nil && message.IsError() {
			detail.Errors = addLine(detail.Errors, redact(message.Text))
		}
	}
}

func addLine(lines []string, line string) []string {
	switch {
	case len(lines) < maxLines:
		return append(lines, line)
	case len(lines) == maxLines:
		return append(lines, "and more")
	}
	return lines
}

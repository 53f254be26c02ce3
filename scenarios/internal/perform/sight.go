package perform

import (
	"context"
	"slices"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/sight"
	"edgepilot/session"
)

// Glance is what is known of the page without asking it: its failed assets, and the downloads.
func (p *Performer) Glance(id string) *sight.Look {
	flow := p.Flow()
	look := &sight.Look{Step: id, Assets: p.Session.FailedAssets(), Files: p.downloads(flow.Steps)}
	look.Steps = flow.Steps
	here, _ := model.SplitURL(nil, p.Session.Current().URL())
	look.Origins = []string{here}
	if len(flow.Origins) > 0 {
		app, _ := model.SplitURL(nil, flow.Origins[0].URL)
		look.Origins = append(look.Origins, app)
	}
	for i := range look.Assets {
		look.Assets[i].URL = p.Vault.Redact(look.Assets[i].URL)
	}
	return look
}

// Look reads the page at an expanded step, whose element may be none. With own, it also reads the flow's own record.
func (p *Performer) Look(ctx context.Context, step *format.Step, node session.Node, own bool) *sight.Look {
	var gaze session.Gaze
	switch c := step.Check; {
	case c == nil && step.Action != format.Scroll && step.Action != format.Upload:
		gaze.Node = node
	case c != nil && (c.Kind == "text" || c.Kind == "visible") && !negated(step):
		gaze.Node, gaze.Expects = node, true
		if c.Kind == "text" && c.Match != "regexp" {
			gaze.Text = step.Text()
		}
	}
	if flow := p.Flow(); own && slices.ContainsFunc(flow.Exchanges, oracle.MayWrite) {
		made := p.Ledger.Made(flow)
		gaze.Marks, gaze.Unique = sight.Marks(slices.DeleteFunc(slices.Clone(flow.Steps), func(s model.Step) bool {
			return !slices.ContainsFunc(made, func(m oracle.Made) bool { return m.Typed == s.ID })
		}), flow.Unique)
	}
	sights := p.Session.Sights(ctx, gaze)
	for _, s := range sights {
		for i := range s.Junk {
			s.Junk[i].Text = p.Vault.Redact(s.Junk[i].Text)
		}
		for i := range s.Images {
			s.Images[i].URL = p.Vault.Redact(s.Images[i].URL)
		}
		for i := range s.Lines {
			s.Lines[i].Text = p.Vault.Redact(s.Lines[i].Text)
		}
	}
	look := p.Glance(step.ID)
	look.Sights = sights
	return look
}

// downloads are the files of the actions that began just one: several come in any order.
func (p *Performer) downloads(steps []model.Step) (files []sight.File) {
	began, count := map[string]string{}, map[string]int{}
	for _, e := range p.Session.Events(p.started) {
		if e.Kind == session.Downloading {
			for _, step := range steps {
				if step.Seq < e.Seq && step.Deed != model.Watches {
					began[e.File] = step.ID
				}
			}
			count[began[e.File]]++
		}
		if _, read := p.files[e.File]; e.Kind == session.Downloaded && !read {
			if content, ok := p.Session.ReadDownload(e, sight.MaxFile); ok {
				p.files[e.File] = sight.ReadFile(began[e.File], content)
			}
		}
		if file, read := p.files[e.File]; e.Kind == session.Downloaded && read {
			files = append(files, file)
		}
	}
	return slices.DeleteFunc(files, func(f sight.File) bool { return count[f.Step] != 1 })
}

package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/audit"
	"edgepilot/scenarios/internal/record"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
)

// Action is a step to be done, with its elements pointed at by a ref or a selector.
type Action = record.Action

// Effects is what actions did.
type Effects struct {
	// Steps are those recorded, each as its id and description.
	Steps []string
	// Notes tell of calls, dialogs, tabs, downloads, page errors and warnings.
	Notes []string
	// Page is the page now. It is nil where that cannot be read, or was not asked for.
	Page *Page
	// Before is its snapshot as it was last given out, or nil if this is another document.
	Before []Line
	// Left is that of the document that it has replaced, if any.
	Left []Line
	// Moved is set if its address has changed since.
	Moved bool
}

// Page is a snapshot of the current tab.
type Page struct {
	URL, Title string
	Lines      []Line
}

// Line is one of a snapshot. Only its Text may be shown: that has no secret.
type Line struct {
	session.Line
	Text string
}

// WithoutRef is the line as it is shown without its ref.
func (l Line) WithoutRef() Line {
	l.Text, l.Ref = strings.Replace(l.Text, " [ref="+l.Ref+"]", "", 1), ""
	return l
}

// Act performs actions and records them, up to the first that fails. Effects is valid in either case.
func (w *Workbench) Act(ctx context.Context, actions ...Action) (Effects, error) {
	for _, action := range actions {
		if err := action.Validate(); err != nil {
			return Effects{}, err
		}
	}
	unlock, lost, err := w.lockLive(ctx)
	if err != nil {
		return Effects{}, err
	}
	defer unlock()
	var effects Effects
	if lost != "" {
		effects.Notes = []string{lost}
	}
	tab := w.live.Current()
	if w.recorder.Len() == 0 {
		effects.Notes = append(effects.Notes, w.live.Caveats...)
	}
	for i, action := range actions {
		// Within one form, only the last field waits for the page to rest.
		err = w.record(ctx, &effects, action, i == len(actions)-1 || action.Step.Action != format.Fill)
		if err != nil {
			break
		}
	}
	events := w.live.Events(w.reported)
	effects.Notes = append(effects.Notes, w.happenings(events)...)
	if slices.ContainsFunc(events, func(e session.Event) bool { return e.Tab == tab && e.Loaded }) || tab != w.live.Current() {
		effects.Left, w.page = w.page, nil
	}
	if len(effects.Steps) > 0 && err == nil && slices.ContainsFunc(actions, showsPage) {
		effects.Before = w.page
		effects.Moved = slices.ContainsFunc(events, func(e session.Event) bool { return e.Tab == tab && e.Kind == session.Navigated })
		effects.Page, _ = w.snapshot(ctx, session.Node{}) // a dialog or a closed tab is in the notes
	}
	return effects, err
}

func showsPage(a Action) bool {
	return a.Step.Action != format.Expect && a.Step.Action != format.Request
}

func (w *Workbench) record(ctx context.Context, effects *Effects, action record.Action, settle bool) error {
	if w.human != nil {
		return errPersonRecording
	}
	w.vault.Reloaded() // a secret may have been corrected
	result, err := w.recorder.Act(ctx, action, settle)
	if result.Step != "" {
		effects.Steps = append(effects.Steps, result.Step)
	}
	effects.Notes = append(effects.Notes, result.Notes...)
	if w.setupSaid != "" {
		effects.Notes, w.setupSaid = append(effects.Notes, w.setupSaid), ""
	}
	if e := result.Answered; e != nil {
		const most = 600
		call := report.CallOf(e, most, w.vault.Redact)
		effects.Notes = append(effects.Notes, fmt.Sprintf("answered %s: %q", call.Response, call.ResponseBody))
	}
	if errors.Is(err, session.ErrCrashed) {
		err = fmt.Errorf("%w: navigate to go on", err)
	}
	if err != nil && result.Step == "" && len(effects.Steps) > 0 {
		return fmt.Errorf("%w\nThis one was not recorded; those before it were", err)
	} else if err != nil && result.Step == "" {
		return fmt.Errorf("%w\nThis was not recorded; the draft is as it was", err)
	} else if err != nil {
		return fmt.Errorf("%w\nIts input reached the page, so it is recorded: do not repeat it", err)
	}
	if settle && action.Step.Action != format.Fill {
		w.noteControls(ctx, w.seen)
	}
	return nil
}

func (w *Workbench) noteControls(ctx context.Context, seen audit.Seen) {
	seen.Note(ctx, w.live, oracle.PlaceOf(w.recorder.Flow(), w.live.Current().URL()).Path, w.vault.Redact)
}

// maxCallsTold bounds the calls in an action's reply. The network tool has them all.
const maxCallsTold = 6

// happenings tells of what has happened since the last reply.
func (w *Workbench) happenings(events []session.Event) []string {
	var calls, notes []string
	precached := w.live.WorkersOwn()
	for _, e := range w.live.Exchanges() {
		isWrite := e.Method != "GET"
		if e.Seq > w.reported && e.Timer != model.Interval && !e.Direct && isWorthTelling(e) && !precached[e.ID] {
			if line := w.callLine(e, 60); isWrite {
				isRead := func(c string) bool { return strings.HasPrefix(c, "GET") }
				calls = slices.Insert(calls, len(slices.DeleteFunc(slices.Clone(calls), isRead)), line)
			} else if !slices.Contains(calls, line) {
				calls = append(calls, line)
			}
		}
	}
	if extra := len(calls) - maxCallsTold; extra > 0 {
		calls = append(calls[:maxCallsTold], fmt.Sprintf("%d more", extra))
	}
	if len(calls) > 0 {
		notes = append(notes, "calls: "+strings.Join(calls, "; "))
	}
	w.reported = session.Mark()
	tabs := w.live.Tabs()
	for _, e := range events {
		note := ""
		switch e.Kind {
		case session.TabOpened:
			if at := slices.Index(tabs, e.Tab); at >= 0 && e.Tab != w.live.Current() {
				note = fmt.Sprintf("a new tab opened, index %d: %s. To act in it, use tabs select", at, e.Tab.URL())
			}
		case session.TabClosed:
			note = fmt.Sprintf("a tab closed; the current one is index %d", slices.Index(tabs, w.live.Current()))
		case session.Downloading:
			note = fmt.Sprintf("download: %q", e.Text)
		case session.PageError:
			note = fmt.Sprintf("page error: %q", e.Text)
		case session.Refused:
			note = fmt.Sprintf("blocked, as outside --allowed-origins: %.200q", e.URL)
		case session.PermissionAsked:
			note = permissionNote(e.Text)
		case session.ChooserOpen:
			if e.Tab.AsksForFile() {
				note = "a file chooser was asked for: upload answers one"
			}
		case session.FieldInvalid:
			note = "the form was not sent: " + e.Text
		default:
		}
		if note != "" && !slices.Contains(notes, note) && len(notes) < 8 {
			notes = append(notes, note)
		}
	}
	if dialog := w.live.Dialog(); dialog != nil {
		notes = append(notes, dialog.Error())
	}
	return notes
}

func isWorthTelling(e *model.Exchange) bool {
	if e.Kind == model.Document {
		return e.Method != "GET" || e.Status >= 400
	}
	return e.Kind == model.Fetch || (e.Kind == model.Message && oracle.MayWrite(e))
}

func (w *Workbench) callLine(e *model.Exchange, most int) string {
	address := e.URL
	if origin, rest := model.SplitURL(w.recorder.Scope.Origins, address); origin == "app" {
		address = rest
	}
	address = w.vault.Redact(format.Legible(w.vault.Redact(address)))
	if len(address) > most {
		address = strings.ToValidUTF8(address[:most], "") + "…"
	}
	return w.vault.Redact(report.Asked(e, cmp.Or(address, "/"))) + " " + report.Answer(e)
}

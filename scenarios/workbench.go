// Package scenarios is the workbench: the live session, the draft, and the lock over them. Recording,
// verifying, replaying and repairing meet here.
package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"edgepilot/oracle"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/audit"
	"edgepilot/scenarios/internal/database"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/record"
	"edgepilot/scenarios/internal/report"
	"edgepilot/scenarios/internal/secret"
	"edgepilot/scenarios/internal/suite"
	"edgepilot/session"
)

// Config is what the command line sets.
type Config struct {
	Dir          string
	SecretsFile  string
	StorageState string
	// Browser says which browser to use. Its Headless is ignored for that below.
	Browser session.Options
	// Headless, if set, holds for all browsers. Otherwise the agent's is headed where there is a display, and replays' is not.
	Headless      *bool
	Timeout       time.Duration
	Width, Height int
	Suite         Suite
	// NoReadBack keeps saving and replay from asking the app's reads again.
	NoReadBack bool
	Databases  Databases
	// Headers go with every request to the app's own origin.
	Headers map[string]string
	App     App
}

// Databases are those of the app under test.
type Databases = database.Set

// ParseDatabases reads their addresses. Its error quotes none.
func ParseDatabases(addresses []string) (Databases, error) { return database.Parse(addresses) }

// Suite is what only CI needs.
type Suite struct {
	// Names, if any, are the scenarios that a replay without a name runs.
	Names   []string
	Workers int
	// Shard (from 1) of Shards is the share of them to run.
	Shard, Shards int
	JUnit         string
	// Pictures has every step of a run photographed, and not only those from its first doubt on.
	Pictures bool
	// Annotations, if set, gets GitHub Actions' commands for the steps that failed or healed.
	Annotations io.Writer
}

// Workbench serves one client. Its methods may be called concurrently.
type Workbench struct {
	config Config
	store  format.Store
	vault  *secret.Vault

	browsers *suite.Browsers
	// shown has, by a scenario's name, the folder of its last run that this client was told of.
	shown sync.Map
	// suite has the results of the last suite that it was told of.
	suite atomic.Pointer[[]*report.Result]

	// turn is the lock over the rest. It is a channel, so that a cancelled call stops waiting for it.
	turn      chan struct{}
	live      *session.Session
	recorder  *record.Recorder
	seen      audit.Seen
	page      []Line // the snapshot as the agent last had it
	reported  int64  // the Mark up to which events have been told
	kept      *keptRun
	human     *following
	setupSaid string // the verdict of a user's setup, until it is told
	resetDue  bool   // the draft's first page has to wait for a reset
}

// New makes a workbench. Chrome starts at the first call that needs it.
func New(config Config) *Workbench {
	config.Dir, config.Timeout = cmp.Or(config.Dir, ".edgepilot"), cmp.Or(config.Timeout, 5*time.Second)
	config.Width, config.Height = cmp.Or(config.Width, 1280), cmp.Or(config.Height, 720)
	w := &Workbench{config: config, store: format.Store{Dir: config.Dir}, turn: make(chan struct{}, 1)}
	w.browsers = &suite.Browsers{Options: config.Browser, StorageState: config.StorageState}
	w.vault = secret.Open(w.store, config.SecretsFile)
	hideHeaders(w.vault, config.Headers)
	w.startDraft("", nil)
	return w
}

// Close ends the browsers. A draft that was not saved stays on disk, to be rescued.
func (w *Workbench) Close() {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	if w.human != nil {
		w.endFollowing(context.Background())
	}
	w.leaveDraft()
	w.browsers.Close()
}

// Redact masks the secrets and credentials of the live session in a text.
func (w *Workbench) Redact(text string) string { return w.vault.Redact(text) }

// lock takes the turn. The result gives it back.
func (w *Workbench) lock(ctx context.Context) (func(), error) {
	select {
	case w.turn <- struct{}{}:
		if ctx.Err() == nil {
			if w.live != nil {
				w.live.Wake()
			}
			return w.unlock, nil
		}
		<-w.turn
	case <-ctx.Done():
	}
	return nil, errors.New("the call was cancelled before it began")
}

func (w *Workbench) unlock() {
	if w.live != nil && w.human == nil && w.live.Dialog() == nil {
		w.live.Rest()
	}
	<-w.turn
}

func (w *Workbench) agentHeadless() bool {
	if w.config.Headless != nil {
		return *w.config.Headless
	}
	return !session.HasDisplay()
}

// startDraft begins an empty draft, with the variables that its setup has set.
func (w *Workbench) startDraft(setup string, scope *format.Scope) {
	scope = cmp.Or(scope, &format.Scope{})
	scope.Secret = w.vault.Value
	p := &perform.Performer{Scope: scope, Vault: w.vault, Ledger: &oracle.Ledger{}, Timeout: w.config.Timeout, Upload: w.uploadPath}
	p.BeforeLoad, p.Databases, p.PlaySetup = w.readyForPage, w.config.Databases, w.playUsersSetup
	w.recorder, w.seen = record.New(p, w.store.NewJournal(), setup), audit.Seen{}
	w.recorder.NoReadBack = w.config.NoReadBack
}

// leaveDraft gives the draft up, and returns the name under which it can be rescued, if it is worth that.
func (w *Workbench) leaveDraft() string {
	r := w.recorder
	if !r.Unsaved() {
		r.Journal.Discard()
		return ""
	}
	_ = r.WriteJournal() // with the outcome of its last step, if that can still be written
	if !r.Journal.Leave() {
		return ""
	}
	return r.Journal.Name
}

// adopt makes a session the live one, in place of the last.
func (w *Workbench) adopt(s *session.Session) {
	old := w.live
	s.KeepPictures(w.config.Suite.Pictures)
	w.recorder.Use(s)
	w.live, w.kept, w.page, w.reported = s, nil, nil, session.Mark()
	if old != nil {
		old.Close()
	}
}

// openLive opens a session for the agent, in which no ref of the last one is valid.
func (w *Workbench) openLive(ctx context.Context, environment format.Browser) (*session.Session, error) {
	s, err := w.browsers.NewSession(ctx, w.agentHeadless(), environment, w.vault)
	if err == nil && w.live != nil {
		s.ContinueRefs(w.live)
	}
	return s, err
}

// lockLive takes the turn and makes sure of a live session. It says so if the last one was lost.
func (w *Workbench) lockLive(ctx context.Context) (unlock func(), lost string, err error) {
	unlock, err = w.lock(ctx)
	if err != nil {
		return nil, "", err
	}
	lost, err = w.ensureLive(ctx)
	if err != nil {
		unlock()
	}
	return unlock, lost, err
}

func (w *Workbench) ensureLive(ctx context.Context) (lost string, err error) {
	if w.live != nil && w.live.Alive() && len(w.live.Tabs()) > 0 {
		return "", nil
	}
	environment := format.Browser{Width: w.config.Width, Height: w.config.Height}
	if w.live != nil {
		environment = format.Browser(w.live.Environment)
		lost = "The browser had gone, so a new one was started on a blank page, without its cookies and routes. The draft is kept."
	}
	s, err := w.openLive(ctx, environment)
	if err != nil {
		return lost, err
	}
	if err := w.pretend(ctx, s, w.recorder.Environment(), w.draftApp(), w.vault); err != nil {
		s.Close()
		return lost, err
	}
	w.adopt(s)
	return lost, nil
}

// uploadPath keeps uploads inside the working directory, and away from dot files and what edge-pilot itself stores.
func (w *Workbench) uploadPath(path string) (string, error) {
	real, err := w.projectPath(path)
	if err != nil {
		return "", fmt.Errorf("upload: %w", err)
	}
	// Both names count, as either may be a link to the other.
	root, _ := format.Confine(".", ".") // it has just been resolved
	inner, _ := filepath.Rel(root, real)
	if isHidden(inner) || isHidden(filepath.Base(path)) {
		return "", fmt.Errorf("upload: %s is a dot file or in a dot folder, where credentials are kept. "+
			"If it is meant for the test, give it another name or place", path)
	}
	info, err := os.Stat(real)
	if err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("upload: there is no file %s in the working directory", path)
	}
	for _, own := range []string{w.config.SecretsFile, w.config.StorageState} {
		if ownInfo, err := os.Stat(own); err == nil && os.SameFile(info, ownInfo) {
			return "", fmt.Errorf("upload: %s holds secrets", path)
		}
	}
	return real, nil
}

func isHidden(path string) bool { return strings.Contains("/"+filepath.ToSlash(path), "/.") }

// projectPath returns the real path of something in the working directory that is not under --dir.
func (w *Workbench) projectPath(path string) (string, error) {
	real, err := format.Confine(".", path)
	if err != nil {
		return "", fmt.Errorf("%s is outside the working directory", path)
	}
	if _, err := format.Confine(w.config.Dir, real); err == nil {
		return "", fmt.Errorf("%s is under %s, which is edge-pilot's own folder", path, w.config.Dir)
	}
	return real, nil
}

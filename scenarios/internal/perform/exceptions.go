package perform

import (
	"regexp"
	"slices"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/session"
)

// Thrown is an uncaught exception or rejection of the app's own scripts.
type Thrown struct {
	Text string
	// Kind is its text without what differs between runs.
	Kind string
}

var (
	varying = regexp.MustCompile(`https?://\S+|[\w-]*\d[\w-]*`)
	// interrupted is what the browser throws by itself when a page is left or resized, which depends on timing.
	interrupted = regexp.MustCompile(`^AbortError|^TypeError: Failed to fetch$|ResizeObserver loop` +
		`|^AxiosError: (?:Network Error|Request aborted)$`)
)

// Exceptions lists those thrown since the scenario began, one of each kind.
func (p *Performer) Exceptions() (thrown []Thrown) {
	messages, _ := p.Session.Console()
	for _, m := range messages {
		if !m.Uncaught || m.Seq < p.started || p.isDisregarded(m.Seq) || interrupted.MatchString(m.Text) || !p.isOwnScript(m) {
			continue
		}
		text := p.Vault.Redact(m.Text)
		kind := varying.ReplaceAllString(text, "#")
		if !slices.ContainsFunc(thrown, func(known Thrown) bool { return known.Kind == kind }) {
			thrown = append(thrown, Thrown{text, kind})
		}
	}
	return thrown
}

func (p *Performer) isOwnScript(m session.Message) bool {
	if !strings.HasPrefix(m.Source, "http") {
		return !strings.HasPrefix(m.Source, "chrome-extension:") // an inline handler, or a bundler's own scheme
	}
	host, _ := model.SplitURL(nil, m.Source)
	return slices.ContainsFunc(p.Scope.Origins, func(o model.Origin) bool {
		own, _ := model.SplitURL(nil, o.URL)
		return own == host
	})
}

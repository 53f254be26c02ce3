package oracle

import (
	"strings"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// NamesIn are the operations that an exchange carries, where its address does not tell them.
func NamesIn(e *model.Exchange) (names []string) {
	small := *e
	if e.Kind != model.Message && len(e.Response) > 1024 {
		small.Response = nil
	}
	if len(e.Request) <= call.MaxBrief {
		for _, c := range call.Of(&small, nil) {
			if c.Name != "" {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// Result is what an exchange was answered with, without its wrapping: a server action's result, or the alerts of
// a page. It is nothing where the body speaks for itself.
func Result(e *model.Exchange) string {
	tree, format := codec.Decode(call.Answered(e))
	switch {
	case format == codec.HTML && len(tree.Get(codec.PageAlerts).Array()) > 0:
		return "a page with the alerts " + tree.Get(codec.PageAlerts).Raw
	case format == codec.Binary:
		return tree.Raw
	case format == codec.HTML || format == codec.Text || !codec.IsPage(e.ResponseType):
		return ""
	case tree.Exists():
		return tree.Raw
	}
	return "(a page for React to draw, with no result)"
}

// Credentials returns the tokens that an exchange carries in its address and bodies, to be kept out of all output.
func Credentials(exchange *model.Exchange) (found []string) {
	const maxScanned = 256 << 10
	small := *exchange
	if len(small.Response) > maxScanned || small.Kind == model.Document || strings.Contains(small.ResponseType, "html") {
		small.Response = nil
	}
	if len(small.Request) > maxScanned {
		small.Request = nil
	}
	note := func(l value.Leaf) {
		if isCredential(l.Key, l.Value.Str) {
			found = append(found, l.Value.Str)
		}
	}
	for _, c := range call.Of(&small, nil) {
		c.WalkSent(note)
		value.Walk(readable(c), value.MaxItems, note)
	}
	if small.Kind == model.Message { // a protocol's own messages are no calls, and that is where a socket signs in
		for _, text := range []string{small.RequestText(), small.ResponseText()} {
			value.Walk(value.Parse(strings.TrimSuffix(text[max(strings.IndexAny(text, "{["), 0):], "\x1e")), value.MaxItems, note)
		}
	}
	return found
}

func isCredential(key, text string) bool {
	if len(text) < 8 || strings.Contains(text, " ") {
		return false
	}
	isAddress := strings.Contains(text, "://")
	isPlain := isAddress || value.IsWords(text) || value.IsDate(text) || strings.HasPrefix(text, "/")
	longToken := len(text) >= 16 && strings.Contains(strings.ToLower(key), "token") && !isAddress
	return strings.HasPrefix(text, "eyJ") || longToken || (value.SecretKey.MatchString(key) && !isPlain)
}

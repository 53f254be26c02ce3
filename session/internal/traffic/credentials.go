package traffic

import (
	"strings"

	"edgepilot/oracle"
)

// NoteCredentials tells the owner of the values in headers that must never be shown.
func (l *Log) NoteCredentials(headers map[string]any) {
	for name, raw := range headers {
		value, _ := raw.(string)
		name = strings.ToLower(name)
		namesOne := oracle.IsCredentialName(name) || strings.HasSuffix(name, "api-key")
		switch {
		case name == "cookie":
			for pair := range strings.SplitSeq(value, ";") {
				l.noteCookie(pair)
			}
		case name == "set-cookie":
			for line := range strings.Lines(value) {
				pair, _, _ := strings.Cut(line, ";")
				l.noteCookie(pair)
			}
		case namesOne && !strings.HasPrefix(name, "access-control") && name != "www-authenticate":
			if token := value[strings.LastIndex(value, " ")+1:]; len(token) >= 8 {
				l.OnCredential(token)
			}
		}
	}
}

// noteCookie passes over a preference such as lang=en-US: it is no secret, and hiding it would garble the page's text.
func (l *Log) noteCookie(pair string) {
	name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
	value = strings.Trim(value, `"`)
	named := len(value) >= 6 && oracle.IsCredentialName(name)
	looksRandom := len(value) >= 10 && strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, ".@")
	if len(value) >= 16 || named || looksRandom {
		l.OnCredential(value)
	}
}

// Authorization returns the header that was last sent to an address's origin.
func (l *Log) Authorization(address string) string {
	origin, _ := oracle.SplitURL(nil, address)
	defer l.lock()()
	return l.authorization[origin]
}

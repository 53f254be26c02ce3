package traffic

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
)

// NoteCredentials tells the owner of the values in headers that must never be shown.
func (l *Log) NoteCredentials(headers map[string]any) {
	for name, raw := range headers {
		value, _ := raw.(string)
		name = strings.ToLower(name)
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
		case isCredentialHeader(name):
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

func (l *Log) tellCredentials(e model.Exchange) {
	for _, credential := range oracle.Credentials(&e) {
		l.OnCredential(credential)
	}
}

// usualHeaders come with nearly every call, which is too often to test their names.
var usualHeaders = strings.Fields(`accept accept-encoding accept-language cache-control connection content-length content-type date host
	origin referer sec-ch-ua sec-ch-ua-mobile sec-ch-ua-platform sec-fetch-dest sec-fetch-mode sec-fetch-site user-agent`)

func isCredentialHeader(name string) bool {
	if slices.Contains(usualHeaders, name) {
		return false
	}
	namesOne := oracle.IsCredentialName(name) || strings.HasSuffix(name, "api-key") || name == "authorization"
	return namesOne && !strings.HasPrefix(name, "access-control") && name != "www-authenticate"
}

// credentialHeaders returns those that go out of date, such as tokens, by their names in lower case.
func credentialHeaders(headers map[string]any) map[string]string {
	found := map[string]string{}
	for name, value := range headers {
		name = strings.ToLower(name)
		guardsForgery := strings.Contains(name, "srf") || strings.HasSuffix(name, "nonce")
		if text, ok := value.(string); ok && (isCredentialHeader(name) || guardsForgery) {
			found[name] = text
		}
	}
	return found
}

type originHeader struct{ origin, name string }

// Authorization returns the header that was last sent to an address's origin.
func (l *Log) Authorization(address string) string {
	origin, _ := model.SplitURL(nil, address)
	defer l.lock()()
	return l.lastSent[originHeader{origin, "authorization"}]
}

// browsersHeader matches the headers that a page does not set itself.
var browsersHeader = regexp.MustCompile(`^(user-agent|referer|origin|cookie|upgrade-insecure-requests|sec-.*|if-.*)$`)

// Again returns a call's request, and the headers that its page set, with the credentials that were last sent there.
func (l *Log) Again(id int) (sent *model.Exchange, headers map[string]string) {
	unlock := l.lock()
	var original map[string]any
	if at := slices.IndexFunc(l.all, func(r *request) bool { return r.ID == id }); at >= 0 {
		sent, original = l.all[at].publish(), l.all[at].headers
	}
	unlock()
	if sent == nil {
		return nil, nil
	}
	origin, _ := model.SplitURL(nil, sent.URL)
	headers = map[string]string{}
	defer l.lock()()
	for name, value := range original {
		name = strings.ToLower(name)
		if text, ok := value.(string); ok && !browsersHeader.MatchString(name) {
			headers[name] = cmp.Or(l.lastSent[originHeader{origin, name}], text)
		}
	}
	return sent, headers
}

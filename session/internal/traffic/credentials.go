package traffic

import (
	"cmp"
	"maps"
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

type userOrigin struct{ user, origin string }

// manners is how a user's pages call an origin.
type manners struct {
	credentials  map[string]string // the latest of each header
	takesCookies bool              // also from another origin
}

func (l *Log) manners(user, address string) *manners {
	key := userOrigin{user, originOf(address)}
	if l.called[key] == nil {
		l.called[key] = &manners{credentials: map[string]string{}}
	}
	return l.called[key]
}

// Manners returns the credentials that a user's pages last sent to an address's origin, and whether they have called it at all.
func (l *Log) Manners(user, address string) (credentials map[string]string, isCalled, takesCookies bool) {
	defer l.lock()()
	if known := l.called[userOrigin{user, originOf(address)}]; known != nil {
		return maps.Clone(known.credentials), true, known.takesCookies
	}
	return map[string]string{}, false, false
}

// browsersHeader matches the headers that a page does not set itself.
var browsersHeader = regexp.MustCompile(`^(user-agent|referer|origin|cookie|upgrade-insecure-requests|sec-.*|if-.*)$`)

// Again returns a call's request, and the headers that its page set, with the credentials that were last sent there.
func (l *Log) Again(id int) (sent *model.Exchange, headers map[string]string) {
	defer l.lock()()
	at := slices.IndexFunc(l.all, func(r *request) bool { return r.ID == id })
	if at < 0 {
		return nil, nil
	}
	r := l.all[at]
	headers = map[string]string{}
	for name, value := range r.headers {
		name = strings.ToLower(name)
		if text, ok := value.(string); ok && !browsersHeader.MatchString(name) {
			headers[name] = cmp.Or(l.manners(r.User, r.URL).credentials[name], text)
		}
	}
	return r.publish(), headers
}

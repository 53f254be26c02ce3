// Package secret keeps passwords and card numbers in the secrets file, and every secret out of all output.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"edgepilot/scenarios/format"
)

// Mask stands where a secret stood.
const Mask = "[redacted]"

const (
	// minEncoded is the length from which a value is hidden inside words and encodings. A shorter one
	// would be found everywhere, so it is hidden only where it stands alone.
	minEncoded = 6
	// minCut is how much of a secret is too much to show.
	minCut = 12
	// maxCredentials bounds what a page that makes a token for each call can have us remember.
	maxCredentials = 2000
)

// Vault knows the secrets and credentials of one recording or run. It is safe for concurrent use.
type Vault struct {
	store format.Store
	file  string

	mu          sync.Mutex
	named       map[string]string
	unwritten   map[string]string // kept, but not yet in the file
	credentials []string
	retired     []string // values that the file no longer has, and that a page may still show
	index       *index   // nil when out of date
	loadErr     error
}

// Open reads the secrets of the environment and of a file; with none given, of the store's secrets.env.
func Open(store format.Store, file string) *Vault {
	v := &Vault{store: store, file: file, named: map[string]string{}, unwritten: map[string]string{}}
	v.reload()
	return v
}

// Reloaded returns the vault after reading its file anew.
func (v *Vault) Reloaded() *Vault {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.reload()
	return v
}

// Hide adds a cookie or token. It is never stored.
func (v *Vault) Hide(credential string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if slices.Contains(v.credentials, credential) {
		return
	}
	v.credentials = append(v.credentials, credential)
	if len(v.credentials) > 2*maxCredentials {
		v.credentials, v.index = slices.Clone(v.credentials[maxCredentials:]), nil
	} else if v.index != nil {
		v.index.add(credential)
	}
}

// HideFound hides what a text has of secrets by their form, which they lose when a page encodes them.
func (v *Vault) HideFound(text string) {
	for _, f := range findAll(text) {
		v.Hide(text[f.start:f.end])
	}
}

func (v *Vault) candidates(text string) []form {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.index == nil {
		v.index = &index{byHead: map[string][]form{}}
		for _, value := range slices.Concat(slices.Sorted(maps.Values(v.named)), v.credentials, v.retired) {
			v.index.add(value)
		}
	}
	return v.index.candidates(text)
}

// Redact masks every secret and credential in a text, in any usual encoding, and whatever has a secret's form.
func (v *Vault) Redact(text string) string {
	mayBeEscaped := strings.ContainsAny(text, "%+")
	for _, f := range v.candidates(text) {
		switch has := strings.Contains(text, f.text); {
		case has && f.pattern == nil:
			text = strings.Join(format.SplitAt(text, f.text, len(f.text) < minEncoded), Mask)
		case has && mayBeEscaped:
			text = f.pattern().ReplaceAllLiteralString(text, Mask)
		}
		if len(f.text) > minCut && f.pattern == nil {
			text = maskCut(text, f.text)
		}
	}
	return replaceFound(text, func(rest string) string { return rest }, maskOf)
}

// Scrub is Redact for a value in traffic. One that is a bare token is likelier a record's id, as in an address, and a run must follow it.
func (v *Vault) Scrub(value string) string {
	if len(value) > maxToken || strings.Contains(value, " ") {
		return v.Redact(value)
	}
	return strings.TrimPrefix(v.Redact("/"+value), "/")
}

// maskCut masks the start of a long secret, which is all that is left of it in a text that was cut short.
func maskCut(text, secret string) string {
	before, after, found := strings.Cut(text, secret[:minCut])
	if !found {
		return text
	}
	rest := secret[minCut:]
	shared := 0
	for shared < min(len(after), len(rest)) && after[shared] == rest[shared] {
		shared++
	}
	if after[shared:] != "" && !strings.HasPrefix(after[shared:], "…") {
		return before + secret[:minCut] + maskCut(after, secret)
	}
	return before + Mask + maskCut(after[shared:], secret)
}

// Holds reports whether a text has a secret in it.
func (v *Vault) Holds(text string) bool { return v.Redact(text) != text }

func needsEscape(r rune) bool {
	return r > unicode.MaxASCII || !(unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.", r))
}

// escapableOf finds a value in an address, where each encoder escapes other characters. Its text is the longest part that none does.
func escapableOf(value string) form {
	parts := append(strings.FieldsFunc(value, needsEscape), "")
	return form{slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }), sync.OnceValue(func() *regexp.Regexp {
		var pattern strings.Builder
		for _, r := range value {
			forms := []string{regexp.QuoteMeta(string(r))}
			if needsEscape(r) {
				forms = slices.Insert(forms, 0, "(?i:%"+strings.ReplaceAll(fmt.Sprintf("% x", string(r)), " ", "%")+")")
			}
			if r == ' ' {
				forms = append(forms, `\+`)
			}
			pattern.WriteString("(?:" + strings.Join(forms, "|") + ")")
		}
		return regexp.MustCompile(pattern.String())
	})}
}

func encodings(value string) []string {
	if len(value) < 2 {
		return nil // one character hides nothing, and is in every text
	}
	asJSON, _ := json.Marshal(value) // a string always encodes
	quoted := strconv.Quote(value)
	forms := []string{
		value,
		url.QueryEscape(value),
		url.QueryEscape(url.QueryEscape(value)),
		html.EscapeString(value),
		string(asJSON[1 : len(asJSON)-1]),
		quoted[1 : len(quoted)-1],
		strings.ReplaceAll(value, "/", `\/`),
		strings.Join(strings.Fields(value), " "),
	}
	if plain, err := url.PathUnescape(value); err == nil && len(plain) >= minEncoded {
		forms = append(forms, plain)
	}
	if IsCardNumber(value) {
		digits := cardPunctuation.Replace(value)
		var groups []string
		for group := range slices.Chunk([]byte(digits), 4) {
			groups = append(groups, string(group))
		}
		forms = append(forms, digits, strings.Join(groups, " "), strings.Join(groups, "-"))
	}
	if len(value) >= minEncoded {
		forms = append(forms, hex.EncodeToString([]byte(value)))
		// Inside a longer Base64 text a value may start at any of three offsets. Its first and last
		// characters there depend on its neighbours.
		for offset, skipped := range []int{0, 2, 3} {
			for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
				whole := encoding.EncodeToString([]byte(strings.Repeat(" ", offset) + value))
				forms = append(forms, whole[skipped:(offset+len(value))*8/6])
			}
		}
	}
	return slices.DeleteFunc(forms, func(form string) bool { return strings.TrimSpace(form) == "" })
}

var cardPunctuation = strings.NewReplacer(" ", "", "-", "")

// IsCardNumber reports whether a value is 13 to 19 digits that pass the Luhn check.
func IsCardNumber(value string) bool {
	digits := cardPunctuation.Replace(value)
	if len(digits) < 13 || len(digits) > 19 || strings.Trim(digits, "0123456789") != "" {
		return false
	}
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2%10 + digit/5
		}
		sum += digit
	}
	return sum%10 == 0
}

// wordKind names a plain word that is also a password, as "admin" may be. Elsewhere it is hidden under
// a name of its own, so that a new password does not end up in an address or a user name.
const wordKind = "WORD"

// Bind replaces the secrets in a text of a scenario by references to them. A credential in it becomes a secret, and so does
// what has a secret's form.
func (v *Vault) Bind(text string) string {
	v.keepByForm(text) // which names them after their kind. They are replaced last, as one may be part of a longer secret
	v.mu.Lock()
	credentials := slices.Clone(v.credentials)
	v.mu.Unlock()
	for _, credential := range credentials {
		if strings.Contains(text, credential) {
			v.Keep("TOKEN", credential)
		}
	}
	v.mu.Lock()
	named := maps.Clone(v.named)
	v.mu.Unlock()
	longestFirst := func(a, b string) int { return cmp.Or(len(named[b])-len(named[a]), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(named), longestFirst) {
		value, whole := named[name], len(named[name]) < minEncoded
		// A short secret, such as a card's code, may be any other field's whole value by chance.
		if len(value) <= 3 || format.Bind(text, value, "", whole) == format.Bind(text, value, value, whole) {
			continue
		}
		if !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) }) {
			name = v.Keep(wordKind, value)
		}
		text = format.Bind(text, value, "{{secret."+name+"}}", whole)
	}
	return v.keepByForm(text)
}

// keepByForm replaces what has a secret's form by a reference to it. A default that has one goes too.
func (v *Vault) keepByForm(text string) string {
	pieces, err := format.Parse(text)
	has := func(piece format.Piece) bool { return findAll(*cmp.Or(piece.Default, &piece.Text)) != nil }
	if err != nil || !slices.ContainsFunc(pieces, has) {
		return text
	}
	var out strings.Builder
	for _, piece := range pieces {
		switch {
		case piece.Default != nil && !has(piece):
			out.WriteString("{{" + piece.Name + "=" + *piece.Default + "}}")
		case piece.Default != nil && !strings.Contains(piece.Name, "."):
			out.WriteString(replaceFound(*piece.Default, format.Escape, v.reference))
		case piece.Name != "":
			out.WriteString("{{" + piece.Name + "}}")
		default:
			out.WriteString(replaceFound(piece.Text, format.Escape, v.reference))
		}
	}
	return out.String()
}

func (v *Vault) reference(kind, value string) string { return "{{secret." + v.Keep(kind, value) + "}}" }

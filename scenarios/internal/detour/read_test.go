package detour

import (
	"strings"
	"testing"

	"edgepilot/fingerprint"
	"edgepilot/session"
)

func TestOnlyACoverThatCanBeReadIsClosed(t *testing.T) {
	const unread = "it cannot be read as English"
	for parts, want := range map[string]string{
		"New: dark mode|Take the tour|×":                          "",
		"We use cookies to improve your experience.|Accept|Close": "",
		"Subscribe to our newsletter|No thanks":                   "",
		"Want a tour of the café?|Start|Not now":                  "",
		"Delete this draft?|×|Cancel|Delete":                      "it asks a question",
		"We couldn’t load your services|×":                        "it states an error",
		"Sorry, there is a problem with your account|×":           "it states an error",
		"By closing this you agree to the terms|×":                "closing it would agree to something",
		"Errore: non si riesce a caricare i dati.|Not now":        unread,
		"Er is een storing, we konden het niet opslaan|×":         unread,
		"Nie udało się, to jest błąd|×":                           unread,
		"New: エラーが発生しました。|Close":                                  unread,
		"|×": unread,
	} {
		cover := session.Panel{Text: strings.ReplaceAll(parts, "|", " ")}
		for _, says := range strings.Split(parts, "|")[1:] {
			cover.Ways = append(cover.Ways, session.Way{Way: fingerprint.Way{Facts: fingerprint.Element{Role: "button", Name: says, Text: says}}})
		}
		if got := whyStays(cover); got != want {
			t.Errorf("%s: got %q, want %q", parts, got, want)
		}
	}
}

package fingerprint

import (
	"slices"
	"strings"
)

// These small word lists, English but for the commonest commands, are only ever evidence: in other languages
// the other signals and the write guard decide.

// synonyms are phrases that a rewording may swap for one another.
var synonyms = phraseSets(
	"save|update|apply|submit|confirm|ok|done|finish|complete",
	"submit|send|post",
	"buy|purchase|order|pay|checkout|check out",
	"book|reserve|schedule",
	"next|continue|proceed|forward",
	"back|previous|return",
	"cancel|close|dismiss|not now|never mind",
	"delete|remove|erase|trash|bin",
	"add|create|new",
	"edit|change|modify|rename",
	"search|find|look up|go",
	"sign in|log in|login|signin|log on",
	"sign out|log out|logout",
	"sign up|register|join|create account|get started",
	"accept|agree|allow|approve|got it|ok|yes",
	"reject|decline|deny|refuse|no",
	"cart|basket|bag",
	"settings|preferences|options",
	"view|show|open|see|details",
	"download|export",
	"zip|postcode|postal",
	"surname|last name|family name",
	"first name|given name|forename",
	"phone|telephone|mobile|tel",
	"email|e mail",
	"company|organisation|organization|business",
	"city|town",
	"address|street",
	"quantity|qty",
	"comment|message|note|notes",
)

// opposites pair meanings of which one is never a rewording of the other.
var opposites = phraseSets(
	"save|update|apply|submit|send|confirm|keep|add|create|edit|copy|duplicate|archive|restore|buy|pay|book|renew|download|view|open|"+
		"speichern|bearbeiten|enregistrer|modifier|guardar|editar",
	"delete|remove|erase|discard|destroy|trash|purge|wipe|revoke|terminate|löschen|entfernen|supprimer|eliminar|borrar",

	"save|apply|submit|send|confirm|ok|continue|next|buy|pay|place|book|renew|keep|create|"+
		"speichern|senden|bestätigen|weiter|enregistrer|envoyer|confirmer|guardar|enviar|confirmar",
	"cancel|reset|clear|back|abort|undo|skip|abbrechen|stornieren|zurück|annuler|retour|cancelar|volver",

	"accept|approve|allow|agree|yes|grant|annehmen|akzeptieren|genehmigen|accepter|approuver|aceptar|aprobar",
	"reject|decline|deny|refuse|block|no|ablehnen|refuser|rejeter|rechazar",

	"next|forward|newer", "previous|prev|back|older",
	"enable|on|start|resume|activate|play", "disable|off|stop|pause|suspend",
	"pause|snooze", "cancel|terminate|end|delete",
	"open|expand|show|reopen", "close|collapse|hide",
	"sign in|log in|login", "sign out|log out|logout|sign up|register",
	"increase|plus|more|up|upgrade|max|maximum", "decrease|minus|less|down|downgrade|min|minimum",
	"import|upload", "export|download",
	"buy|deposit", "sell|withdraw",
	"pay|charge", "refund",
	"join", "leave",
	"public|publish", "private|draft",
	"first|given", "last|family|middle",
	"billing", "shipping|delivery",
	"from|start|departure|origin|sender", "end|arrival|destination|recipient|until",
	"current|old", "new",
	"home|personal", "work|business",
	"monthly", "yearly|annual|annually",
)

var (
	destructive = opposites[1]
	commits     = slices.Concat(destructive, []string{"pay", "buy", "purchase", "publish"})
	negations   = []string{"not", "don", "never", "without"}
	// A word of scope that comes or goes makes another action: "Delete" is not "Delete all".
	scopes = []string{"all", "everyone", "everything", "permanently", "forever"}
)

func phraseSets(sets ...string) [][]string {
	split := make([][]string, len(sets))
	for i, set := range sets {
		split[i] = strings.Split(set, "|")
	}
	return split
}

func mentions(folded string, phrases []string) bool {
	padded := " " + folded + " "
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		at := strings.Index(padded, phrase)
		for at >= 0 {
			if padded[at-1] == ' ' && padded[at+len(phrase)] == ' ' {
				return true
			}
			next := strings.Index(padded[at+1:], phrase)
			if next < 0 {
				break
			}
			at += 1 + next
		}
		return false
	})
}

// short reports whether folded texts are brief enough to be commands or labels rather than prose.
func short(a, b string) bool {
	return a != "" && b != "" && a != b && len(a) <= 48 && len(b) <= 48
}

var states = strings.Split("new|open|closed|paid|unpaid|pending|draft|active|inactive|"+
	"shipped|sent|done|failed|overdue|sale|in stock|sold out", "|")

// isState reports whether a text is a record's state, which changes, rather than its name.
func isState(text string) bool { return slices.Contains(states, fold(text)) }

func synonymous(a, b string) bool {
	return short(a, b) && slices.ContainsFunc(synonyms, func(set []string) bool { return mentions(a, set) && mentions(b, set) })
}

func opposite(a, b string) bool {
	if !short(a, b) {
		return false
	}
	for pair := range slices.Chunk(opposites, 2) {
		aLeft, aRight, bLeft, bRight := mentions(a, pair[0]), mentions(a, pair[1]), mentions(b, pair[0]), mentions(b, pair[1])
		if (aLeft && !aRight && bRight) || (aRight && !aLeft && bLeft && !bRight) {
			return true
		}
	}
	if textSimilarity(a, b) > 0 && differInReach(a, b) {
		return true
	}
	return undoes(a, b) || undoes(b, a)
}

// differInReach reports whether only one of two texts is negated, or only one gives the scope of a destructive command.
func differInReach(a, b string) bool {
	return mentions(a, negations) != mentions(b, negations) || (mentions(a, scopes) != mentions(b, scopes) && mentions(a, destructive))
}

// undoes reports whether b has a word of a with a reversing prefix, as in follow and unfollow.
func undoes(a, b string) bool {
	for word := range strings.FieldsSeq(a) {
		if reversed := []string{"un" + word, "de" + word, "dis" + word}; len(word) > 2 && mentions(b, reversed) && !mentions(a, reversed) {
			return true
		}
	}
	return false
}

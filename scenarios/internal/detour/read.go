package detour

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/session"
)

// What a cover says. All that is known here is English, so a cover in any other language stays.

// english are common words that other languages do not share. A word that is missing only leaves a cover open.
var english = strings.Fields(`the and this that these with from you your our their its it they what which when where how who why about
	into out off up not now new more here there have been can could would should were get got see use uses using make take try
	learn join meet read like want need know look just only some any every first next today free save sign stay keep help please
	thanks welcome introducing better faster latest available subscribe enjoying`)

// agrees is how a text says that closing it gives consent.
var agrees = regexp.MustCompile(`(?i)\bby (?:closing|dismissing)|\b(?:closing|dismissing|by \w+ing) [^.]*\b(?:agree|accept|consent)`)

// mishap is what else makes a message too doubtful to close.
var mishap = regexp.MustCompile(`(?i)\b(?:problem|trouble|unavailable|offline|outage|sorry|oops|try again` +
	`|(?:did|was|were|has)(?: not|n[’']t))\b|\([45]\d\d\)`)

// whyStays says why a cover may not be closed, if it may not.
func whyStays(cover session.Panel) string {
	sentences := strings.FieldsFunc(cover.Text, func(r rune) bool { return r == '.' || r == '?' })
	switch {
	case cover.Used:
		return "the flow itself was in it"
	case len(cover.Alerts) > 0 || mishap.MatchString(cover.Text) || slices.ContainsFunc(sentences, oracle.TellsFailure):
		return "it states an error"
	case Asks(cover):
		return "it asks a question"
	case agrees.MatchString(cover.Text):
		return "closing it would agree to something"
	case !isEnglish(message(cover)):
		return "it cannot be read as English"
	}
	return ""
}

// Asks reports whether a cover puts a choice, which closing it would make.
func Asks(cover session.Panel) bool {
	closes := func(way session.Way) bool { return fingerprint.Closer([]fingerprint.Way{way.Way}) == 0 }
	return strings.ContainsAny(message(cover), "?？؟") && len(slices.DeleteFunc(slices.Clone(cover.Ways), closes)) > 1
}

// message is a cover's text without that of its controls, which a library may have left in English.
func message(cover session.Panel) string {
	text := cover.Text
	for _, way := range cover.Ways {
		if at := strings.LastIndex(text, way.Facts.Text); at >= 0 {
			text = text[:at] + " " + text[at+len(way.Facts.Text):]
		}
	}
	return text
}

// isEnglish goes by the words, since a page's lang is often its template's. Some three in ten of English are common ones.
func isEnglish(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	common := 0
	for _, word := range words {
		if slices.Contains(english, word) {
			common++
		} else if strings.ContainsFunc(word, func(r rune) bool { return !unicode.Is(unicode.Latin, r) }) {
			return false
		}
	}
	return common > 0 && common*8 >= len(words)
}

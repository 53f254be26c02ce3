package value

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"edgepilot/oracle/model"
)

// Hole stands for the id in a wrapped value's layout.
const Hole = "{}"

// InCents is the scale at which money often travels.
const InCents = 100

// Fits reports whether a value is what a source gave, in the source's form.
func Fits(s model.Source, given, text string) bool {
	switch s.Form {
	case model.Whole:
		return Same(given, text)
	case model.Contained:
		return Same(given, text) || Quotes(text, given) || (s.Layout == Hole && Embeds(text, given))
	case model.Part:
		return HasToken(given, text)
	case model.Wrapped:
		return strings.Replace(s.Layout, Hole, given, 1) == text || (s.Layout == "" && HasToken(text, given))
	case model.Slug:
		return Slug(text) != "" && Slug(given) == Slug(text)
	case model.Base64:
		return len(text) == base64.StdEncoding.EncodedLen(len(given)) && text == base64.StdEncoding.EncodeToString([]byte(given))
	case model.Number:
		return sameAmount(given, s.Layout, text, 1)
	case model.Cents:
		return sameAmount(given, s.Layout, text, InCents)
	case model.Date:
		if day, isDate := DateOf(text); isDate {
			return showsDate(given, day, s.Layout)
		}
		day, isDate := DateOf(given)
		return isDate && showsDate(text, day, s.Layout)
	case model.Day:
		day, isDate := DateOf(text)
		return isDate && given == strconv.Itoa(day.Day())
	}
	return false
}

// sameAmount compares two written numbers. Without a mark, the given one may have either.
func sameAmount(given, mark, text string, scale float64) bool {
	if strings.ContainsFunc(given, unicode.IsLetter) && strings.ContainsFunc(text, unicode.IsLetter) {
		return false // two names that hold the same number
	}
	return slices.ContainsFunc(decimalMarks, func(givenMark string) bool {
		amount, ok := numberOf(given, givenMark)
		return ok && (mark == "" || mark == givenMark) && slices.ContainsFunc(decimalMarks, func(mark string) bool {
			number, ok := numberOf(text, mark)
			return ok && (mark == "." || !IsNumber(text)) && math.Abs(number-amount*scale) < 1e-6
		})
	})
}

// FormOf finds the closest form in which a value is what was given.
func FormOf(given, text string) (form model.Source, found bool) {
	if given == "" || text == "" {
		return form, false
	}
	forms := []model.Source{{Form: model.Whole}, {Form: model.Base64}}
	if HasDigit(Head(given)) && HasDigit(Head(text)) {
		for _, mark := range decimalMarks {
			if strings.Trim(given, "0.,") != "" && !IsDate(given) && !IsDate(text) {
				forms = append(forms, model.Source{Form: model.Number, Layout: mark}, model.Source{Form: model.Cents, Layout: mark})
			}
		}
		if IsDate(given) || IsDate(text) {
			for _, layout := range dateLayouts() {
				forms = append(forms, model.Source{Form: model.Date, Layout: layout})
			}
		}
	}
	if len(given) >= 3 && len(text) <= len(given) && !IsNumber(text) {
		forms = append(forms, model.Source{Form: model.Slug})
	}
	if Telling(given) {
		forms = append(forms, model.Source{Form: model.Contained}, model.Source{Form: model.Part})
	}
	at := slices.IndexFunc(forms, func(s model.Source) bool { return Fits(s, given, text) })
	return forms[max(at, 0)], at >= 0
}

var jsonEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`, "\t", `\t`)

// Embeds reports whether the text of a binary body has a value, also as JSON writes it. A length or a tag may stand right beside it.
func Embeds(text, given string) bool {
	return given != "" && (strings.Contains(text, given) || strings.Contains(text, jsonEscapes.Replace(given)))
}

// IsDate reports whether a value starts with a day, as programs write it.
func IsDate(text string) bool {
	_, is := DateOf(text)
	return is
}

// Telling reports whether a value is rare enough to be known again inside a longer text.
func Telling(text string) bool { return len(text) >= 4 && !Weak(text) }

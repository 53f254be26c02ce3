package sight

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/currency"

	"edgepilot/scenarios/format"
)

const (
	maxAmounts = 200
	maxLabel   = 60
	// ownRow is the label of all that stands in the record's row: the cell before one is data, and no label.
	ownRow = "its row"

	measured, accepted = "measured", "accepted"
)

var (
	// figure is a number with its minus, a currency sign before it, and a sign or word after it.
	figure = regexp.MustCompile(`([-−]?)(\p{Sc} ?)?([-−]?)(\d(?:[.,:/'’]?\d| \d{3}\b)*)( ?(?:\p{Sc}|%|\pL+))?`)
	// price is a figure's whole part, and its mark and decimals. A date, a time or a version has another form.
	price = regexp.MustCompile(`^(\d+|\d{1,3}(?:[.,'’ ]\d{2,3})*[.,'’ ]\d{3})(?:([.,])(\d\d?))?$`)
	sign  = regexp.MustCompile(`\p{Sc}`)

	currencies = sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for all := currency.Query(); all.Next(); {
			names[all.Unit().String()], names[fmt.Sprint(currency.NarrowSymbol(all.Unit()))] = true, true
		}
		return names
	})
)

// amountsIn lists a text's numbers that have a currency, or two decimals and no other unit. So no count or id is among them.
func amountsIn(text string, comma bool) (values []string) {
	for _, m := range figure.FindAllStringSubmatch(text, -1) {
		parts, unit := price.FindStringSubmatch(m[4]), strings.TrimSpace(m[5])
		if parts == nil {
			continue
		}
		// Where the decimal mark is a comma, 10.30 is a time or a day.
		isBare := unit == "" && (parts[2] == "," || !comma)
		if m[2] != "" || sign.MatchString(unit) || (len(parts[3]) == 2 && (isBare || currencies()[unit])) {
			value := strings.Join(strings.FieldsFunc(parts[1], func(r rune) bool { return !unicode.IsDigit(r) }), "")
			if m[1]+m[3] != "" {
				value = "-" + value
			}
			values = append(values, value+"."+(parts[3] + "00")[:2])
		}
	}
	return values
}

// given is a digest of all that the run has put in, apart from what is new in each.
func (l *Look) given() string {
	var inputs []string
	for _, step := range l.Steps {
		if step.Secret {
			continue
		}
		inputs = append(inputs, step.Inputs...)
		if !step.Unique && len(step.Typed) > 0 {
			inputs = append(inputs, step.Typed[0])
		}
		if step.Instead != nil {
			inputs = append(inputs, step.Element.Words()...)
		}
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(inputs, "\x00"))))
}

// Amounts are those of the flow's own record, each under the words of its line or else of the line before.
func (l *Look) Amounts() (all []format.Amount) {
	repeated := map[string]bool{} // as in a list of others' records
	for _, sight := range l.Sights {
		words := ""
		for _, line := range sight.Lines {
			hasWord := func(word string) bool { return !currencies()[word] && strings.ContainsFunc(word, unicode.IsLetter) }
			if slices.ContainsFunc(strings.Fields(line.Text), hasWord) {
				words = line.Text
			}
			values := amountsIn(line.Text, sight.Comma)
			if len(values) == 0 {
				continue
			}
			label := ownRow
			if !line.Row {
				label = fmt.Sprintf("%.*s", maxLabel, figure.ReplaceAllString(l.general(words), "#"))
			}
			if at := slices.IndexFunc(all, func(a format.Amount) bool { return a.Label == label }); at >= 0 {
				all[at].Values, repeated[label] = append(all[at].Values, values...), !line.Row
			} else {
				all = append(all, format.Amount{Step: l.Step, Label: label, Values: values, Given: l.given()})
			}
		}
	}
	return slices.DeleteFunc(all, func(a format.Amount) bool { return repeated[a.Label] })
}

func find(all []format.Amount, like format.Amount) int {
	return slices.IndexFunc(all, func(a format.Amount) bool { return a.Step == like.Step && a.Label == like.Label })
}

// judgeAmounts finds those that another has replaced. One that is only gone, or only new, may be a change of design.
func (l *Look) judgeAmounts(recorded []format.Amount) (faults []Fault) {
	for _, now := range l.Amounts() {
		at := find(recorded, now)
		if at < 0 || recorded[at].Basis == "" || recorded[at].Given != now.Given {
			continue
		}
		gone, come := without(recorded[at].Values, now.Values), without(now.Values, recorded[at].Values)
		if len(gone) > 0 && len(come) > 0 {
			what, mend := fmt.Sprintf("the amount at %q", now.Label), format.Page{Amounts: []format.Amount{now}}
			faults = append(faults, Fault{what, strings.Join(gone, ", "), strings.Join(come, ", "), mend})
		}
	}
	return faults
}

// Unchecked reports whether a look lacks an amount that is to be checked at its step, or with all any that was recorded there.
// With other inputs, it says so instead.
func Unchecked(page format.Page, l *Look, all bool) (lacks, otherInputs bool) {
	seen := l.Amounts()
	for _, a := range page.Amounts {
		if a.Step != l.Step || (a.Basis == "" && !all) {
			continue
		}
		if a.Given != l.given() {
			return false, a.Basis != ""
		}
		at := find(seen, a)
		lacks = lacks || at < 0 || len(without(a.Values, seen[at].Values)) > 0
	}
	return lacks, false
}

// acceptAmounts changes them in place. Later pages that showed the same amount follow, as the run did not get to them.
func acceptAmounts(all, seen []format.Amount) (changes []string) {
	for _, now := range seen {
		at := find(all, now)
		if at < 0 || slices.Equal(all[at].Values, now.Values) {
			continue
		}
		gone, come := without(all[at].Values, now.Values), without(now.Values, all[at].Values)
		all[at].Values, all[at].Basis = now.Values, accepted
		changes = append(changes, fmt.Sprintf("the amount at %q is now %s", now.Label, strings.Join(now.Values, ", ")))
		for i := at + 1; i < len(all) && len(gone) == len(come); i++ {
			rest := without(all[i].Values, gone)
			if all[i].Step != now.Step && all[i].Basis != "" && len(rest)+len(gone) == len(all[i].Values) {
				all[i].Values, all[i].Basis = append(rest, come...), accepted
			}
		}
	}
	return changes
}

// ForLearning is the page that a learning run is held to: an amount that had to be accepted may be one that varies.
func ForLearning(page format.Page) format.Page {
	page.Amounts = slices.DeleteFunc(slices.Clone(page.Amounts), func(a format.Amount) bool { return a.Basis == accepted })
	return page
}

// Learn returns a page after a second run, and says what has changed. Where none was known, that run is its recording.
func Learn(page *format.Page, second format.Page) (learned *format.Page, changes []string) {
	if page == nil {
		return &second, []string{"Noted what its pages show; what is newly broken in them now fails the run."}
	}
	learned, seen := new(*page), second.Amounts
	learned.Amounts = nil
	for _, a := range page.Amounts {
		switch at := find(seen, a); {
		case a.Basis == measured, a.Basis == accepted && (at < 0 || seen[at].Given != a.Given):
		case at < 0:
			continue
		case seen[at].Given != a.Given: // other inputs, so this says nothing
			a = seen[at]
		default:
			held := without(a.Values, without(a.Values, seen[at].Values))
			if len(held) == 0 {
				if a.Basis != "" {
					changes = append(changes, fmt.Sprintf("The amount at %q varies, and is no longer checked.", a.Label))
				}
				continue
			}
			a.Values, a.Basis = held, measured
			if change := fmt.Sprintf("The page must show %s at %q.", strings.Join(held, ", "), a.Label); !slices.Contains(changes, change) {
				changes = append(changes, change)
			}
		}
		learned.Amounts = append(learned.Amounts, a)
	}
	return learned, changes
}

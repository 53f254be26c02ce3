package value

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/goodsign/monday"
)

// DateOf reads the day with which a value starts, as programs write it.
func DateOf(text string) (time.Time, bool) {
	day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	return day, err == nil
}

// dateLayouts are the ways in which people write a day, each as a locale, a blank and a layout.
var dateLayouts = sync.OnceValue(func() []string {
	var layouts []string
	for _, layout := range []string{time.DateOnly, "01/02/2006", "02/01/2006", "2 January 2006", "2 Jan 2006", "January 2nd, 2006"} {
		layouts = append(layouts, "en_US "+layout)
	}
	for _, locale := range slices.Sorted(slices.Values(monday.ListLocales())) {
		for _, formats := range []map[monday.Locale]string{monday.LongFormatsByLocale, monday.MediumFormatsByLocale,
			monday.ShortFormatsByLocale} {
			if layout := formats[locale]; layout != "" {
				layouts = append(layouts, string(locale)+" "+layout)
			}
		}
	}
	return layouts
})

// showsDate reports whether a text has a day in a layout. Leading zeros, punctuation and ordinal endings are no part of that.
func showsDate(text string, day time.Time, layout string) bool {
	if !strings.Contains(text, strconv.Itoa(day.Year()%100)) { // every layout has that, and over a hundred are tried
		return false
	}
	locale, layout, _ := strings.Cut(layout, " ")
	return strings.Contains(dateWords(text), dateWords(monday.Format(day, layout, monday.Locale(locale))))
}

func dateWords(text string) string {
	words := Words(Head(text))
	for i, word := range words {
		if rest := strings.TrimLeft(word, "0123456789"); rest != word && rest != "" && IsWordByte(rest[0]) {
			word = strings.TrimSuffix(word, rest)
		}
		words[i] = strings.TrimLeft(word, "0")
	}
	return " " + strings.Join(words, " ") + " "
}

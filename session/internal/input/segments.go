package input

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgepilot/session/internal/page"
	"edgepilot/session/times"
)

// segment is one part of a date or time that is entered piece by piece.
type segment struct {
	Node int
	Unit string
}

// segments types an ISO date or time into its parts, or a number into the one part that was pointed at.
func (f *filling) segments(ctx context.Context, value string) error {
	var parts []segment
	if err := f.World.Call(ctx, &parts, "segments", f.ID); err != nil {
		return err
	}
	texts := map[string]string{"": value}
	if len(parts) == 0 {
		parts = []segment{{Node: f.ID}}
	} else {
		texts = segmentTexts(value, slices.ContainsFunc(parts, func(s segment) bool { return s.Unit == "period" }))
	}
	if at := slices.IndexFunc(parts, func(s segment) bool { return texts[s.Unit] == "" }); at >= 0 {
		return fmt.Errorf("%s does not take %q: a date is 2031-06-10, a time 14:30, and both 2031-06-10T14:30", f.state.Description, value)
	}
	f.Before([]string{value})
	// A day that the month does not have yet is refused or cut, so what is wrong gets a second turn.
	for _, again := range []bool{false, true} {
		for _, part := range parts {
			box := &filling{Element: f.driver.On(page.Node{World: f.World, ID: part.Node})}
			if _, holds := box.readBack(ctx, 0, holdsNumber(texts[part.Unit])); holds && again {
				continue
			}
			target, err := box.focused(ctx, false, !f.Reached)
			if err != nil {
				return err
			}
			typePart := func() error { return typeKeys(ctx, f.tab(), texts[part.Unit], func() error { return nil }) }
			reached, err := target.deliver(ctx, true, typePart)
			f.Reached = f.Reached || reached
			if err != nil {
				return err
			}
			if after, holds := box.readBack(ctx, times.FieldEcho, holdsNumber(texts[part.Unit])); !holds && again {
				return fmt.Errorf("its %s shows %q, not %s", cmp.Or(part.Unit, "segment"), after.Value, texts[part.Unit])
			}
		}
	}
	return nil
}

// holdsNumber tests a segment for a number. One that takes a letter, as for AM or PM, shows it in the page's language.
func holdsNumber(text string) func(fieldState) bool {
	wanted, isLetter := strconv.Atoi(text)
	return func(state fieldState) bool {
		number, _ := strconv.Atoi(state.Number)                             // an empty one has none
		shown, notShown := strconv.Atoi(strings.Split(state.Value, " ")[0]) // as in "2 PM", whose number is 14
		return isLetter != nil || (state.Number != "" && number == wanted) || (notShown == nil && shown == wanted)
	}
}

// segmentTexts are the keys for each unit that an ISO value has.
func segmentTexts(value string, twelveHours bool) map[string]string {
	texts := map[string]string{}
	for _, layout := range []string{time.DateOnly, "2006-01", "2006-01-02T15:04", "2006-01-02T15:04:05", "15:04", time.TimeOnly} {
		parsed, err := time.Parse(layout, value)
		if err != nil {
			continue
		}
		for unit, part := range map[string]string{"year": "2006", "month": "01", "day": "-02", "hour": "15", "minute": "04"} {
			if strings.Contains(layout, part) {
				texts[unit] = parsed.Format(strings.TrimPrefix(part, "-"))
			}
		}
		if texts["hour"] != "" {
			texts["second"], texts["period"] = parsed.Format("05"), parsed.Format("pm")[:1]
		}
		if texts["hour"] != "" && twelveHours {
			texts["hour"] = parsed.Format("03")
		}
	}
	return texts
}

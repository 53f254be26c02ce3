package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// realigned are a request's checks where it sends a whole list back, to which earlier runs have added: those of
// the items that hold what was typed follow them to their new places, and those of the other items go.
func (c Call) realigned() []model.Check {
	var tried []list
	for _, typed := range c.Request {
		path, _, inList := strings.Cut(value.Each(typed.Path), "#")
		l := list(path)
		if !inList || !isTyped(typed) || !strings.HasPrefix(path, call.InBody) || slices.Contains(tried, l) {
			continue
		}
		tried = append(tried, l)
		places := c.placesIn(l)
		if places == nil {
			continue
		}
		var checks []model.Check
		for _, check := range c.Request {
			item, inList := l.itemOf(check)
			if to, isOwn := places[item]; !inList {
				checks = append(checks, check)
			} else if isOwn {
				checks = append(checks, l.move(check, to))
			}
		}
		return checks
	}
	return c.Request
}

// placesIn says where each item that holds what was typed now stands. It is nil if none has moved, or one is not found.
// Their order is the flow's own, and so is their number.
func (c Call) placesIn(l list) map[string]int {
	var items []string
	typed := map[string][]model.Check{}
	for _, check := range c.Request {
		if item, inList := l.itemOf(check); inList && isTyped(check) {
			if typed[item] == nil {
				items = append(items, item)
			}
			typed[item] = append(typed[item], check)
		}
	}
	fails := func(check model.Check) bool {
		s := c.sent(check, Plain)
		return s.isEnforced() && s.violated() != ""
	}
	if !slices.ContainsFunc(items, func(item string) bool { return slices.ContainsFunc(typed[item], fails) }) {
		return nil
	}
	length := lengthOf(c.Call.Sent(strings.TrimSuffix(string(l), ".")))
	places, last := map[string]int{}, -1
	for _, item := range items {
		var found []int
		for at := range min(length, value.MaxItems) {
			if !slices.ContainsFunc(typed[item], func(check model.Check) bool { return fails(l.move(check, at)) }) {
				found = append(found, at)
			}
		}
		if len(found) == 0 || found[0] <= last || (len(found) > 1 && len(items) > 1) {
			return nil
		}
		places[item], last = found[0], found[0]
	}
	return places
}

func isTyped(check model.Check) bool {
	return check.Value == nil && slices.ContainsFunc(check.Sources, model.Source.Typed)
}

// list is the path of a list in a request, up to the number of an item.
type list string

func (l list) itemOf(check model.Check) (item string, inList bool) {
	rest, inList := strings.CutPrefix(check.Path, string(l))
	item, _, _ = strings.Cut(rest, ".")
	return item, inList
}

func (l list) move(check model.Check, to int) model.Check {
	item, _ := l.itemOf(check)
	check.Path = fmt.Sprintf("%s%d%s", l, to, check.Path[len(l)+len(item):])
	return check
}

func lengthOf(items gjson.Result) int { return int(items.Get("#").Int()) }

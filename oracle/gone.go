package oracle

import (
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

var deleteVerb = regexp.MustCompile(`(?i)delete|remove|destroy`)

// goneFields is the mirror of a list that holds the new item: one that held a deleted item holds it no longer.
func (in *inference) goneFields(p *planned) []Field {
	if p.After == "" {
		return nil
	}
	write := in.planOf(p.After)
	if write.c.Method != http.MethodDelete && !deleteVerb.MatchString(write.Operation.String()) {
		return nil
	}
	var before *call
	for _, c := range in.calls {
		if c.asksAs(p.c) && c.Seq < write.c.Seq {
			before = c
		}
	}
	if before == nil || len(before.Response) > maxSearched {
		return nil
	}
	// In a path only the last id names what is deleted: those before it name where it is.
	lastID := ""
	for i, part := range templateSegments(write.Operation.Path) {
		if part == anyID {
			lastID = "path." + strconv.Itoa(i)
		}
	}
	var fields []Field
	walk(write.c.request, maxItems, func(sent leaf) {
		if sent.path != lastID && !isIDKey(sent.key) {
			return
		}
		id := keyIn(text(sent.value))
		walk(before.response, math.MaxInt, func(item leaf) {
			if item.inList() && isIDKey(item.key) && text(item.value) == id && (!weak(id) || item.key == "id") &&
				!slices.ContainsFunc(valuesAt(p.c.response, item.each), func(left gjson.Result) bool { return text(left) == id }) {
				fields = append(fields, Field{Path: item.each, Rule: Gone, Of: write.ID, Source: sent.path})
			}
		})
	})
	return fields
}

package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/codec"
	"edgepilot/oracle/internal/flow"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Effect is what a read, asked again, shows of a write. It is about one record, known by ID, Steps and Name together.
type Effect struct {
	// Of is the write.
	Of string `json:"of"`
	// Does is "adds", "sets" or "removes".
	Does string `json:"does"`
	// ID is the source of the record's id in the write's answer, or with "sent:" its path in the request.
	ID string `json:"id,omitempty"`
	// Steps typed values that the record has, and Name is what its row was called when it was chosen.
	Steps []string `json:"steps,omitempty"`
	Name  string   `json:"name,omitempty"`
	// Now are the words, or the fields as key=value, that the write gave it in place of Was.
	Now []string `json:"now,omitempty"`
	Was []string `json:"was,omitempty"`
}

// What a write does to a record.
const (
	Adds    = "adds"
	Sets    = "sets"
	Removes = "removes"
)

const sentPath = "sent:"

func describeEffects(effects []Effect) string {
	var parts []string
	for _, e := range effects {
		what := map[string]string{
			Adds:    "the record that " + e.Of + " made",
			Sets:    "what " + e.Of + " set",
			Removes: "no record that " + e.Of + " deleted",
		}
		with := slices.Concat(e.Steps, e.Now)
		if len(with) == 0 || e.Does == Removes {
			parts = append(parts, what[e.Does])
		} else {
			parts = append(parts, what[e.Does]+" ("+strings.Join(with, ", ")+")")
		}
	}
	return strings.Join(parts, ", ")
}

// entry is what an answer says of one record: an object's fields, or a row's texts.
type entry struct {
	ids    []string
	texts  []string
	states []string // its words, or its fields as key=value, that are neither numbers nor dates
}

func (e entry) String() string { return value.Head(strings.Join(e.texts, " | ")) }

// entriesOf lists the records of an answer, each after those inside it. For a page, the last is the whole.
func entriesOf(c *call.Call) (entries []entry) {
	tree, format := c.Answer, c.Format
	if !tree.Exists() {
		tree, format = codec.Decode(call.Answered(c.Exchange))
	}
	if format == codec.HTML {
		for _, row := range tree.Get(codec.PageRows).Array() {
			var e entry
			for _, cell := range row.Array() {
				e.texts = append(e.texts, cell.Str)
				tellsAge := strings.HasSuffix(cell.Str, "ago") || strings.HasSuffix(cell.Str, "now")
				if value.PlainWords.MatchString(cell.Str) && !tellsAge {
					e.states = append(e.states, cell.Str)
				}
			}
			entries = append(entries, e)
		}
		return append(entries, entry{texts: []string{tree.Get(codec.PageText).Str}})
	}
	return appendEntries(nil, tree, 0)
}

func appendEntries(entries []entry, tree gjson.Result, depth int) []entry {
	const deepest = 8
	if tree.Type != gjson.JSON || depth > deepest {
		return entries
	}
	var own entry
	tree.ForEach(func(key, child gjson.Result) bool {
		entries = appendEntries(entries, child, depth+1)
		if tree.IsArray() && child.Type == gjson.String {
			entries = append(entries, entry{texts: []string{child.Str}})
		}
		if tree.IsObject() && (!child.IsArray() || child.Get("0").Type != gjson.JSON) {
			own.take(key.Str, child)
		}
		return true
	})
	if tree.IsObject() {
		entries = append(entries, own)
	}
	return entries
}

// take adds a field of the record, or the fields of an object that it holds outside any list of records.
func (e *entry) take(key string, field gjson.Result) {
	if value.IsIDKey(key) && field.Type != gjson.JSON {
		e.ids = append(e.ids, value.Text(field))
	}
	value.WalkUnder(key, field, value.MaxItems, func(l value.Leaf) {
		if strings.Contains(l.Each, "#.") {
			return
		}
		e.texts = append(e.texts, l.Text())
		isState := l.Value.IsBool() || value.PlainWords.MatchString(value.Head(l.Value.Str))
		if isState && !value.DriftKey.MatchString(l.Key) && !value.Incidental.MatchString(l.Path) && !value.SecretKey.MatchString(l.Key) {
			e.states = append(e.states, l.Each+"="+l.Text())
		}
	})
}

func (e entry) has(typed []string) bool {
	return slices.ContainsFunc(typed, func(form string) bool {
		return slices.ContainsFunc(e.texts, func(text string) bool {
			return value.Same(text, form) || (flow.Telling(form) && value.Quotes(text, form))
		})
	})
}

// id is this run's id of an effect's record, or nothing.
func (r Run) id(e Effect) string {
	write := r.Matched[e.Of]
	if path, sent := strings.CutPrefix(e.ID, sentPath); sent {
		return value.KeyIn(value.Text(write.Sent(path)))
	} else if e.ID == "" {
		return ""
	}
	return value.Text(r.Source(write, e.ID))
}

// find returns the innermost entries that are the effect's record.
func (r Run) find(e Effect, entries []entry) (found []entry) {
	id := r.id(e)
	for _, entry := range entries {
		lacks := func(step string) bool { return len(r.Typed(step)) > 0 && !entry.has(r.Typed(step)) }
		hasOtherID := e.ID != "" && !slices.Contains(entry.ids, id)
		if hasOtherID || slices.ContainsFunc(e.Steps, lacks) || (e.Name != "" && !entry.has([]string{e.Name})) {
			continue
		}
		named := e.ID != "" || e.Name != "" || len(e.Steps) > 0
		encloses := named && len(found) > 0 && !slices.Equal(entry.texts, found[len(found)-1].texts) &&
			strings.Contains(strings.Join(entry.texts, " "), strings.Join(found[len(found)-1].texts, " "))
		if !encloses || e.ID != "" {
			found = append(found, entry)
		}
	}
	return found
}

// isOwn reports whether an effect's record cannot be one that an earlier run left.
func (r Run) isOwn(e Effect) bool {
	return e.ID != "" || slices.ContainsFunc(e.Steps, func(step string) bool { return r.Step(step).Unique })
}

// grew reports whether there are more such records than before, or others.
func (r Run) grew(e Effect, now []entry, before *call.Call) bool {
	earlier := r.find(e, entriesOf(before))
	count := func(entries []entry) (n int) {
		for _, entry := range entries {
			n += max(strings.Count(strings.Join(entry.texts, " "), append(r.Typed(e.Steps...), "\x00")[0]), 1)
		}
		return n
	}
	return count(now) > count(earlier) || slices.ContainsFunc(now, func(one entry) bool {
		return len(one.ids) > 0 && !slices.ContainsFunc(earlier, func(old entry) bool { return slices.Equal(old.ids, one.ids) })
	})
}

// CheckStored holds a read that was asked again against a write's effect. before is the same read from before
// the write, if the run made one. A Minor finding says that the read would have shown the same without the write.
func (r Run) CheckStored(e Effect, again, before *call.Call) *model.Finding {
	if r.Matched[e.Of] == nil {
		return nil // its step was skipped
	}
	found, want := r.find(e, entriesOf(again)), r.describe(e)
	stale := func(one entry) bool {
		hasAll := !slices.ContainsFunc(e.Now, func(state string) bool { return !slices.Contains(one.states, state) })
		// A state that is merely reworded is neither the new one nor the old.
		return !hasAll && slices.ContainsFunc(e.Was, func(state string) bool { return slices.Contains(one.states, state) })
	}
	isFresh := func(one entry) bool { return !stale(one) }
	switch {
	case e.Does == Removes && len(found) > 0:
		return &model.Finding{Expected: want, Seen: fmt.Sprintf("it still there: %q", found[0])}
	case e.Does == Removes:
	case len(found) == 0:
		return &model.Finding{Expected: want, Seen: "no such record: the write was acknowledged, and not stored"}
	case slices.ContainsFunc(found, stale) && (r.isOwn(e) || len(e.Steps) == 0 || !slices.ContainsFunc(found, isFresh)):
		first := found[slices.IndexFunc(found, stale)]
		return &model.Finding{Expected: want, Seen: fmt.Sprintf("%q: the write was acknowledged, and not stored", first)}
	case before == nil:
	case e.Does == Adds && !r.isOwn(e) && !r.grew(e, found, before):
		return &model.Finding{Expected: want, Seen: "only those of earlier runs: the write was acknowledged, and not stored"}
	case e.Does == Sets && len(e.Now) == 0 && len(r.find(e, entriesOf(before))) > 0:
		return &model.Finding{
			Expected: want, Seen: "it before the write too, so this proves nothing: type {{unique}} into the value", Minor: true,
		}
	}
	return nil
}

func (r Run) describe(e Effect) string {
	var with []string
	for _, step := range e.Steps {
		if typed := r.Typed(step); len(typed) > 0 {
			with = append(with, fmt.Sprintf("%.60q", typed[0]))
		}
	}
	if id := r.id(e); id != "" {
		with = append(with, "the id "+id)
	}
	with = slices.DeleteFunc(slices.Concat(with, []string{e.Name}, e.Now), func(part string) bool { return part == "" })
	if e.Does == Removes {
		return fmt.Sprintf("no record with %s, which %s deleted", strings.Join(with, ", "), e.Of)
	}
	return fmt.Sprintf("a record with %s, as %s stored it", strings.Join(with, ", "), e.Of)
}

package flow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/call"
	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// A value that a request took from an earlier answer is found there again in each run.

// RedirectPath is the start of a source that is a segment of the address where a call's redirects end.
const RedirectPath = "redirect:"

// Use is a field of a request.
type Use struct {
	value.Leaf
	Call *call.Call
	// IsID is set where its place or its key says that it names a record.
	IsID bool
}

// Needle is what to look for in earlier answers. A small id in a path is only found with the segment before it.
func Needle(c *call.Call, path, text string) string {
	if key := value.KeyIn(text); !value.Weak(key) {
		return key
	}
	return UnderParent(c, path, text)
}

// UnderParent is an id of a request's path as a link to that record has it.
func UnderParent(c *call.Call, path, text string) string {
	if parent := c.Parent(path); parent != "" {
		return parent + "/" + text
	}
	return text
}

// FirstOffer returns the first answer before a call that mentions a value.
func (t *Trace) FirstOffer(c *call.Call, text string) *call.Call {
	for _, earlier := range t.Calls {
		if earlier.EndedBefore(c) && value.HasToken(earlier.ResponseText(), text) {
			return earlier
		}
	}
	return nil
}

// IsReworked reports whether a page has made a value of one that it had just read, by changing its case and punctuation.
func (t *Trace) IsReworked(c *call.Call, text string) bool {
	const minLength = 8
	bare := strings.ToLower(strings.Join(wordsOf(text), ""))
	return len(bare) >= minLength && bare != strings.ToLower(text) && slices.ContainsFunc(t.Calls, func(earlier *call.Call) bool {
		isShort := earlier.Kind == call.Fetch && len(earlier.Response) < 4*len(text)
		return isShort && earlier.EndedBefore(c) && strings.Contains(strings.ToLower(earlier.ResponseText()), bare)
	})
}

// Repeats reports whether a call's own request had the value, so that its answer only repeats it.
func Repeats(c *call.Call, text string) bool { return !value.Weak(text) && c.Mentions(text) }

// LandingSegments are those of the address where a call's redirects end.
func (t *Trace) LandingSegments(c *call.Call) []string {
	_, rest := model.SplitURL(t.Origins, c.Landing())
	return call.SegmentsOf(rest)
}

// InLanding returns the source of an id that stands in the address to which an earlier write led.
func (t *Trace) InLanding(earlier *call.Call, use Use) string {
	text := use.Text()
	if !use.IsID || (!value.LooksLikeID(text) && t.TypedSegment(text) == nil) {
		return ""
	}
	at := slices.Index(t.LandingSegments(earlier), text)
	if at < 0 || (value.Weak(text) && !strings.Contains(earlier.Landing(), Needle(use.Call, use.Path, text))) {
		return ""
	}
	return RedirectPath + strconv.Itoa(at)
}

// InAnswer returns the path at which an earlier answer gave a value, or nothing.
func (t *Trace) InAnswer(earlier *call.Call, use Use) (source string) {
	text := use.Text()
	if !value.HasToken(earlier.ResponseText(), text) {
		return ""
	}
	value.Walk(earlier.Answer, value.AllItems, func(found value.Leaf) {
		isID := value.IsIDKey(found.Key) || (found.Path == "" && earlier.Write && use.IsID)
		switch {
		case source != "" || found.Text() != text || value.SecretKey.MatchString(found.Key):
		case !isID && (value.Weak(text) || !earlier.Write):
		case value.Weak(text) && !relatedIDs(earlier, found, use):
		case found.Path == "":
			source = value.Whole
		case !found.InList() || MadeRow(earlier, found):
			source = found.Path
		default:
			source = t.itemQuery(earlier, found, use.Call.Seq)
		}
	})
	return source
}

// LinkIn returns the path at which a write's answer has the address of a later call.
func LinkIn(write *call.Call, use Use) (source string) {
	if len(write.Response) > call.MaxBrief || value.Any(write.Answer, func(l value.Leaf) bool { return l.Text() == use.Value.Str }) {
		return "" // a field of its own is the better source
	}
	value.Walk(write.Answer, 1, func(found value.Leaf) {
		if !found.InList() && LinksTo(found.Value.Str, use.Call) && !value.HasDataKey(found.Path) {
			source = found.Path
		}
	})
	return source
}

// LinksTo reports whether a text is a call's address.
func LinksTo(link string, c *call.Call) bool {
	if !(strings.HasPrefix(link, "/") || strings.HasPrefix(link, "http")) || len(link) > 2000 {
		return false
	}
	_, rest := model.SplitURL(nil, link)
	_, own := model.SplitURL(nil, c.URL)
	return len(c.Segments) > 0 && slices.Equal(call.SegmentsOf(rest), call.SegmentsOf(own))
}

// MadeRow reports whether a field belongs to the one row that a write answers with, as a list of one.
func MadeRow(c *call.Call, l value.Leaf) bool {
	return c.Write && strings.LastIndex(l.Each, "#") == 0 && !c.Answer.Get("1").Exists()
}

// nounOf is what a key is the id of: "order" for orderId, order_id and orders.
func nounOf(key string) string {
	return strings.TrimSuffix(strings.Trim(strings.TrimSuffix(strings.ToLower(key), "id"), "_-"), "s")
}

func (u Use) noun() string {
	if parent := u.Call.Parent(u.Path); parent != "" {
		return nounOf(parent)
	}
	return nounOf(u.Key)
}

// relatedIDs reports whether two small equal ids are of the same kind of record, going by the names around them.
func relatedIDs(source *call.Call, found value.Leaf, use Use) bool {
	if have := nounOf(found.Key); have != "" {
		return strings.HasPrefix(have, use.noun())
	}
	return strings.Contains(strings.ToLower(source.String()+" "+found.Path), use.noun())
}

// itemQuery names a list's item by the field whose value the flow clicked, so that the list may be reordered.
func (t *Trace) itemQuery(c *call.Call, id value.Leaf, seq int64) (query string) {
	list, field, _ := strings.Cut(id.Each, "#")
	if strings.Count(field, ".") != 1 || strings.Contains(field, "#") {
		return ""
	}
	best := 0
	value.Fields(id.Parent, value.MaxItems, func(key string, v gjson.Result) {
		rank := t.Chosen(v.Str, seq)
		if rank <= best || key == id.Key || t.IsSecret(v.Str) {
			return
		}
		candidate := fmt.Sprintf("%s#(%s==%s)", list, gjson.Escape(key), v.Raw)
		if typed, _ := t.TypedBy(value.Leaf{Value: v}, seq); len(typed) == 0 && c.Answer.Get(candidate+"#|#").Int() == 1 {
			query, best = candidate+field, rank
		}
	})
	return query
}

// Source finds a value in a call's answer, by a path that InLanding, InAnswer or LinkIn gave.
func (t *Trace) Source(c *call.Call, path string) gjson.Result {
	if c == nil {
		return gjson.Result{}
	}
	if index, ok := strings.CutPrefix(path, RedirectPath); ok {
		if _, err := strconv.Atoi(index); err != nil {
			return gjson.Result{}
		}
		return value.Of(t.LandingSegments(c)).Get(index)
	}
	// Where replay chose another member of a group, the list's item is that one.
	for i := 0; i < len(t.Steps) && strings.Contains(path, "=="); i++ {
		step := &t.Steps[i]
		for at, recorded := range step.Instead[:min(len(step.Instead), len(step.Words))] {
			path = strings.Replace(path, "=="+value.Of(recorded).Raw+")", "=="+value.Of(step.Words[at]).Raw+")", 1)
		}
	}
	return c.Answer.Get(path)
}

package oracle

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A value that a request took from an earlier answer is found there again in each run.

// redirectPath is the start of a source that is a segment of the address where a call's redirects end.
const redirectPath = "redirect:"

// fromResponse looks for the value in earlier answers: first those to writes, which made it.
func (in *inference) fromResponse(c *call, l leaf, isID bool) (Field, bool) {
	value := text(l.value)
	for _, writes := range []bool{true, false} {
		for _, p := range slices.Backward(in.asserted) {
			if p.Write != writes || p.c.EndSeq == 0 || p.c.EndSeq > c.Seq || in.sentBy(p.c, value) {
				continue
			}
			if source := in.sourceIn(p, c, l, isID); source != "" {
				return Field{Path: l.path, Rule: From, Of: p.ID, Source: source}, true
			}
		}
	}
	return Field{}, false
}

// followedLink looks for a call's own address in the answer to an earlier write.
func (in *inference) followedLink(c *call, l leaf) (field Field, ok bool) {
	for _, p := range in.asserted {
		if !p.Write || p.c.EndSeq == 0 || p.c.EndSeq > c.Seq || len(p.c.Response) > maxBrief {
			continue
		}
		link, isOwnField := "", false
		walk(p.c.response, 1, func(found leaf) {
			isOwnField = isOwnField || text(found.value) == l.value.Str
			if !found.inList() && linksTo(found.value.Str, c) && !hasDataKey(found.path) {
				link = found.path
			}
		})
		if link != "" && !isOwnField {
			field, ok = Field{Path: l.path, Rule: Follows, Of: p.ID, Source: link}, true
		}
	}
	return field, ok
}

func linksTo(link string, c *call) bool {
	if !strings.HasPrefix(link, "/") && !strings.HasPrefix(link, "http") || len(link) > 2000 {
		return false
	}
	_, rest := SplitURL(nil, link)
	_, own := SplitURL(nil, c.URL)
	return len(c.segments) > 0 && slices.Equal(segmentsOf(rest), segmentsOf(own))
}

// sentBy reports whether a call's own request had the value, so that its answer only repeats it.
func (in *inference) sentBy(c *call, value string) bool {
	return !weak(value) && containsToken(c.request.Raw, value)
}

func (in *inference) sourceIn(p *planned, c *call, l leaf, isID bool) string {
	value := text(l.value)
	if _, rest := SplitURL(in.flow.Origins, p.c.landing()); p.Redirect != nil && isID && (looksLikeID(value) || in.flow.typedSegment(value) >= 0) {
		segments := segmentsOf(rest)
		if at := slices.Index(segments, value); at >= 0 && (!weak(value) || strings.Contains(rest, needle(c, l.path, value))) {
			return redirectPath + strconv.Itoa(at)
		}
	}
	if !containsToken(p.c.body(), value) {
		return ""
	}
	source := ""
	walk(p.c.response, math.MaxInt, func(found leaf) {
		if source != "" || text(found.value) != value || secretKey.MatchString(found.key) || (!isIDKey(found.key) && (weak(value) || !p.Write)) {
			return
		}
		if weak(value) && !relatedIDs(p.c, found, c, l) {
			return
		}
		if !found.inList() || p.madeRow(found) {
			source = found.path
		} else {
			source = in.itemQuery(p.c, found, c.Seq)
		}
	})
	return source
}

// madeRow reports whether a field belongs to the one row that a write answers with, as a list of one.
func (p *planned) madeRow(l leaf) bool {
	return p.Write && strings.LastIndex(l.each, "#") == 0 && !p.c.response.Get("1").Exists()
}

// relatedIDs reports whether two small equal ids are of the same kind of record, going by the names around them.
func relatedIDs(source *call, found leaf, user *call, used leaf) bool {
	noun := func(c *call, l leaf) string {
		if index, err := strconv.Atoi(strings.TrimPrefix(l.path, "path.")); err == nil && index > 0 && c == user {
			return strings.ToLower(c.segments[index-1])
		}
		return strings.Trim(strings.TrimSuffix(strings.ToLower(l.key), "id"), "_-")
	}
	want := strings.TrimSuffix(noun(user, used), "s")
	if have := noun(source, found); have != "" {
		return want == "" || strings.HasPrefix(have, want)
	}
	return want == "" || strings.Contains(strings.ToLower(source.String()+" "+found.path), want)
}

// itemQuery names a list's item by a field whose value the flow chose, so that the list may be reordered.
func (in *inference) itemQuery(c *call, id leaf, seq int64) string {
	list, field, _ := strings.Cut(id.each, "#")
	if strings.Count(field, ".") != 1 || strings.Contains(field, "#") {
		return ""
	}
	query := ""
	id.parent.ForEach(func(key, value gjson.Result) bool {
		typed, _ := in.flow.typedBy(value.Str, seq)
		if value.Type == gjson.String && key.Str != id.key && len(typed) == 0 && in.chosen(value.Str, seq) && !in.flow.isSecret(value.Str) {
			candidate := fmt.Sprintf("%s#(%s==%s)", list, gjson.Escape(key.Str), value.Raw)
			if c.response.Get(candidate+"#|#").Int() == 1 {
				query = candidate + field
			}
		}
		return query == ""
	})
	return query
}

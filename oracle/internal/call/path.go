package call

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"edgepilot/oracle/internal/value"
)

// AnyID stands in a path for a segment that names a record.
const AnyID = "{id}"

// SegmentsOf splits and decodes the path of an address that has no origin.
func SegmentsOf(rest string) []string {
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	var parts []string
	for part := range strings.SplitSeq(rest, "/") {
		part, _, _ = strings.Cut(part, ";") // ;jsessionid=
		if decoded, err := url.PathUnescape(part); err == nil {
			part = decoded
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// Escape is a segment as a template has it.
func Escape(segment string) string { return strings.ReplaceAll(segment, "/", "%2F") }

// JoinSegments is the reverse of TemplateSegments.
func JoinSegments(parts []string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = Escape(part)
	}
	return "/" + strings.Join(escaped, "/")
}

// TemplateSegments splits an operation's or a place's path.
func TemplateSegments(template string) []string {
	return strings.FieldsFunc(template, func(r rune) bool { return r == '/' })
}

func fitsTemplate(template string, parts []string) bool {
	return slices.EqualFunc(TemplateSegments(template), parts, func(want, part string) bool {
		if want == AnyID {
			return part != "undefined" && part != "null" // a page that lost the id
		}
		return want == Escape(part)
	})
}

// SegmentIndex is the index of the segment that a request's path names, or -1 if it names something else.
func SegmentIndex(path string) int {
	if number, ok := strings.CutPrefix(path, InPath+"."); ok {
		if index, err := strconv.Atoi(number); err == nil && index >= 0 {
			return index
		}
	}
	return -1
}

// Parent is the segment before the one that a path names, which says what that is the id of.
func (c *Call) Parent(path string) string {
	if index := SegmentIndex(path); index > 0 && index < len(c.Segments) {
		return c.Segments[index-1]
	}
	return ""
}

// RenamedPrefix gives the starts of two paths up to where they differ, if they end alike or differ in one name only.
// Each ends in a slash.
func RenamedPrefix(was, is string) (from, to string) {
	old, now := TemplateSegments(was), TemplateSegments(is)
	for len(old) > 0 && len(now) > 0 && old[len(old)-1] == now[len(now)-1] {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	if len(old) == 0 || (len(old) > 1 && len(now) > 1 && !slices.Equal(old[:min(len(old), len(now))-1], now[:min(len(old), len(now))-1])) {
		return "", ""
	}
	return "/" + strings.Join(old, "/") + "/", strings.TrimSuffix("/"+strings.Join(now, "/"), "/") + "/"
}

// SamePage reports whether two addresses are of one page. Either may have a parameter of its own, such as a notice;
// one that both have must agree, unless it is a token or a clock.
func SamePage(a, b string) bool {
	one, errA := url.Parse(a)
	other, errB := url.Parse(b)
	if errA != nil || errB != nil || one.Host != other.Host || one.Path != other.Path {
		return false
	}
	ours, theirs := one.Query(), other.Query()
	for name := range ours {
		text := ours.Get(name)
		if theirs.Has(name) && theirs.Get(name) != text && !value.SecretKey.MatchString(name) && !value.TellsTime(text) {
			return false
		}
	}
	return true
}

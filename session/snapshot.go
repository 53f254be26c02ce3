package session

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// line is a text, control or group of the page.
type line struct {
	Depth    int
	Role     string
	Name     string
	Value    string
	States   []string
	Secret   bool
	Node     int
	Identity string

	ref string
}

// quote makes a page's text one string on one line, in which nothing reads as a ref.
func quote(text string) string {
	quoted := strconv.QuoteToGraphic(strings.ReplaceAll(text, "\u200d", "\ue000"))
	return strings.NewReplacer(`\ue000`, "\u200d", "[ref=", "[ref\\u003d").Replace(quoted)
}

func (l line) String() string {
	var text strings.Builder
	text.WriteString(strings.Repeat("  ", l.Depth) + "- " + l.Role)
	if l.Name != "" {
		text.WriteString(" " + quote(l.Name))
	}
	for _, state := range l.States {
		text.WriteString(" [" + state + "]")
	}
	if l.ref != "" {
		text.WriteString(" [ref=" + l.ref + "]")
	}
	if l.Secret && l.Value != "" {
		text.WriteString(": (secret)")
	} else if l.Value != "" {
		text.WriteString(": " + quote(l.Value))
	}
	return text.String()
}

// maxLineText cuts a long text into lines, so that no single line overflows a reply.
const maxLineText = 1500

// Snapshot returns what a person sees or can operate in the current tab, or under one element, as
// lines such as `- button "Pay" [ref=e12]`, indented by two spaces for each level.
func (s *Session) Snapshot(ctx context.Context, scope Node) ([]string, error) {
	views, err := s.views(ctx, true)
	if err != nil {
		return nil, err
	}
	s.forgetRefs()
	var lines []string
	var add func(w *world, scope, depth int) error
	add = func(w *world, scope, depth int) error {
		var found []line
		if err := w.call(ctx, &found, "snapshot", scope); err != nil {
			return err
		}
		for _, l := range found {
			node := Node{w, l.Node}
			if l.Depth += depth; l.Node != 0 {
				l.ref = s.refOf(pointed{node, l.Identity})
			}
			for len(l.Name) > maxLineText {
				cut := strings.LastIndex(l.Name[:maxLineText], " ")
				if cut <= 0 {
					cut = len(strings.ToValidUTF8(l.Name[:maxLineText], ""))
				}
				lines, l.Name = append(lines, line{Depth: l.Depth, Role: "text", Name: l.Name[:cut]}.String()), l.Name[cut:]
			}
			lines = append(lines, l.String())
			if at := slices.IndexFunc(views, func(v view) bool { return v.owner == node }); l.Role == "iframe" && at >= 0 {
				if err := add(views[at].world, 0, l.Depth+1); err != nil && !passing(err) {
					return err
				}
			}
		}
		return nil
	}
	if scope.world == nil {
		scope.world = views[0].world
	}
	err = add(scope.world, scope.id, 0)
	return lines, err
}

// Sighting is a state that a watched part of one document went through.
type Sighting struct {
	// States are those of the watched elements that were there.
	States []State
	// Settled is set for a top document that had been parsed, so that what was missing was really missing.
	Settled bool
}

// Watch tells notify of every state of an element, of a selector's elements, or with neither of the
// page, however briefly it lasts. notify runs under the session's lock. The result ends the watch.
func (s *Session) Watch(node Node, target, attribute string, notify func(Sighting)) (stop func(), err error) {
	subject := map[string]any{"attribute": attribute}
	if target != "" {
		parsed, err := parseSelector(target)
		if err != nil {
			return nil, err
		}
		subject["parts"] = parsed.parts
	}
	defer s.lock()()
	s.lastToken++
	token := s.lastToken
	name := "watch " + strconv.Itoa(token)
	s.watches[token] = notify
	if node.world != nil {
		subject["node"] = node.id
		node.world.tell("watch", token, subject)
	} else {
		s.stand(name, invocation("watch", token, subject))
	}
	return func() {
		defer s.lock()()
		delete(s.watches, token)
		s.dismiss(name)
		s.tellAll("unwatch", token)
	}, nil
}

// tellAll runs a function of page/main.js in every document. The lock is held.
func (s *Session) tellAll(name string, args ...any) {
	for _, f := range s.frames {
		if f.world != nil {
			f.world.tell(name, args...)
		}
	}
}

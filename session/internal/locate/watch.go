package locate

import (
	"strconv"

	"edgepilot/session/internal/page"
)

// Sighting is a state that a watched part of one document went through.
type Sighting struct {
	// States are those of the watched elements that were there.
	States []page.State
	// Settled is set for a top document that had been parsed, so that what was missing was really missing.
	Settled bool
}

// Watch tells notify of every state of an element, of a selector's elements, or with neither of the page.
func (f *Finder) Watch(node page.Node, target, attribute string, notify func(Sighting)) (stop func(), err error) {
	subject := map[string]any{"attribute": attribute}
	if target != "" {
		parsed, err := parseSelector(target)
		if err != nil {
			return nil, err
		}
		subject["parts"] = parsed.parts
	}
	unlock := f.lock()
	f.lastToken++
	token := f.lastToken
	f.watches[token] = notify
	unlock()
	name := "watch " + strconv.Itoa(token)
	if node.World != nil {
		subject["node"] = node.ID
		node.World.Tell("watch", token, subject)
	} else {
		f.pages.Install(name, page.Invocation("watch", token, subject))
	}
	return func() {
		f.pages.Uninstall(name)
		f.pages.TellAll("unwatch", token)
		defer f.lock()()
		delete(f.watches, token)
	}, nil
}

// Saw takes a page's report for a watch.
func (f *Finder) Saw(token int, seen Sighting) {
	unlock := f.lock()
	notify := f.watches[token]
	unlock()
	if notify != nil {
		notify(seen)
	}
}

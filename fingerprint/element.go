// Package fingerprint decides which element of a page is the one that was recorded.
//
// It is pure: facts about elements go in, and a match or a refusal with its reasons comes out.
package fingerprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Element is what a page says about one of its elements.
type Element struct {
	// Role and Name come from Chrome's accessibility tree. Chrome is asked only about finalists,
	// so other elements have an estimated role and no name.
	Role string `json:"role,omitempty"`
	Name string `json:"name,omitempty"`

	Tag         string `json:"tag"`
	Type        string `json:"type,omitempty"`
	Text        string `json:"text,omitempty"`  // its own words
	Label       string `json:"label,omitempty"` // a field's label, as a person reads it
	Placeholder string `json:"placeholder,omitempty"`
	Icon        string `json:"icon,omitempty"`

	TestID  string `json:"testId,omitempty"`
	ID      string `json:"id,omitempty"`
	Field   string `json:"field,omitempty"` // the name attribute
	Value   string `json:"value,omitempty"` // the fixed value of a button, option or radio
	Href    string `json:"href,omitempty"`
	Classes string `json:"classes,omitempty"`

	Near     string   `json:"near,omitempty"`     // the closest text outside it
	Before   string   `json:"before,omitempty"`   // the words of the previous control
	After    string   `json:"after,omitempty"`    // the words of the next control
	Row      []string `json:"row,omitempty"`      // the texts of its row or card, title first
	Cells    []string `json:"cells,omitempty"`    // its own texts, if it is itself a row or card
	Sections []string `json:"sections,omitempty"` // the titles of what encloses it, nearest first
	Keys     []string `json:"keys,omitempty"`     // name=value attributes of it and its row

	Path string `json:"path,omitempty"` // its ancestors, as an XPath without the leading slash
	Box  Box    `json:"box,omitzero"`

	InList   bool `json:"inList,omitempty"`   // its row is one of a repeated kind
	Scrolls  bool `json:"scrolls,omitempty"`  // its list is longer than what shows at once
	Closed   bool `json:"closed,omitempty"`   // it is inside a closed shadow root
	SharedID bool `json:"sharedId,omitempty"` // other elements have its id
	Hidden   bool `json:"hidden,omitempty"`
	Disabled bool `json:"disabled,omitempty"`
}

// Box is a rectangle on the page, in CSS pixels.
type Box struct {
	X int `json:"x"`
	Y int `json:"y"`
	W int `json:"w"`
	H int `json:"h"`
}

// Fingerprint is a recorded element, with what told it from the rest of its page.
type Fingerprint struct {
	Element
	// Anchors told it from its look-alikes. Each must hold at replay.
	Anchors []Anchor `json:"anchors,omitempty"`
	// Ordinal (from 1) of Twins is its place among look-alikes that nothing else tells apart.
	Ordinal int `json:"ordinal,omitempty"`
	Twins   int `json:"twins,omitempty"`
	// LookAlikes counts the elements that said the same.
	LookAlikes int `json:"lookAlikes,omitempty"`
	// NewIDs is set where the flow had made something, so that an id in its address may differ at each run.
	NewIDs bool `json:"newIds,omitempty"`
	// Made is the step that stored the element's record, if that is one of the flow's own. A "record" anchor then names it.
	Made string `json:"made,omitempty"`
	// Newest is set where each run makes another record of that name. It is where the new one stood: "first", "last" or "unknown".
	Newest string `json:"newest,omitempty"`
	// Others are the words of the recorded page's most similar elements, none of which is this one.
	Others []string `json:"others,omitempty"`

	earlier *[]Element // the namesakes that a run saw before it stored its own record, if it could look
	exact   []string   // the run's values that it must show
	enough  string     // an anchor that alone rules out its look-alikes
}

// Anchor is a text that belongs to the recorded element, and to none of its look-alikes.
type Anchor struct {
	// In is where the text stands: "self", "row", "whole-row", "section" or "key"; or "record", anywhere in a record of the flow's own.
	In   string `json:"in"`
	Text string `json:"text"`
}

const (
	inSelf     = "self"
	inRow      = "row"
	inWholeRow = "whole-row"
	inSection  = "section"
	inKey      = "key"
	inRecord   = "record"
)

// Says returns the words by which a person knows the element.
func (e Element) Says() string {
	return cmp.Or(e.Label, e.Text, e.Placeholder)
}

// String names the element as a snapshot would.
func (e Element) String() string {
	kind := e.Role
	if kind == "" || kind == "generic" {
		kind = e.Tag
	}
	switch says := cmp.Or(e.Says(), e.Name); {
	case says != "":
		return fmt.Sprintf("%s %q", kind, clip(says, 60))
	case e.TestID != "":
		return fmt.Sprintf("%s with test id %q", kind, e.TestID)
	case e.Icon != "":
		return fmt.Sprintf("%s with icon %q", kind, clip(e.Icon, 40))
	case e.ID != "":
		return fmt.Sprintf("%s with id %q", kind, clip(e.ID, 40))
	}
	return kind
}

// String names the element, with what tells it from its look-alikes.
func (f Fingerprint) String() string {
	var where []string
	for _, anchor := range f.Anchors {
		if text := fmt.Sprintf("%q", clip(anchor.Text, 40)); anchor.In != inSelf && !IsHash(anchor.Text) && !slices.Contains(where, text) {
			where = append(where, text)
		}
	}
	name := f.Element.String()
	if len(where) > 0 {
		name += " in " + strings.Join(where, ", ")
	}
	if f.Twins > 0 {
		name += fmt.Sprintf(" (%d of %d)", f.Ordinal, f.Twins)
	}
	return name
}

// MapText returns a copy with change applied to every text that came from the page.
func (f Fingerprint) MapText(change func(string) string) Fingerprint {
	texts := []*string{
		&f.Name, &f.Text, &f.Label, &f.Placeholder, &f.Value, &f.Href, &f.Near, &f.Before, &f.After, &f.TestID, &f.ID, &f.Field, &f.Icon,
	}
	for _, text := range texts {
		*text = change(*text)
	}
	for _, list := range []*[]string{&f.Row, &f.Cells, &f.Sections, &f.Keys, &f.Others} {
		*list = slices.Clone(*list)
		for i, text := range *list {
			(*list)[i] = change(text)
		}
	}
	f.Anchors = slices.Clone(f.Anchors)
	for i := range f.Anchors {
		f.Anchors[i].Text = change(f.Anchors[i].Text)
	}
	return f
}

// A kind groups the roles that a redesign may swap for one another.
type kind int

const (
	plain kind = iota
	pressable
	textField
	chooser
	toggle
)

func (e *Element) kind() kind {
	switch e.Role {
	case "button", "link", "menuitem", "tab", "option", "treeitem", "clickable":
		return pressable
	case "textbox", "searchbox", "spinbutton", "slider":
		return textField
	case "combobox", "listbox":
		return chooser
	case "checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio":
		return toggle
	}
	return plain
}

func (e *Element) isField() bool { return e.kind() >= textField }

// nested reports whether one element holds the other, which makes them one control.
func nested(a, b *Element) bool {
	return a.Path != "" && b.Path != "" && (strings.HasPrefix(a.Path, b.Path+"/") || strings.HasPrefix(b.Path, a.Path+"/"))
}

// sameLink reports whether both say the same and lead to the same place, so that either will do.
func sameLink(a, b *Element) bool {
	return address(a.Href) != "" && a.Href == b.Href && fold(a.Says()) == fold(b.Says())
}

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

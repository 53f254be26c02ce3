package format

import (
	"maps"
	"slices"

	"edgepilot/oracle/model"
)

// Subject is what a step is really about, when it is pointed at a part of that.
type Subject int

// The subjects.
const (
	Itself  Subject = iota
	Control         // the button around an icon
	Field           // the field of a label or wrapper
)

// actionTraits are all that sets one action apart, other than how it is done, worded and exported.
type actionTraits struct {
	needsTarget bool
	deed        model.Deed
	subject     Subject
	fields      []string // those that not every step has, as the tools name them
}

var actionTable = map[Action]actionTraits{
	Navigate: {deed: model.Loads, fields: []string{"url"}},
	Click:    {deed: model.Acts, needsTarget: true, subject: Control, fields: []string{"any", "button", "count", "modifiers", "at"}},
	Fill:     {deed: model.Types, needsTarget: true, subject: Field, fields: []string{"value", "text", "keys", "any"}},
	Press:    {deed: model.Acts, subject: Control, fields: []string{"key"}},
	Hover:    {deed: model.Watches, needsTarget: true, subject: Control, fields: []string{"at"}},
	Scroll:   {deed: model.Watches, fields: []string{"dx", "dy"}},
	Drag:     {deed: model.Acts, needsTarget: true, fields: []string{"at"}},
	Upload:   {deed: model.Acts, needsTarget: true, subject: Control, fields: []string{"files"}},
	Dialog:   {deed: model.Acts, fields: []string{"value", "text", "accept"}},
	Tabs:     {deed: model.Acts, fields: []string{"url"}},
	Expect:   {deed: model.Watches, fields: []string{"value", "text", "query"}},
	Route:    {deed: model.Watches},
	User:     {deed: model.Loads, fields: []string{"setup"}},
	Request:  {deed: model.Loads},
}

// about is what a kind of check looks at.
type about int

const (
	aboutElement about = iota
	aboutElementOrPage
	aboutTab
	aboutCall
	aboutRows
)

type checkTraits struct {
	about      about
	subject    Subject
	needsValue bool
	isState    bool // its value is true or false
	contains   bool // by default a part of the text will do
	reads      bool // it is about the element's content
}

var checkTable = map[string]checkTraits{
	"visible":   {isState: true},
	"text":      {about: aboutElementOrPage, needsValue: true, contains: true, reads: true},
	"value":     {subject: Field, needsValue: true, reads: true},
	"checked":   {subject: Field, isState: true},
	"enabled":   {subject: Control, isState: true},
	"count":     {needsValue: true},
	"attribute": {reads: true},
	"url":       {about: aboutTab, needsValue: true, contains: true},
	"title":     {about: aboutTab, needsValue: true, contains: true},
	"download":  {about: aboutTab},
	"no_errors": {about: aboutTab, isState: true},
	"api":       {about: aboutCall},
	"backend":   {about: aboutCall},
	"row":       {about: aboutRows},
}

var (
	actions    = slices.Sorted(maps.Keys(actionTable))
	checkKinds = slices.Sorted(maps.Keys(checkTable))
)

// Deed is what the step does, as far as traffic is concerned.
func (s *Step) Deed() model.Deed {
	switch s.TabAction {
	case "new":
		return model.Loads
	case "select":
		return model.Watches
	}
	return actionTable[s.Action].deed
}

// Subject is what the step's target stands for.
func (s *Step) Subject() Subject {
	if s.Check != nil {
		return checkTable[s.Check.Kind].subject
	}
	if s.At != nil {
		return Itself // the point is measured from what was pointed at
	}
	return actionTable[s.Action].subject
}

// Lacks reports whether a field, as the tools name it, is one that only other actions have.
func (a Action) Lacks(field string) bool {
	has := func(other Action) bool { return slices.Contains(actionTable[other].fields, field) }
	return !has(a) && slices.ContainsFunc(actions, has)
}

// IsState reports whether the check's value is true or false.
func (c *Check) IsState() bool { return checkTable[c.Kind].isState }

// ReadsContent reports whether the check is about what its element holds, which is then no part of its identity.
func (c *Check) ReadsContent() bool { return checkTable[c.Kind].reads }

// IsOfPage reports whether the check looks at an element or at the page's text.
func (c *Check) IsOfPage() bool { return checkTable[c.Kind].about <= aboutElementOrPage }

// IsOfCall reports whether the check looks at an answer of the backend.
func (c *Check) IsOfCall() bool { return checkTable[c.Kind].about == aboutCall }

// IsPlainClick reports whether the step is one click of the main button on an element as a whole.
func (s *Step) IsPlainClick() bool {
	return s.Action == Click && s.Count <= 1 && (s.Button == "" || s.Button == "left") && s.Modifiers == nil && s.At == nil
}

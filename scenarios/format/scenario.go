// Package format is what a project stores: scenarios, their variables, and the folder that they live in.
package format

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"edgepilot/fingerprint"
	"edgepilot/oracle/model"
)

// Scenario is a recorded flow. Its name is that of its file.
type Scenario struct {
	Version     int      `json:"version"`
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	// Setup names a scenario to run first, in the same browser context.
	Setup string `json:"setup,omitempty"`
	// Once has a suite run it once as a setup. The scenarios that need it start from the cookies and storage that it left.
	Once bool `json:"once,omitempty"`
	// Rows are sets of variables, for one run each.
	Rows  []map[string]string `json:"rows,omitempty"`
	Steps []Step              `json:"steps"`
	model.Expectations
	// Recorded is the day of the recording, from which default dates in requests are reckoned.
	Recorded    string      `json:"recorded,omitempty"`
	Browser     Browser     `json:"browser"`
	Environment Environment `json:"environment,omitzero"`
	// Origins are the sites that it talks to. The first is the app's own.
	Origins []model.Origin `json:"origins,omitempty"`
	// SignsOut is set where it gives up a cookie or a stored value that its setup left, and so can share none.
	SignsOut bool `json:"signsOut,omitempty"`
	// Exceptions are those that the app's scripts threw in the recording.
	Exceptions []string `json:"exceptions,omitzero"`
	// Page is none where it is not known what the recording showed. Learning fills it in.
	Page *Page `json:"page,omitempty"`
	// Timers are the delays, in ms, of the last page's longer timers. A run ends without waiting for those, and waits for any other.
	Timers  []int   `json:"timers,omitempty"`
	LastIDs LastIDs `json:"-"`
}

// AnyException stands in Exceptions where they are not known. Learning replaces it.
const AnyException = "any"

// Browser is what the page could tell about the browser.
type Browser struct {
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Locale   string `json:"locale,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`
}

// Action is what a step does. Each is named after its tool.
type Action string

// The actions.
const (
	Navigate Action = "navigate"
	Click    Action = "click"
	Fill     Action = "fill"
	Press    Action = "press"
	Hover    Action = "hover"
	Scroll   Action = "scroll"
	Drag     Action = "drag"
	Upload   Action = "upload"
	Dialog   Action = "dialog"
	Tabs     Action = "tabs"
	Expect   Action = "expect"
	Route    Action = "route"
	User     Action = "user"
	Request  Action = "request"
)

// Step is one action or expectation. URL, Value, Values, Files, Query, Request and the texts of its
// fingerprints may hold variables.
type Step struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Action      Action `json:"action"`

	// URL is for navigate: an address, or back, forward or reload. For tabs, that of a new tab.
	URL string `json:"url,omitempty"`
	// Value is what fill enters, a prompt's answer, or what an expectation looks for.
	Value *string `json:"value,omitempty"`
	// Values are for a control that takes a list.
	Values []string `json:"values,omitzero"`
	// Option is the one that Value chose, by which it is known if its label or value changes.
	Option   *fingerprint.Option `json:"option,omitempty"`
	Keys     bool                `json:"keys,omitempty"`
	Any      bool                `json:"any,omitempty"`
	Optional bool                `json:"optional,omitempty"`

	Button    string   `json:"button,omitempty"`
	Count     int      `json:"count,omitempty"`
	Modifiers []string `json:"modifiers,omitempty"`
	Key       string   `json:"key,omitempty"`
	DX        int      `json:"dx,omitempty"`
	DY        int      `json:"dy,omitempty"`
	Files     []string `json:"files,omitempty"`
	Accept    bool     `json:"accept,omitempty"`

	// At and ToAt are points in Target and To: x and y from the top left corner.
	At   []float64 `json:"at,omitempty"`
	ToAt []float64 `json:"toAt,omitempty"`
	Mock *Mock     `json:"mock,omitempty"`
	Send *Send     `json:"send,omitempty"`

	// User is the one to go on as, and Setup the scenario that starts a new one's browser context.
	User  string `json:"user,omitempty"`
	Setup string `json:"setup,omitempty"`

	// TabAction is select, close or new. Tab is "main", or the id of the step that opened it.
	TabAction string `json:"tabAction,omitempty"`
	Tab       string `json:"tab,omitempty"`

	Check     *Check `json:"check,omitempty"`
	TimeoutMS int    `json:"timeoutMs,omitempty"`

	Target *fingerprint.Fingerprint `json:"target,omitempty"`
	To     *fingerprint.Fingerprint `json:"to,omitempty"`
	// Query is the selector of an expectation about many elements, or none.
	Query string `json:"query,omitempty"`
	// Listener is where the page listened for this click: "self" or "ancestor". Replay waits for as much.
	Listener string `json:"listener,omitempty"`

	Outcome Outcome `json:"outcome,omitzero"`
}

// Check is what an expect step checks.
type Check struct {
	Kind      string `json:"kind"`
	Match     string `json:"match,omitempty"`
	Not       bool   `json:"not,omitempty"`
	When      string `json:"when,omitempty"`
	Attribute string `json:"attribute,omitempty"`
	Request   string `json:"request,omitempty"`
	Path      string `json:"path,omitempty"`
	Status    int    `json:"status,omitempty"`
	As        string `json:"as,omitempty"`
	// Table and Where find rows of the app's database. nil stands for NULL.
	Table string             `json:"table,omitempty"`
	Where map[string]*string `json:"where,omitempty"`
}

// Outcome is what a step caused, apart from API calls, which are the assertions'.
type Outcome struct {
	// Page is where its tab ended up. Loaded is set if that was a new document, with Status.
	Page   *model.Place `json:"page,omitempty"`
	Loaded bool         `json:"loaded,omitempty"`
	Status int          `json:"status,omitempty"`
	// Dialog is the type of the dialog that opened, and Message what that said.
	Dialog   string `json:"dialog,omitempty"`
	Message  string `json:"message,omitempty"`
	Opens    int    `json:"opens,omitempty"`
	Closes   int    `json:"closes,omitempty"`
	Download string `json:"download,omitempty"`

	// Frame is set where an inner frame loaded, and the page around it stayed.
	Frame bool `json:"frame,omitempty"`
	// Reworks is set where the field made something else of the value than a mask would.
	Reworks bool `json:"reworks,omitempty"`
	// State is the one that a click put its control in, such as "checked=true". Where it holds already, replay does not click.
	State string `json:"state,omitempty"`
	// LedOn is set where an element of the steps up to the next action came only with this one. No other may be skipped.
	LedOn bool `json:"ledOn,omitempty"`
}

// MainTab names the tab that a scenario starts in, and MainUser the user.
const (
	MainTab  = "main"
	MainUser = "main"
)

// StepIndex returns the index of the step with this id, or -1.
func (s *Scenario) StepIndex(id string) int {
	return slices.IndexFunc(s.Steps, func(step Step) bool { return step.ID == id })
}

// Setups names its own setup, and those of its users.
func (s *Scenario) Setups() []string {
	names := []string{s.Setup}
	for _, step := range s.Steps {
		names = append(names, step.Setup)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Writes reports whether the flow has a write of its own.
func (s *Scenario) Writes() bool {
	return slices.ContainsFunc(s.Assertions, func(a model.Assertion) bool { return a.Write })
}

// Templates returns pointers to the step's own texts that may hold variables.
func (s *Step) Templates() []*string {
	texts := []*string{&s.URL, &s.Query}
	if s.Value != nil {
		texts = append(texts, s.Value)
	}
	if s.Check != nil {
		texts = append(texts, &s.Check.Request, &s.Check.Path)
		for _, text := range s.Check.Where {
			if text != nil {
				texts = append(texts, text)
			}
		}
	}
	if s.Mock != nil {
		texts = append(texts, &s.Mock.Request, &s.Mock.Body)
	}
	if s.Send != nil {
		texts = slices.AppendSeq(append(texts, &s.Send.Request, &s.Send.Body, &s.Send.Path), maps.Values(s.Send.Headers))
	}
	for _, list := range [][]string{s.Values, s.Files} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	return texts
}

// Clone returns a copy whose Templates can be changed without changing the original's.
func (s Step) Clone() Step {
	if s.Value != nil {
		s.Value = new(*s.Value)
	}
	if s.Check != nil {
		s.Check = new(*s.Check)
		s.Check.Where = cloneTexts(s.Check.Where)
	}
	if s.Send != nil {
		s.Send = new(*s.Send)
		s.Send.Headers = cloneTexts(s.Send.Headers)
	}
	if s.Mock != nil {
		s.Mock = new(*s.Mock)
	}
	s.Values, s.Files, s.Modifiers = slices.Clone(s.Values), slices.Clone(s.Files), slices.Clone(s.Modifiers)
	return s
}

func cloneTexts(texts map[string]*string) map[string]*string {
	texts = maps.Clone(texts)
	for key, text := range texts {
		if text != nil {
			texts[key] = new(*text)
		}
	}
	return texts
}

// Sets is the variable to which the step gives a value, or empty.
func (s *Step) Sets() string {
	switch {
	case s.Check != nil:
		return s.Check.As
	case s.Send != nil:
		return s.Send.As
	}
	return ""
}

// Text is Value, or empty without one.
func (s *Step) Text() string {
	if s.Value == nil {
		return ""
	}
	return *s.Value
}

// Fingerprints returns pointers to the fingerprints that the step has.
func (s *Step) Fingerprints() []**fingerprint.Fingerprint {
	return slices.DeleteFunc([]**fingerprint.Fingerprint{&s.Target, &s.To}, func(p **fingerprint.Fingerprint) bool { return *p == nil })
}

// Digest stands for what the step does, whatever it is called and whatever came of it.
func (s Step) Digest() string {
	s.Description, s.Outcome = "", Outcome{}
	data, _ := json.Marshal(s) // plain data always encodes
	return fmt.Sprintf("%.6x", sha256.Sum256(data))
}

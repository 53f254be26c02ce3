// Package convert is the ways in and out: Chrome DevTools Recorder files become actions, and scenarios
// become other tools' code. It needs no browser.
package convert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

// Recording is a Chrome DevTools Recorder file.
type Recording struct {
	Title   string
	Timeout int
	Steps   []recordedStep
}

type recordedStep struct {
	Type, Target, URL, Value, Key, Button, Operator, Name, Expression string
	Timeout                                                           int
	Frame                                                             []int
	AssertedEvents                                                    []struct{ Type string }
	Selectors                                                         []selectorChain
	Width, Height                                                     int
	X, Y, DeviceScaleFactor                                           float64
	OffsetX, OffsetY                                                  *float64
	IsMobile, HasTouch                                                bool
	Count                                                             *int
	Visible                                                           *bool
	Attributes                                                        map[string]string
	Properties                                                        map[string]any
}

// selectorChain is one selector, or several from an ancestor down to the element.
type selectorChain []string

func (c *selectorChain) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*c = selectorChain{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(c))
}

// Imported is one step of a recording, as an action to be performed.
type Imported struct {
	// Number is that of the recording's step, from 1.
	Number int
	Step   format.Step
	// Targets are alternative selectors, best first.
	Targets []string
	// Page is the address of the tab or frame that it happens in, or empty for the main tab.
	Page string
	// Frame is the frame within that, by the places of its elements.
	Frame []int
	// Offset is where in its element a click was, if the file says.
	Offset []float64
}

// Fills reports whether it fills the element of another step.
func (i Imported) Fills(other Imported) bool {
	sameFrame := i.Page == other.Page && slices.Equal(i.Frame, other.Frame)
	return i.Step.Action == format.Fill && slices.Equal(i.Targets, other.Targets) && sameFrame
}

// Import is what a recording comes to.
type Import struct {
	Width, Height int
	// Device stands in for the phone or tablet that it was recorded as, if any.
	Device string
	Steps  []Imported
	// Skipped names what has no equivalent.
	Skipped []string

	held     []string
	scrolled map[string][2]int
}

// Import translates the recording. With baseURL, the origin of its first address is replaced.
func (r *Recording) Import(baseURL string) (*Import, error) {
	if len(r.Steps) == 0 {
		return nil, errors.New("it has no steps: export the recording from Chrome DevTools Recorder as JSON")
	}
	result := &Import{scrolled: map[string][2]int{}}
	origin := ""
	for i, step := range r.Steps {
		if step.Type == "navigate" && origin == "" {
			origin, _ = model.SplitURL(nil, step.URL)
		}
		for _, address := range []*string{&step.URL, &step.Target} {
			if name, rest := model.SplitURL([]model.Origin{{Name: "first", URL: origin}}, *address); name == "first" && baseURL != "" {
				*address = strings.TrimSuffix(baseURL, "/") + rest
			}
		}
		step.Timeout = cmp.Or(step.Timeout, r.Timeout)
		if err := result.add(i+1, step); err != nil {
			return nil, fmt.Errorf("step %d (%s): %w", i+1, step.Type, err)
		}
	}
	return result, nil
}

var modifierKeys = []string{"Shift", "Control", "Alt", "Meta"}

var typingKeys = []string{"AltGraph", "Dead", "Process", "Compose", "Unidentified", "NumLock", "Fn"}

func (im *Import) add(number int, s recordedStep) error {
	targets := s.targets()
	add := func(step format.Step) {
		step.TimeoutMS = s.Timeout
		var offset []float64
		if step.Action == format.Click && s.OffsetX != nil && s.OffsetY != nil {
			offset = []float64{float64(max(int(*s.OffsetX), 0)), float64(max(int(*s.OffsetY), 0))}
		}
		im.Steps = append(im.Steps, Imported{number, step, targets, strings.TrimPrefix(s.Target, "main"), s.Frame, offset})
	}
	skip := func(what string) {
		im.Skipped = append(im.Skipped, fmt.Sprintf("step %d (%s): %s", number, s.Type, what))
	}
	if len(targets) == 0 && slices.Contains([]string{"click", "doubleClick", "hover", "change", "waitForElement"}, s.Type) {
		return errors.New("it has no selectors")
	}
	switch s.Type {
	case "setViewport":
		if len(im.Steps) == 0 {
			im.Width, im.Height = s.Width, s.Height
			if s.IsMobile {
				im.Device = "Pixel 7"
				skip("the file names no device, so it runs as a " + im.Device + " of its own size")
			} else if s.HasTouch || s.DeviceScaleFactor > 1 {
				skip("a touch screen and a scale come only with a mobile device")
			}
		} else if s.Width != im.Width || s.Height != im.Height {
			skip("a scenario has one viewport")
		}
	case "navigate":
		if strings.HasPrefix(s.URL, "chrome:") {
			skip("it opens one of Chrome's own pages")
		} else {
			add(format.Step{Action: format.Navigate, URL: format.Escape(s.URL)})
		}
	case "click", "doubleClick":
		button, known := map[string]string{"": "", "primary": "", "auxiliary": "middle", "secondary": "right"}[s.Button]
		if !known {
			targets = nil
			add(format.Step{Action: format.Navigate, URL: s.Button}) // the mouse's back or forward button
			break
		}
		step := format.Step{Action: format.Click, Button: button, Modifiers: slices.Clone(im.held)}
		if s.Type == "doubleClick" {
			step.Count = 2
		}
		add(step)
	case "hover":
		add(format.Step{Action: format.Hover})
	case "change":
		// The Recorder writes a change for each pause in typing. The last has the whole value.
		field := Imported{Targets: targets, Page: strings.TrimPrefix(s.Target, "main"), Frame: s.Frame}
		if last := len(im.Steps) - 1; last >= 0 && im.Steps[last].Fills(field) {
			im.Steps = im.Steps[:last]
		}
		add(format.Step{Action: format.Fill, Value: new(format.Escape(s.Value))})
	case "keyDown":
		if slices.Contains(modifierKeys, s.Key) {
			im.held = append(im.held, s.Key)
		} else if slices.Contains(typingKeys, s.Key) {
			skip("the key " + s.Key + " only helps to type, and what was typed is in the field's value")
		} else {
			add(format.Step{Action: format.Press, Key: strings.Join(append(slices.Clone(im.held), s.Key), "+")})
		}
	case "keyUp":
		im.held = slices.DeleteFunc(im.held, func(key string) bool { return key == s.Key })
	case "scroll":
		// The Recorder's positions are absolute.
		scroller, to := fmt.Sprint(s.Target, s.Frame, targets), [2]int{int(s.X), int(s.Y)}
		if from := im.scrolled[scroller]; from != to {
			add(format.Step{Action: format.Scroll, DX: to[0] - from[0], DY: to[1] - from[1]})
		}
		im.scrolled[scroller] = to
	case "close":
		if s.Target != "" && s.Target != "main" {
			add(format.Step{Action: format.Tabs, TabAction: "close"})
		}
	case "waitForElement":
		s.wait(add, skip)
	case "waitForExpression":
		skip("a scenario runs no code; add an expect step for " + strconv.Quote(s.Expression[:min(len(s.Expression), 60)]))
	case "emulateNetworkConditions":
		skip("the network is not throttled")
	case "customStep":
		skip("the custom step " + strconv.Quote(s.Name) + " means nothing here")
	default:
		skip("its type is unknown")
	}
	if s.Type == "navigate" || len(s.AssertedEvents) > 0 {
		clear(im.scrolled)
	}
	return nil
}

// wait follows what the Recorder's runner does rather than its documentation: the operator is >= by
// default, and visible: false negates the whole check.
func (s recordedStep) wait(add func(format.Step), skip func(string)) {
	count, negated := 1, s.Visible != nil && !*s.Visible
	if s.Count != nil {
		count = *s.Count
	}
	expect := func(check format.Check, value string) {
		check.Not = negated
		add(format.Step{Action: format.Expect, Check: &check, Value: new(format.Escape(value))})
	}
	if operator := cmp.Or(s.Operator, ">="); len(s.Attributes)+len(s.Properties) == 0 || count != 1 {
		expect(format.Check{Kind: "count"}, operator+strconv.Itoa(count))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Attributes)) {
		if count == 1 {
			expect(format.Check{Kind: "attribute", Attribute: name, Match: "equals"}, s.Attributes[name])
		} else {
			skip("the attribute " + name + " of several elements")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		value := fmt.Sprint(s.Properties[name])
		kinds := map[string]string{
			"value": "value", "innerText": "text", "textContent": "text", "checked": "checked", "disabled": "enabled",
		}
		switch kind := kinds[name]; {
		case kind == "" || count != 1:
			skip("the property " + name)
		case kind == "enabled":
			expect(format.Check{Kind: kind}, strconv.FormatBool(value != "true"))
		case kind == "checked":
			expect(format.Check{Kind: kind}, value)
		default:
			expect(format.Check{Kind: kind, Match: "equals"}, value)
		}
	}
}

var ariaForm = regexp.MustCompile(`(?s)^(.*?)(?:\[role=["']?([\w-]+)["']?\])?$`)

// targets turns the Recorder's selectors into ours. Those by position come first: the flow is performed
// on the page that it was recorded on, where they cannot be ambiguous. A wait may be saved as its selector,
// so there the words come first.
func (s recordedStep) targets() []string {
	var exact, loose []string
	for _, chain := range s.Selectors {
		var parts []string
		byWords := false
		for _, selector := range chain {
			kind, rest, _ := strings.Cut(selector, "/")
			switch kind {
			case "aria":
				found := ariaForm.FindStringSubmatch(rest)
				selector = "role=" + cmp.Or(strings.Replace(found[2], "image", "img", 1), "*")
				if found[1] != "" {
					selector += "[name=" + strconv.Quote(found[1]) + "]"
				}
			case "text":
				selector = "text=" + rest
			case "xpath":
				selector = "xpath=" + rest
			case "pierce":
				selector = "css=" + rest
			default:
				selector = "css=" + selector
			}
			byWords, parts = byWords || kind == "aria" || kind == "text", append(parts, format.Escape(selector))
		}
		if target := strings.Join(parts, " >> "); len(chain) > 0 && byWords {
			loose = append(loose, target)
		} else if len(chain) > 0 {
			exact = append(exact, target)
		}
	}
	if s.Type == "waitForElement" && len(s.Attributes)+len(s.Properties) == 0 {
		return append(loose, exact...)
	}
	return append(exact, loose...)
}

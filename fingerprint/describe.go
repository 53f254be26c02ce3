package fingerprint

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// changes lists how the candidate differs in what it says or is.
func (s *search) changes(c *Candidate) []string {
	old, now := c.old, c.profile
	changes := slices.Clone(c.tolerated)
	differs := func(what, before, after string) {
		if before != after {
			before, after = contrast(before, after)
			changes = append(changes, fmt.Sprintf("%s %q is now %q", what, before, after))
		}
	}
	if s.use != Reading || (shape(old.Text) != shape(now.Text) && !s.namedForReading(c)) {
		differs("text", old.Text, now.Text)
		if old.Name != "" && now.Name != "" && old.Text == now.Text && old.Label == now.Label && !strings.EqualFold(now.Name, now.Says()) {
			differs("name", old.Name, now.Name)
		}
	}
	differs("label", old.Label, now.Label)
	if old.Label == "" {
		differs("placeholder", old.Placeholder, now.Placeholder)
	}
	if old.says == "" && now.says == "" && iconSimilarity(old.Icon, now.Icon) < 1 {
		differs("icon", old.Icon, now.Icon)
	}
	differs("tag", old.Tag, now.Tag)
	if old.Tag == now.Tag {
		differs("type", old.Type, now.Type)
		if s.print.NewIDs || len(s.print.Anchors) > 0 || generated(old.address) {
			differs("address", route(old.Href), route(now.Href))
		} else {
			differs("address", old.address, now.address)
		}
		guessed := old.Role == "clickable" || now.Role == "clickable" // from the cursor, which may depend on hover
		if !guessed && (old.kind() != now.kind() || (old.Name != "" && now.Name != "")) {
			differs("role", old.Role, now.Role)
		}
	}
	return changes
}

func (s *search) displaced(c *Candidate) bool {
	old, now := c.old, c.profile
	return !slices.Equal(old.Sections, now.Sections) || (old.InList && !slices.Equal(old.Row, now.Row)) ||
		lasting(firstTitle(old.Row)) != lasting(firstTitle(now.Row))
}

func firstTitle(titles []string) string {
	if len(titles) == 0 {
		return ""
	}
	return titles[0]
}

// Signals returns the evidence about the candidate, in a fixed order.
func (c Candidate) Signals() []Signal {
	signals := make([]Signal, signalCount)
	for id, value := range c.values {
		signals[id] = Signal{weights[id].name, value, weights[id].weight}
	}
	return signals
}

// String gives the candidate, its score, and the strongest signals for and against it.
func (c Candidate) String() string {
	signals := c.Signals()[sigPrior+1:]
	slices.SortStableFunc(signals, func(a, b Signal) int {
		return cmp.Compare(math.Abs(b.Value*b.Weight), math.Abs(a.Value*a.Weight))
	})
	var pro, contra []string
	if c.Veto != "" {
		contra = append(contra, c.Veto)
	}
	for _, signal := range signals {
		if share := signal.Value * signal.Weight; share > 0.4 && len(pro) < 2 {
			pro = append(pro, signal.Name)
		} else if share < -0.2 && len(contra) < 2 {
			contra = append(contra, signal.Name)
		}
	}
	text := c.profile.String()
	if c.profile.InList && len(c.profile.Row) > 0 {
		text += fmt.Sprintf(" in %q", clip(c.profile.Row[0], 40))
	}
	text += fmt.Sprintf(" score %.2f", c.Score)
	if c.Veto != "" {
		text += ", vetoed"
	}
	return text + fmt.Sprintf(" (for: %s; against: %s)", listOrNothing(pro), listOrNothing(contra))
}

func listOrNothing(items []string) string { return cmp.Or(strings.Join(items, ", "), "nothing") }

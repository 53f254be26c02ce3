package call

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// sendsEdit reports whether an action's first write has a new value in the field in which an earlier one delivered what was typed.
// An editor sends only what has changed, and at its own pace, so neither the typed text nor the time ties it to the action.
func (r *Roles) sendsEdit(c *Call) bool {
	isWrite := func(other *Call) bool { return other.Write && !other.IsChatter() && other.AsksAs(c) }
	during := r.During(c)
	if at := slices.IndexFunc(during, isWrite); at < 0 || during[at].Key != c.Key {
		return false
	}
	return slices.ContainsFunc(r.Calls[:r.First(r.Cause(c).Seq)], func(earlier *Call) bool {
		return earlier.Write && earlier.Operation() == c.Operation() && earlier.Sends(func(l value.Leaf) bool {
			holdsTyped := func(step *model.Step) bool { return !step.Secret && strings.Contains(l.Text(), step.Typed[0]) }
			now := c.Sent(l.Path)
			return slices.ContainsFunc(r.Carried(earlier), holdsTyped) && !value.IsEmpty(now) && value.Text(now) != l.Text()
		})
	})
}

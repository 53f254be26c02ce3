package call

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// sendsEdit reports whether an action's first write has a new value in the field in which earlier typing went by itself.
// An editor sends only what has changed, and at its own pace, so neither the typed text nor the time ties it to the action.
func (r *Roles) sendsEdit(c *Call) bool {
	isWrite := func(other *Call) bool { return other.Write && !other.IsChatter() && other.AsksAs(c) }
	during := r.During(c)
	if at := slices.IndexFunc(during, isWrite); at < 0 || during[at].Key != c.Key {
		return false
	}
	return slices.ContainsFunc(r.Calls[:r.First(r.Cause(c).Seq)], func(earlier *Call) bool {
		typing := r.Cause(earlier)
		return typing.Deed == model.Types && earlier.Write && earlier.Operation() == c.Operation() &&
			slices.Contains(r.Carried(earlier), typing) && earlier.Sends(func(l value.Leaf) bool {
			now := c.Sent(l.Path)
			return strings.Contains(l.Text(), typing.Typed[0]) && !value.IsEmpty(now) && value.Text(now) != l.Text()
		})
	})
}

package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Merge is an assertion after an intended change: what still holds stays, and the rest is as a run has shown it.
type Merge struct {
	model.Assertion
	// Weakened says what is no longer checked, or now expects something else.
	Weakened []string
	// Renamed has the new path of each value that moved, in the request and in the answer.
	Renamed map[string]string

	old   Call
	fresh *model.Assertion
}

// MergeWith takes what has changed from an assertion that was inferred from the same call. shown are the fields that the page lacked.
func (c Call) MergeWith(fresh *model.Assertion, shown []string) Merge {
	m := Merge{Assertion: *c.Assertion, Renamed: map[string]string{}, old: c, fresh: fresh}
	m.Operation, m.Partial = fresh.Operation, c.Partial || fresh.Partial
	if len(c.Request) > 0 || !c.Partial { // one that was relaxed stays so
		m.Request = m.merge(c.Request, fresh.Request, inRequest, func(check model.Check) subject { return c.sent(check, Plain) })
	}
	if e := c.Call; !e.Pending() && (fresh.Status != 0 || fresh.Reply != "") {
		m.mergeAnswer(shown)
	}
	Describe(&m.Assertion)
	return m
}

func (m *Merge) weaken(format string, args ...any) {
	m.Weakened = append(m.Weakened, fmt.Sprintf(format, args...))
}

func (m *Merge) mergeAnswer(shown []string) {
	c, fresh := m.old, m.fresh
	if c.Status != 0 && !c.hasStatus() {
		m.weaken("status %d is now %d", c.Status, fresh.Status)
	}
	if c.Redirect != nil && (fresh.Redirect == nil || *fresh.Redirect != *c.Redirect) {
		m.weaken("it need not lead to %s", c.Redirect.Path)
	}
	m.Status, m.Reply, m.Redirect = fresh.Status, fresh.Reply, fresh.Redirect
	if c.Shape == nil && len(c.Response) == 0 && c.Partial {
		return
	}
	m.Response = m.merge(c.Response, fresh.Response, "", c.answered)
	m.Response = slices.DeleteFunc(m.Response, func(check model.Check) bool {
		isLost := check.Rule == model.Shown && slices.Contains(shown, check.Path)
		if isLost {
			m.weaken("%s", describeCheck(check))
		}
		return isLost
	})
	m.Shape, m.Needs = fresh.Shape, slices.Clone(c.Needs)
	for i, need := range m.Needs {
		m.Needs[i] = m.follow(need)
	}
	m.Needs = slices.DeleteFunc(m.Needs, func(need string) bool { return m.Shape != nil && !hasPath(m.Shape, need) })
	for _, finding := range c.checkShape() {
		if !finding.Minor && m.follow(value.Each(finding.Field)) == value.Each(finding.Field) {
			m.weaken("%s need not be %s", value.Plain(finding.Field), finding.Expected)
		}
	}
}

// follow gives the path at which an answer's field now stands.
func (m *Merge) follow(path string) string {
	if moved, known := m.Renamed[path]; known {
		return moved
	}
	if moved := movedInShape(m.old.Shape, m.fresh.Shape, path); moved != "" {
		m.Renamed[path] = moved
		return moved
	}
	return path
}

func (m *Merge) merge(old, fresh []model.Check, side string, find func(model.Check) subject) (merged []model.Check) {
	isAt := func(path string) func(model.Check) bool { return func(c model.Check) bool { return c.Path == path } }
	for _, check := range old {
		if !find(check).seen.Exists() && check.Path != "" {
			check.Path = m.moved(check, slices.DeleteFunc(slices.Clone(fresh), func(c model.Check) bool {
				return slices.ContainsFunc(old, isAt(c.Path))
			}), find)
		}
		s := find(check)
		at := slices.IndexFunc(fresh, func(c model.Check) bool { return c.Path == check.Path && c.Rule == check.Rule })
		holds := s.violated() == "" && (s.seen.Exists() || check.Path == "" || check.Rule == model.Empty)
		switch {
		case check.Rule == model.NoFailure && at < 0:
			m.weaken("it may state a failure")
		case holds || check.Strength == model.Free:
			merged = append(merged, check)
		case check.Rule == model.Same && check.Value != nil && (check.Basis != "" || at < 0) && isScalar(s.seen) &&
			!m.old.Index.IsSecret(s.seen.Raw):
			check.Value = m.old.literal(s.use(s.seen).Leaf)
			if check.Strength == model.Required {
				m.weaken("%s%s is now %s", side, describeCheck(s.check), describeCheck(check))
			}
			check.Sources, check.Moves = nil, false
			merged = append(merged, check)
		case check.Strength == model.Required && at >= 0 && fresh[at].Strength == model.Required:
			m.weaken("%s%s is now %s", side, describeCheck(check), describeCheck(fresh[at]))
		case check.Strength == model.Required && (check.Rule != model.AtMost || at >= 0):
			m.weaken("%s%s is no longer checked", side, describeCheck(check))
		}
	}
	kept := slices.Clone(merged)
	for _, check := range fresh {
		isKept := func(c model.Check) bool {
			return c.Path == check.Path && (c.Rule == check.Rule || c.Strength == model.Free)
		}
		wasRelaxed := side == "" && check.Path != "" && m.old.Shape != nil && !hasPath(m.old.Shape, check.Path) && len(m.Renamed) == 0 &&
			check.Strength == model.Watched
		if !slices.ContainsFunc(kept, isKept) && !wasRelaxed {
			merged = append(merged, check)
		}
	}
	return merged
}

func isScalar(v gjson.Result) bool {
	return !value.IsEmpty(v) && v.Type != gjson.JSON && len(v.Raw) <= maxLiteral
}

// moved finds the new path of a value whose own has gone: the one new field of its name, or else the one that satisfies it.
func (m *Merge) moved(check model.Check, added []model.Check, find func(model.Check) subject) string {
	if moved := m.follow(check.Path); moved != check.Path {
		return moved
	}
	isNamesake := func(c model.Check) bool {
		return value.Slug(value.LastKey(c.Path)) == value.Slug(value.LastKey(check.Path))
	}
	satisfies := func(c model.Check) bool {
		there := check
		there.Path = c.Path
		return check.Rule == c.Rule && check.Strength != model.Free && find(there).seen.Exists() && find(there).violated() == ""
	}
	for _, test := range []func(model.Check) bool{isNamesake, satisfies} {
		if at := slices.IndexFunc(added, test); at >= 0 {
			isAnother := func(c model.Check) bool { return c.Path != added[at].Path && test(c) }
			if !slices.ContainsFunc(added, isAnother) {
				m.Renamed[check.Path] = added[at].Path
				return added[at].Path
			}
		}
	}
	return check.Path
}

// Rename gives another call of the same operation the fields' new paths.
func Rename(a *model.Assertion, renamed map[string]string) {
	rename := func(checks []model.Check) []model.Check {
		checks = slices.Clone(checks)
		for i := range checks {
			checks[i].Path = cmp.Or(renamed[checks[i].Path], checks[i].Path)
		}
		return checks
	}
	a.Request, a.Response = rename(a.Request), rename(a.Response)
	for was := range renamed {
		a.Shape, _ = withoutPath(a.Shape, was)
	}
}

// FollowAnswer has the checks that draw on a write's answer follow its renamed fields.
func FollowAnswer(a *model.Assertion, write string, renamed map[string]string) {
	a.Request = slices.Clone(a.Request)
	for i := range a.Request {
		sources := slices.Clone(a.Request[i].Sources)
		for at, source := range sources {
			if source.Of == write {
				sources[at].At = cmp.Or(renamed[source.At], source.At)
			}
		}
		a.Request[i].Sources = sources
	}
}

// KeepMeasured takes over what was measured of an assertion that this one stands in for, where it still holds.
func (c Call) KeepMeasured(old *model.Assertion) {
	keep := func(fresh, old []model.Check, find func(model.Check) subject) {
		for i := range fresh {
			for _, check := range old {
				if check.Basis == model.Measured && check.Path == fresh[i].Path && check.Rule == fresh[i].Rule &&
					find(check).violated() == "" {
					fresh[i] = check
				}
			}
		}
	}
	keep(c.Request, old.Request, func(check model.Check) subject { return c.sent(check, Plain) })
	keep(c.Response, old.Response, c.answered)
	Describe(c.Assertion)
}

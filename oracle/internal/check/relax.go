package check

import (
	"slices"
	"strings"

	"edgepilot/oracle/internal/value"
	"edgepilot/oracle/model"
)

// Relax drops every check of a call's content. A write must still happen, with its status.
func Relax(a *model.Assertion) {
	a.Request, a.Shape, a.Response, a.Redirect, a.Needs, a.Stored = nil, nil, nil, nil, nil, nil
	if a.Row != nil {
		a.Row = &model.RowEffect{Does: a.Row.Does, Watched: true}
	}
	a.Required, a.Partial = a.Required && a.Write, a.Write
	Describe(a)
}

// RelaxField frees one field, named as a finding names it, and reports whether anything checked it.
func RelaxField(a *model.Assertion, name string) (found bool) {
	isNamed := func(c model.Check) bool {
		is := name != "" && (c.Path == name || nameOf(c) == name)
		found = found || is
		return is
	}
	a.Response = slices.DeleteFunc(slices.Clone(a.Response), isNamed)
	a.Stored = slices.Clone(a.Stored)
	for i := range a.Stored {
		a.Stored[i].Has = slices.DeleteFunc(slices.Clone(a.Stored[i].Has), isNamed)
	}
	if shape, known := withoutPath(a.Shape, name); known {
		a.Shape, found = shape, true
	}
	if at := slices.Index(a.Needs, value.Each(name)); at >= 0 {
		a.Needs, found = slices.Delete(slices.Clone(a.Needs), at, at+1), true
	}
	if field, isSent := strings.CutPrefix(name, inRequest); isSent || !found {
		a.Request = slices.Clone(a.Request)
		for i, check := range a.Request {
			if nameOf(check) == field && check.Strength != model.Free {
				a.Request[i], found = model.Check{Path: check.Path, Strength: model.Free, Why: "relaxed", Basis: model.Written}, true
			}
		}
	}
	Describe(a)
	return found
}

// Forget takes a step or an assertion that has gone out of another's checks. A value that only it explained is free.
func Forget(a *model.Assertion, id string) {
	drawsOn := func(c model.Check) bool { return c.DrawsOn(id) || c.At == id }
	rests := func(e model.Effect) bool {
		return e.Of == id || (e.Record != nil && drawsOn(*e.Record)) || slices.ContainsFunc(e.Has, drawsOn)
	}
	if !slices.ContainsFunc(slices.Concat(a.Request, a.Response), drawsOn) && !slices.ContainsFunc(a.Stored, rests) {
		return
	}
	a.Response, a.Stored = slices.DeleteFunc(slices.Clone(a.Response), drawsOn), slices.DeleteFunc(slices.Clone(a.Stored), rests)
	a.Request = slices.Clone(a.Request)
	for i, check := range a.Request {
		if drawsOn(check) {
			check.Sources = slices.DeleteFunc(slices.Clone(check.Sources), func(s model.Source) bool { return s.DrawsOn(id) })
			if len(check.Sources) == 0 && (check.Value == nil || check.Moves) {
				check = model.Check{Path: check.Path, Strength: model.Free, Why: id + " is gone"}
			}
			a.Request[i] = check
		}
	}
	Describe(a)
}

package convert

import (
	"slices"

	"edgepilot/scenarios/format"
)

// users declares become. Setups are functions, since a cleanup after a failure may be the first to need its user.
func (w *playwright) users(p *plan) {
	if !slices.ContainsFunc(p.moves, func(m *move) bool { return m.Action == format.User }) {
		return
	}
	w.linef("")
	w.linef("async function become(user: string): Promise<void> {")
	w.linef("const known = switchUser(page, user);")
	w.linef("page = known ?? (await newUser(page));")
	w.linef("context = page.context();")
	w.linef("if (known) return;")
	w.prepareContext(p)
	for _, start := range p.starts {
		w.linef("if (user === %s) {", w.quote(start.User))
		if p.hasTabs() {
			w.linef("tabs[%s] = page;", w.quote(start.key()))
		}
		w.steps(p, start)
		w.linef("}")
	}
	w.linef("}")
}

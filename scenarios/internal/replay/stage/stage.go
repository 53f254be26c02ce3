// Package stage is one scenario under way in a run: what it expects, and how far it has come. The packages that find,
// verify, detour and explain all work on it, and none of them knows the loop.
package stage

import (
	"slices"
	"time"

	"edgepilot/fingerprint"
	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/scenarios/internal/amend"
	"edgepilot/scenarios/internal/guard"
	"edgepilot/scenarios/internal/perform"
	"edgepilot/scenarios/internal/replay/plan"
	"edgepilot/scenarios/internal/report"
	"edgepilot/session"
	"edgepilot/session/times"
)

// End is the step to go on from when none is left.
const End = "end"

// BeforeWrite is the moment before a step that writes, against which a question is known as new.
const BeforeWrite session.Moment = "write"

// Shared is what lasts through a run's setups and its own scenario.
type Shared struct {
	Heal, Learn, Keep, NoReadBack, InCompany bool

	Plan       plan.Plan
	Guard      *guard.Guard
	Result     *report.Result
	Amendments []*amend.Amendment
	// Choices are the words of a recorded member of a group, and of the one taken instead.
	Choices [][2]string
}

// Stage is a scenario's, or one of its setups'.
type Stage struct {
	*Shared
	*perform.Performer

	Part plan.Part
	// Setup is the part's name, unless it is the run's own. Before are the setups that led to it.
	Setup  string
	Before []plan.Part
	Moves  plan.Moves

	// Expected are the part's expectations, without those of the excused steps. Recent reads the tail of a long run against them.
	Expected model.Expectations
	Recent   *oracle.Ledger
	Order    map[string]int
	Done     map[string]bool
	// Sent is a step whose input has reached the page, and whose outcome has not come.
	Sent *Sent
	// Used are the latest elements acted on.
	Used     []session.Node
	LastUsed session.Node
	// Namesakes are, by step, the records of its name that were there before. Proofs are the steps that confirm an earlier heal.
	Namesakes map[string][]fingerprint.Element
	Proofs    map[string]bool
	Search    Search

	outOfTurn []model.Operation // the writes of optional steps that were taken at another step
	excused   []string
}

// New puts a part on the stage.
func New(shared *Shared, p *perform.Performer, part plan.Part) *Stage {
	return &Stage{
		Shared: shared, Performer: p, Part: part,
		Done: map[string]bool{}, Proofs: map[string]bool{}, Namesakes: map[string][]fingerprint.Element{},
	}
}

// Sent is a step whose input has reached the page.
type Sent struct {
	Step format.Step
	Seq  int64
	// From is the address of Tab before.
	Tab     *session.Tab
	From    string
	Element fingerprint.Element
	Shown   *report.Step
}

// Search is the looking for a way at one step.
type Search struct {
	Step string
	// Added are the steps that it has brought in.
	Added    []string
	Deadline time.Time
	Rounds   int
	Tried    []string
}

// Hurries reports whether a step has had its full wait already.
func (s *Search) Hurries(id string) bool { return s.Step == id || slices.Contains(s.Added, id) }

// Patience is the wait of a step that is tried again.
func (s *Stage) Patience() time.Duration {
	return max(s.Timeout/4, min(s.Timeout, times.Grace+times.Grace/4))
}

// NoteUsed keeps the element that a step acted on: what holds one is the flow's own, and no detour closes it.
func (s *Stage) NoteUsed(step *format.Step, node session.Node) {
	const kept = 20
	if step.Check != nil {
		return
	}
	revealed := slices.ContainsFunc(s.Amendments, func(a *amend.Amendment) bool { return a.Step == step.ID && a.Target != nil })
	s.LastUsed = node
	if node != (session.Node{}) && !revealed {
		s.Used = append(s.Used[max(len(s.Used)-kept, 0):], node)
	}
}

// TakeOutOfTurn lets what an optional step sends come at any step.
func (s *Stage) TakeOutOfTurn(part plan.Part, id string) {
	for _, a := range part.Assertions {
		if a.Write && a.Earliest == id && !slices.Contains(s.outOfTurn, a.Operation) {
			s.outOfTurn = append(s.outOfTurn, a.Operation)
		}
	}
	if part.Name == s.Part.Name {
		s.excused = append(s.excused, id)
	}
	s.Expect()
}

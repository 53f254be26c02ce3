package model

import (
	"fmt"
	"strings"
)

// Finding is a difference between a run and its recording.
type Finding struct {
	Assertion string `json:"assertion,omitempty"`
	Step      string `json:"step"`
	Call      string `json:"call"`
	Path      string `json:"path,omitempty"`
	Expected  string `json:"expected"`
	Seen      string `json:"seen"`
	// Exchange is the id of the call, or 0 if it never came.
	Exchange int `json:"exchange,omitempty"`
	// Page is set when the page is at fault, in what it sent or showed. Otherwise the backend is.
	Page  bool  `json:"page,omitempty"`
	Basis Basis `json:"basis,omitempty"`
	// Unanswered is set where the call is still waiting for its answer, or for the rest of it.
	Unanswered bool `json:"unanswered,omitempty"`

	// Open is set while further traffic may still settle it.
	Open bool `json:"-"`
	// Minor is set for a difference that is told, and fails nothing.
	Minor bool `json:"-"`
	// Lesson is set where, in a learning run, it shows a wrong guess and no failure.
	Lesson bool `json:"-"`
	// OtherRecord is set where a request names another record than the run's own.
	OtherRecord bool `json:"-"`
	// Lost is set where a write was acknowledged, and a witness does not show it.
	Lost bool `json:"-"`
	// Field is the path of the check or of the shape that failed, in the request if InRequest is set.
	Field     string `json:"-"`
	InRequest bool   `json:"-"`
}

func (f Finding) String() string {
	where := strings.TrimSpace(f.Assertion + " " + f.Call)
	if f.Path != "" {
		where += ", " + f.Path
	}
	return fmt.Sprintf("%s: expected %s, got %s", where, f.Expected, f.Seen)
}

// Revision is what accepting a run would make of one assertion.
type Revision struct {
	ID string `json:"id"`
	// Now is nil where the assertion goes.
	Now *Assertion `json:"now,omitempty"`
	// Added is set where the scenario did not have it.
	Added bool `json:"added,omitempty"`
	// Tolerated is set where it is of a new write that only reports, which may come at any step.
	Tolerated bool `json:"tolerated,omitempty"`
	// Fails is set where it would expect a failure in place of a success.
	Fails bool `json:"fails,omitempty"`
	// Weakened says what it checked, and no longer would.
	Weakened []string `json:"weakened,omitempty"`
}

// Fresh is an id that a write of the flow made, and so differs at each run.
type Fresh struct {
	Value     string
	Assertion string
	Path      string
	Seq       int64
}

package wait

import (
	"errors"
	"fmt"
)

// Hindrance is what keeps input from an element.
type Hindrance string

// The hindrances. The page scripts use the same words.
const (
	Hidden      Hindrance = "hidden"
	Disabled    Hindrance = "disabled"
	Moving      Hindrance = "moving"
	Covered     Hindrance = "covered"
	OutOfView   Hindrance = "outOfView"
	Unfocusable Hindrance = "unfocusable"
	Loading     Hindrance = "loading"
)

// NotReady is a failure that waiting may mend. No input has reached the page.
type NotReady struct {
	Reason string
	// Gone is set when the element has left the page, and has to be found again.
	Gone bool
	// Kind is empty where the reason is none of the hindrances.
	Kind Hindrance
	// By is the element that covers it. Read it with session.CoveredBy.
	By any
	// Brief is set where the caller has chosen to wait, and will soon go on: that is no reason to time out.
	Brief bool
}

func (e *NotReady) Error() string { return e.Reason }

// For makes a NotReady.
func For(format string, args ...any) error { return &NotReady{Reason: fmt.Sprintf(format, args...)} }

// AsNotReady returns the NotReady in an error, or nil.
func AsNotReady(err error) *NotReady {
	notReady, _ := errors.AsType[*NotReady](err)
	return notReady
}

// IsGone reports whether an error is only that an element or its document has just gone.
func IsGone(err error) bool {
	notReady := AsNotReady(err)
	return notReady != nil && notReady.Gone
}

// Is reports whether an error is this hindrance.
func Is(err error, kind Hindrance) bool {
	notReady := AsNotReady(err)
	return notReady != nil && notReady.Kind == kind
}

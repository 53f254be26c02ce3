package fingerprint

import "slices"

// Option is a choice of a select, list box or radio group.
type Option struct {
	Label string `json:"label"`
	Value string `json:"value,omitempty"`
	// Alike is set where another option said the same, numbers aside.
	Alike bool `json:"alike,omitempty"`
}

// RecordOption returns options[chosen] as it is saved.
func RecordOption(options []Option, chosen int) Option {
	o := options[chosen]
	for i, other := range options {
		o.Alike = o.Alike || (i != chosen && shape(other.Label) == shape(o.Label))
	}
	return o
}

// Match returns the one option that a recorded one has become, or -1: it has the same label, the same
// label but for a count or price, or the same value where that is a name and not a place in the list.
func (o Option) Match(options []Option) int {
	ownValue := o.Value != "" && o.Value != o.Label
	for _, fits := range []func(Option) bool{
		func(now Option) bool { return now.Label == o.Label },
		func(now Option) bool {
			return hasLetter(o.Label) && (!ownValue || now.Value == o.Value) &&
				((!o.Alike && shape(now.Label) == shape(o.Label) && slices.Equal(identifiers(now.Label), identifiers(o.Label))) ||
					(ownValue && fold(withoutAmounts(now.Label)) == fold(withoutAmounts(o.Label))))
		},
		func(now Option) bool {
			isWord := hasLetter(o.Value) && !hasDigit(o.Value) && len(o.Value) > 1
			return ownValue && now.Value == o.Value && isWord && !opposite(fold(o.Label), fold(now.Label))
		},
	} {
		if at := slices.IndexFunc(options, fits); at >= 0 {
			if slices.ContainsFunc(options[at+1:], fits) || garbled(o.Label, options[at].Label) {
				break
			}
			return at
		}
	}
	return -1
}

package format

// Page is what the recording's pages and downloads showed.
type Page struct {
	// Flaws were there already, and Unseen are the steps whose element or text could not be seen. Both are tolerated.
	Flaws     []string   `json:"flaws,omitempty"`
	Unseen    []string   `json:"unseen,omitempty"`
	Downloads []Download `json:"downloads,omitempty"`
	Amounts   []Amount   `json:"amounts,omitempty"`
}

// Download is a step's file. Holds are the steps whose values were in it.
type Download struct {
	Step  string   `json:"step"`
	Kind  string   `json:"kind"`
	Holds []string `json:"holds,omitempty"`
}

// Amount is what the flow's own record showed under one label, at a step or at the "end".
type Amount struct {
	Step   string   `json:"step"`
	Label  string   `json:"label"`
	Values []string `json:"values"`
	// Given is a digest of the run's inputs. With others it is not checked.
	Given string `json:"given,omitempty"`
	// Basis is "measured" or "accepted". Without one it is not checked yet.
	Basis string `json:"basis,omitempty"`
}

package model

// Table is one of the app's database, with the rows that differ from when the flow began.
type Table struct {
	Name    string
	Columns []Column
	Rows    []Row
	// Long is set where only its newest rows are watched, and Unwatched where none is.
	Long, Unwatched bool
}

// Column is a table's.
type Column struct {
	Name string
	Key  bool
	// Refers is the table of which it holds a key, if the schema says.
	Refers string
}

func (c Column) String() string { return c.Name }

// Row is a table's, as it is now. Of one that has gone, only the key's cells are known.
type Row struct {
	Key   string
	Fate  Fate
	Cells []Cell
}

// Cell is a row's value in a column. NULL is empty.
type Cell struct {
	Text              string
	Changed, WasEmpty bool
}

// Fate is what a flow does to a table, or has done to a row.
type Fate string

// The fates.
const (
	Gains   Fate = "gains"
	Changes Fate = "changes"
	Loses   Fate = "loses"
	Stays   Fate = "stays"
	// KeepsNo is for a row that the flow adds and removes again.
	KeepsNo Fate = "keeps no"
)

// InTable is the method of an operation that stands for a table, whose name is its path.
const InTable = "TABLE"

// RowEffect makes an assertion one about a row of the app's database. Its Response then has a check for each column,
// in which a source with only Of is the key of that assertion's row.
type RowEffect struct {
	Does Fate `json:"does"`
	// Proves are the writes that it shows stored.
	Proves []string `json:"proves,omitempty"`
	// Alone is set where no other row of the table may be changed alike.
	Alone bool `json:"alone,omitempty"`
	// Watched is set where it counts only once learning has seen it again.
	Watched bool `json:"watched,omitempty"`
}

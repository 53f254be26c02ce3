package codec

import (
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// Document is an answer as values, each in its place, and in the records that hold it: objects, rows, a script's calls.
type Document struct {
	Leaves []Leaf
	// Cut is set where it is too large to be read whole.
	Cut bool

	groups          []group
	byText, byPlace map[string][]int32
	open            int32 // while it is built: the innermost group
	depth           int   // and how many texts within texts
	passing         bool  // and whether that is in a message
}

// Leaf is one value of a document.
type Leaf struct {
	Text string
	// Place is the same for the like value of every record, and in every run.
	Place string
	// Key is what it is called, and Within what its record is.
	Key, Within string
	Kind        Kind
	// Passing is set in a message that shows once, such as "Saved", and says nothing of what is stored.
	Passing bool
	group   int32
}

// Kind is what a value is in its document.
type Kind uint8

// The kinds.
const (
	Datum     Kind = iota
	Field          // the value of a form's field
	Said           // a text that a page shows
	Code           // a literal of a script
	Attribute      // that of an element, or a part of a link
)

// group is a run of leaves. An item is one of a list.
type group struct {
	parent, from, to int32
	item             bool
}

// The limits of a document: the size that is read whole, its leaves, and how deep texts may lie within texts.
const (
	maxWhole  = 4 << 20
	maxLeaves = 200_000
	maxInner  = 5
)

// Redirect starts the place of a segment of the address at which a call's redirects end.
const Redirect = "redirect:"

// Read makes a document of a body and its tree. landing is where the call led, as segments and a query.
func Read(body Body, tree gjson.Result, format Format, landing []string, query url.Values) *Document {
	d := &Document{groups: []group{{parent: -1}}, Cut: len(body.Content) > maxWhole}
	for i, segment := range landing {
		d.add(Leaf{Text: segment, Place: Redirect + value.Of(i).Raw, Within: append([]string{""}, landing...)[i]})
	}
	d.parameters(Redirect+"?", query, Datum)
	switch {
	case tree.Exists() && format != HTML && (format != Text || len(body.Content) <= 256):
		d.data(tree, Leaf{}, 0)
	case d.Cut:
	case strings.Contains(body.ContentType, "html") || format == HTML:
		d.markup(body.Content)
	default:
		d.code(body.Content)
	}
	if !d.Cut && strings.HasPrefix(body.ContentType, flightType) && tree.Exists() {
		d.code(body.Content) // beside an action's result, it has the page to draw
	}
	d.groups[0].to = int32(len(d.Leaves))
	d.byText, d.byPlace = map[string][]int32{}, map[string][]int32{}
	for i, leaf := range d.Leaves {
		d.byText[leaf.Text] = append(d.byText[leaf.Text], int32(i))
		d.byPlace[leaf.Place] = append(d.byPlace[leaf.Place], int32(i))
	}
	return d
}

func (d *Document) add(leaf Leaf) {
	d.Cut = d.Cut || len(d.Leaves) == maxLeaves
	if leaf.Text != "" && len(d.Leaves) < maxLeaves {
		leaf.group, leaf.Passing = d.open, d.passing
		d.Leaves = append(d.Leaves, leaf)
	}
}

func (d *Document) begin(item bool) {
	d.groups = append(d.groups, group{parent: d.open, from: int32(len(d.Leaves)), item: item})
	d.open = int32(len(d.groups) - 1)
}

func (d *Document) end() {
	g := &d.groups[d.open]
	g.to, d.open = int32(len(d.Leaves)), g.parent
}

// data adds a tree that stands where at says.
func (d *Document) data(tree gjson.Result, at Leaf, depth int) {
	const deepest = 32
	if tree.Type != gjson.JSON {
		at.Text = value.Text(tree)
		if at.Place == "" {
			at.Place = value.Whole
		}
		d.text(at)
		return
	}
	seen := 0
	tree.ForEach(func(key, child gjson.Result) bool {
		inner, isItem := at, tree.IsArray() || value.LooksLikeData(key.Str)
		inner.Place = value.Join(at.Place, "#")
		if !isItem {
			inner.Place, inner.Key, inner.Within = value.Join(at.Place, gjson.Escape(key.Str)), key.Str, at.Key
		}
		d.begin(isItem)
		if isItem && tree.IsObject() {
			d.add(Leaf{Text: key.Str, Place: inner.Place + "@key", Key: "id", Within: at.Key})
		}
		if depth < deepest {
			d.data(child, inner, depth+1)
		}
		d.end()
		seen++
		return !d.Cut || seen < value.MaxItems
	})
}

// text adds a value, and what it holds if it is JSON, markup, a link or a script.
func (d *Document) text(leaf Leaf) {
	text := strings.TrimSpace(leaf.Text)
	if len(text) < 2 || len(text) > maxWhole || d.depth == maxInner {
		d.add(leaf)
		return
	}
	d.depth++
	defer func() { d.depth-- }()
	hasTags := strings.Contains(text, "</") || strings.Contains(text, "/>") || (text[0] == '<' && strings.HasSuffix(text, ">"))
	isCode := strings.Contains(text, ");") || strings.Contains(text, `":`)
	switch {
	case (text[0] == '{' || text[0] == '[') && value.Parse(text).Exists():
		d.add(leaf)
		d.data(gjson.Parse(text), Leaf{Place: value.Join(leaf.Place, "@fromstr"), Key: leaf.Key, Kind: leaf.Kind}, 0)
	case hasTags && (text[0] == '<' || !isCode):
		d.add(Leaf{Text: leaf.Text, Place: leaf.Place, Key: leaf.Key, Kind: Attribute})
		d.markup(text)
	case isCode:
		d.add(Leaf{Text: leaf.Text, Place: leaf.Place, Key: leaf.Key, Kind: Attribute})
		d.code(text)
	default:
		d.add(leaf)
		if leaf.Kind == Code {
			d.link("code:link:", text)
		} else {
			d.link("link:", text)
		}
	}
}

// link adds the ids in an address, each after the segment that says what it is the id of, and its parameters.
func (d *Document) link(prefix, text string) {
	const longest = 2000
	if !strings.Contains(text, "?") && strings.Contains(text, "&") {
		text = "?" + text // a query by itself, which a script will send
	}
	isLink := text[0] == '/' || strings.HasPrefix(text, "http") || (strings.Contains(text, "?") && strings.Contains(text, "="))
	if !isLink || len(text) > longest || strings.Contains(text, " ") {
		return
	}
	address, err := url.Parse(text)
	if err != nil {
		return
	}
	parent := ""
	for segment := range strings.SplitSeq(address.Path+"/"+address.Fragment, "/") {
		if segment != "" && !value.CommonWord.MatchString(segment) || strings.Contains(segment, "-") {
			d.add(Leaf{Text: segment, Place: prefix + parent + "/", Within: parent, Kind: Attribute})
		}
		parent = segment
		if value.LooksLikeID(segment) {
			parent = "*"
		}
	}
	d.parameters(prefix+"?", address.Query(), Attribute)
}

func (d *Document) parameters(prefix string, query url.Values, kind Kind) {
	value.Walk(Form(query), 1, func(l value.Leaf) {
		d.add(Leaf{Text: l.Text(), Place: prefix + l.Key, Key: l.Key, Kind: kind})
	})
}

// Having lists the leaves that are a text, by their index.
func (d *Document) Having(text string) []int32 { return d.byText[text] }

// At lists the leaves in a place.
func (d *Document) At(place string) []int32 { return d.byPlace[place] }

// Span is the leaves from one index up to another.
type Span struct{ From, To int32 }

// Holds reports whether a leaf is among them.
func (s Span) Holds(leaf int32) bool { return s.From <= leaf && leaf < s.To }

// Around lists the groups that hold a leaf, from the innermost to the whole, and says of each whether it is a list's item.
func (d *Document) Around(leaf int32) func(func(Span, bool) bool) {
	return func(yield func(Span, bool) bool) {
		for at := d.Leaves[leaf].group; at >= 0; at = d.groups[at].parent {
			if g := d.groups[at]; !yield(Span{g.from, g.to}, g.item) {
				return
			}
		}
	}
}

// Record is the innermost item that holds a leaf, or else the whole document.
func (d *Document) Record(leaf int32) (record Span, isItem bool) {
	for record, isItem = range d.Around(leaf) {
		if isItem {
			break
		}
	}
	return record, isItem
}

// Items counts the items of all its lists.
func (d *Document) Items() (n int) {
	for _, g := range d.groups {
		if g.item && g.to > g.from {
			n++
		}
	}
	return n
}

package codec

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"edgepilot/oracle/internal/value"
)

// SaidAfter starts the place of a text on a page. The rest is its column's header, or else the text before it.
const SaidAfter = "text:"

// markupReader adds a page to a document.
type markupReader struct {
	*Document
	label   string   // the last text
	labelIn string   // the kind of element that had it
	column  string   // the header of the cell that is being read
	headers []string // of the table that is being read
}

func (d *Document) markup(content string) {
	r := &markupReader{Document: d}
	for _, node := range parseHTML(content) {
		r.node(node)
	}
}

func (r *markupReader) say(n *html.Node) {
	text, in := value.FoldSpace(n.Data), ""
	if text == "" {
		return
	}
	if n.Parent != nil {
		in = n.Parent.Data + "." + attributeOf(n.Parent, "class")
	}
	if in == r.labelIn { // it follows one of its own kind
		r.label = ""
	}
	label := strings.TrimRight(cmp.Or(r.column, r.label), ": ")
	if !value.IsWords(label) {
		label = ""
	}
	r.add(Leaf{Text: text, Place: SaidAfter + label, Key: label, Kind: Said})
	if len(value.Words(value.Head(text))) > 0 {
		r.label, r.labelIn = text, in
	}
}

func (r *markupReader) node(n *html.Node) {
	if n.Type == html.TextNode {
		r.say(n)
	}
	if n.Type != html.ElementNode || n.Data == "style" || n.Data == "svg" {
		return
	}
	isItem := isRow(n)
	r.begin(isItem)
	if isItem {
		r.label = ""
	}
	passing, column, headers := r.passing, r.column, r.headers
	r.passing = passing || isPassing(n)
	r.attributes(n)
	name := fieldName(n)
	switch n.Data {
	case "script":
		r.script(textOf(n))
	case "textarea":
		r.add(Leaf{Text: textOf(n), Place: "field:" + name, Key: name, Kind: Field})
	case "select":
		r.selected(n, name)
	case "table":
		r.column, r.headers = "", headersOf(n)
		fallthrough
	default:
		cell := 0
		for child := range n.ChildNodes() {
			if child.Data == "td" && child.Type == html.ElementNode && cell < len(r.headers) {
				r.column = r.headers[cell]
			}
			r.node(child)
			if child.Type == html.ElementNode {
				cell++
			}
		}
	}
	r.passing, r.column, r.headers = passing, column, headers
	r.end()
}

// fieldName is without the number of its row, as in lines[2][qty].
func fieldName(n *html.Node) string {
	parts := strings.Split(attributeOf(n, "name"), "[")
	for i, part := range parts[1:] {
		if strings.TrimLeft(part, "0123456789") == "]" {
			parts[i+1] = "]"
		}
	}
	return strings.Join(parts, "[")
}

func (r *markupReader) attributes(n *html.Node) {
	name := fieldName(n)
	for _, a := range n.Attr {
		leaf := Leaf{Text: a.Val, Place: "attribute:" + a.Key, Key: a.Key, Kind: Attribute}
		switch {
		case a.Key == "class" || a.Key == "style" || a.Key == "name" || a.Key == "type" || strings.HasPrefix(a.Key, "aria-"):
		case strings.HasPrefix(a.Key, "on") || strings.HasPrefix(a.Key, "@") || strings.HasSuffix(a.Key, "click"):
			r.code(a.Val)
		case name != "" && (a.Key == "value" || a.Key == "content"):
			_, checked := attribute(n, "checked")
			leaf.Place, leaf.Key = "option:"+name, name
			if checked || !attributeIs(n, "type", "checkbox", "radio") {
				leaf.Place, leaf.Kind = "field:"+name, Field
			}
			r.text(leaf)
		case a.Key == "id":
			stem := strings.TrimRight(a.Val, "0123456789")
			if cut := strings.LastIndexAny(a.Val, "_-") + 1; value.LooksRandom(a.Val[cut:]) {
				stem = a.Val[:cut]
			}
			r.add(Leaf{Text: a.Val[len(stem):], Place: "id:" + value.Unnumbered(stem), Key: stem + " id", Kind: Attribute})
			r.add(leaf)
		default:
			r.text(leaf)
		}
	}
}

func (r *markupReader) selected(list *html.Node, name string) {
	for option := range list.Descendants() {
		if _, is := attribute(option, "selected"); is {
			r.add(Leaf{Text: cmp.Or(attributeOf(option, "value"), textOf(option)), Place: "field:" + name, Key: name, Kind: Field})
		}
	}
}

func (r *markupReader) script(source string) {
	if data := value.Parse(source); data.Exists() {
		r.data(data, Leaf{Place: "script"}, 0)
	} else {
		r.code(source)
	}
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return strings.TrimSpace(text.String())
}

// headersOf are the texts of a table's first row, if that has nothing but headers, once for each column that they span.
func headersOf(table *html.Node) (headers []string) {
	for row := range table.Descendants() {
		if row.Data != "tr" || row.Type != html.ElementNode {
			continue
		}
		for cell := range row.ChildNodes() {
			if cell.Type == html.ElementNode && cell.Data != "th" && textOf(cell) != "" {
				return nil
			} else if cell.Type == html.ElementNode {
				span := min(max(value.Parse(attributeOf(cell, "colspan")).Int(), 1), 20)
				headers = append(headers, slices.Repeat([]string{value.FoldSpace(textOf(cell))}, int(span))...)
			}
		}
		break
	}
	return headers
}

// isPassing reports whether an element is a message.
func isPassing(n *html.Node) bool {
	class := attributeOf(n, "class")
	isMarked := class != "" && n.Data != "tr" && n.Data != "body" && slices.ContainsFunc(value.Words(class), func(word string) bool {
		return word == "flash" || word == "alert" || word == "toast" || word == "notice"
	})
	return isMarked || attributeIs(n, "role", "alert", "status")
}

// isRow reports whether an element is a table's row, a list's item or a card.
func isRow(n *html.Node) bool {
	if slices.Contains([]string{"tr", "li", "article"}, n.Data) || attributeIs(n, "role", "row", "listitem") {
		return true
	}
	class := attributeOf(n, "class")
	isTwin := func(sibling *html.Node, next func(*html.Node) *html.Node) bool {
		for sibling != nil && sibling.Type != html.ElementNode {
			sibling = next(sibling)
		}
		return sibling != nil && sibling.Data == n.Data && attributeIs(sibling, "class", class)
	}
	return n.Data == "div" && class != "" && (isTwin(n.PrevSibling, func(at *html.Node) *html.Node { return at.PrevSibling }) ||
		isTwin(n.NextSibling, func(at *html.Node) *html.Node { return at.NextSibling }))
}

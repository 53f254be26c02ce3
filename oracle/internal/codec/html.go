package codec

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"edgepilot/oracle/internal/value"
)

const maxHTML = 8 << 20

// The paths of an HTML body's tree. Its markup is no part of it.
const (
	// PageText is all that it says, with the values of its fields.
	PageText = "text"
	// PageAlerts are its messages that are marked as an error or an alert, and not as good news.
	// PageErrors are those of them that state a failure, by their style or their words.
	PageAlerts = "alerts"
	PageErrors = "errors"
)

type page struct {
	texts  []string
	alerts []string
	errors []string
}

func decodeHTML(body Body) gjson.Result {
	isMarkup := strings.Contains(body.mediaType, "html") || (isText(body) && strings.HasPrefix(strings.TrimSpace(body.Content), "<"))
	if !isMarkup || !strings.Contains(body.Content, "<") || len(body.Content) > maxHTML {
		return gjson.Result{}
	}
	p := &page{alerts: []string{}, errors: []string{}}
	for _, node := range parseHTML(body.Content) {
		p.read(node, false)
	}
	text := strings.Join(p.texts, " ")
	if len(p.errors) == 0 && text == value.Head(text) && value.TellsFailure(text) { // a piece that says nothing else
		p.errors = []string{text}
	}
	return value.Of(map[string]any{PageText: text, PageAlerts: p.alerts, PageErrors: p.errors})
}

func parseHTML(content string) []*html.Node {
	// In a template a piece keeps its rows and cells, which a document would drop outside a table.
	template := &html.Node{Type: html.ElementNode, Data: "template", DataAtom: atom.Template}
	nodes, _ := html.ParseFragment(strings.NewReader(content), template) // one that is nested too deep says nothing
	return nodes
}

func attributeOf(n *html.Node, name string) string {
	text, _ := attribute(n, name)
	return text
}

func attribute(n *html.Node, name string) (string, bool) {
	at := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	if at < 0 {
		return "", false
	}
	return n.Attr[at].Val, true
}

func attributeIs(n *html.Node, name string, values ...string) bool {
	return slices.Contains(values, attributeOf(n, name))
}

func (p *page) say(text string) {
	text = value.FoldSpace(text)
	if text != "" {
		p.texts = append(p.texts, text)
	}
}

// read gathers what a node says. Under quiet, nothing counts as an alert.
func (p *page) read(n *html.Node, quiet bool) {
	if n.Type == html.TextNode {
		p.say(n.Data)
	}
	if n.Type != html.ElementNode || n.Data == "script" || n.Data == "style" || n.Data == "noscript" {
		return
	}
	if n.Data == "input" && !attributeIs(n, "type", "hidden", "password", "checkbox", "radio") {
		p.say(attributeOf(n, "value"))
	}
	_, hidden := attribute(n, "hidden")
	if _, open := attribute(n, "open"); n.Data == "dialog" && !open {
		hidden = true
	}
	style, class := attributeOf(n, "style"), attributeOf(n, "class")
	isControl := slices.Contains([]string{"a", "button", "input", "select", "textarea"}, n.Data)
	quiet = quiet || hidden || isControl || strings.Contains(strings.ReplaceAll(style, " ", ""), "display:none")
	marked := !quiet && (value.ErrorClass.MatchString(class) || attributeIs(n, "role", "alert", "alertdialog"))
	from := len(p.texts)
	for child := range n.ChildNodes() {
		p.read(child, quiet || marked)
	}
	said := p.texts[from:]
	if len(said) == 0 {
		return
	}
	// A page may hold its confirmations ready, where only a style sheet hides them.
	if marked {
		if text := value.Head(strings.Join(said, " ")); !attributeIs(n, "role", "alertdialog") || value.TellsFailure(text) {
			p.alert(text, class, attributeIs(n, "role", "alert", "alertdialog"))
		}
	}
}

const maxAlerts = 60

// alert notes a message once, however many rows repeat it.
func (p *page) alert(text, class string, byRole bool) {
	isBadge := !byRole && len(value.Words(strings.Trim(text, "0123456789.,-$€£ "))) < 2 && !value.TellsFailure(text)
	saysTheSame := func(known string) bool { return value.SameWording(known, text) }
	if isBadge || len(p.alerts) >= maxAlerts || slices.ContainsFunc(p.alerts, saysTheSame) {
		return
	}
	if value.ErrorClass.MatchString(class) || value.TellsFailure(text) {
		p.errors = append(p.errors, text)
	} else if value.GoodClass.MatchString(class) || slices.ContainsFunc(value.Words(text), value.IsGood) {
		return
	}
	p.alerts = append(p.alerts, text)
}

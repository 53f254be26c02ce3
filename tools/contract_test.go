package tools_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tiktoken-go/tokenizer"

	"edgepilot/scenarios"
)

func countTokens(t testing.TB, text string) int {
	t.Helper()
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	if err != nil {
		t.Fatal(err)
	}
	count, err := codec.Count(text)
	if err != nil {
		t.Fatal(err)
	}
	return count
}

func toolList(t *testing.T) (list string, instructions string) {
	t.Helper()
	s := own(t, scenarios.Config{})
	listed, err := s.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(listed.Tools)
	if err != nil {
		t.Fatal(err)
	}
	return string(data), s.InitializeResult().Instructions
}

func TestToolListFitsItsBudget(t *testing.T) {
	list, instructions := toolList(t)
	tokens := countTokens(t, list)
	t.Logf("the tool list takes %d tokens, and the instructions %d bytes", tokens, len(instructions))
	if tokens >= 3200 {
		t.Errorf("the tool list takes %d tokens, and must stay under 3,200", tokens)
	}
	if len(instructions) > 2000 { // clients cut them at about 2,048
		t.Errorf("the instructions are %d bytes long", len(instructions))
	}
}

func describeArguments(schema gjson.Result, prefix string) (rows string) {
	properties := schema.Get("properties").Map()
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		p := properties[name]
		join := func(list gjson.Result, with string) string {
			var words []string
			for _, word := range list.Array() {
				words = append(words, word.Str)
			}
			return strings.Join(words, with)
		}
		kind := p.Get("type").Str + join(p.Get("anyOf.#.type"), ", ")
		if kind == "" {
			kind = "NOT ONE TYPE, WHICH GEMINI REFUSES"
		}
		if values := join(p.Get("enum"), "`, `") + join(p.Get("items.enum"), "`, `"); values != "" {
			kind += " of `" + values + "`"
		}
		required := ""
		if strings.Contains(schema.Get("required").Raw, `"`+name+`"`) {
			required = "yes"
		}
		rows += fmt.Sprintf("| `%s%s` | %s | %s | %s |\n", prefix, name, kind, required, p.Get("description").Str) + describeArguments(p.Get("items"), name+"[].")
	}
	return rows
}

// The reference is the snapshot of the tools' schemas: a change to the contract shows as its diff.
func TestToolReferenceIsCurrent(t *testing.T) {
	list, instructions := toolList(t)
	want := "# Tool reference\n\nGenerated from the registered tools by `make generate`.\n\n## What the server tells an agent\n\n> " +
		strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(instructions), "\n", "\n> "), "> \n", ">\n") + "\n"
	for _, tool := range gjson.Parse(list).Array() {
		want += fmt.Sprintf("\n## %s\n\n%s\n", tool.Get("name").Str, tool.Get("description").Str)
		if tool.Get("annotations.readOnlyHint").Bool() {
			want += "\nRead-only.\n"
		}
		if rows := describeArguments(tool.Get("inputSchema"), ""); rows != "" {
			want += "\n| Argument | Type | Required | Notes |\n| --- | --- | --- | --- |\n" + rows
		}
	}
	path := filepath.Join(source, "..", "docs", "tools.md")
	if *update {
		write(t, path, want)
	} else if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("docs/tools.md is out of date: run make generate (%v)", err)
	}
}

func TestShoppingByRefsTakesFewTokens(t *testing.T) {
	t.Parallel()
	const nav = `<nav><a href="/">Shop</a> <a href="/cart">Cart</a></nav>`
	s, app := shared(t), serve(t, map[string]string{
		"/": nav + `<h1>Products</h1><p role="status" id="st">0 items</p><ul id="l"></ul><script>
			l.innerHTML = ['Vase', 'Bowl', 'Stool', 'Quilt', 'Clock'].flatMap((ware) => 'Oak Ash Pine Teak Rose Sage Moss Clay Sand Reed'.split(' ').map((kind) => kind + ' ' + ware))
			.map((name, i) => '<li><h2>' + name + '</h2><p>$' + (10 + i) + '.00</p><button onclick="did(' + i + ').then(() => st.textContent = \'1 items\')">Add to cart</button>').join('')</script>`,
		"/cart": nav + `<h1>Your cart</h1><ul><li>Pine Stool</ul><a href="/pay">Checkout</a>`,
		"/pay": nav + `<main><h1>Checkout</h1><form onsubmit="did('order').then(() => parentNode.innerHTML = '<h1>Thank you</h1>'); return false">
			<p><label>Name <input id="a"></label><p><label>Address <input id="a"></label><p><label>Zip code <input id="a"></label><button>Place order</button></form></main>`,
	})
	replies := s.must(t, "navigate", args{"url": app.URL}) + s.must(t, "snapshot", nil, "$59.00")
	ref := func(pattern string) string {
		all := regexp.MustCompile(`(?s)`+pattern+`.*?\[ref=(e\d+)\]`).FindAllStringSubmatch(replies, -1)
		return all[len(all)-1][1]
	}
	for _, pattern := range []string{`row "Pine Stool \| \$32.00.*?button`, `link "Cart"`, `link "Checkout"`} {
		replies += s.must(t, "click", args{"target": ref(pattern)})
	}
	for _, label := range []string{"Name", "Address", "Zip code"} {
		replies += s.must(t, "fill", args{"target": ref(`- textbox "` + label), "value": "1 Main St"})
	}
	replies += s.must(t, "click", args{"target": ref(`button "Place order"`)}, "Thank you")
	app.did(t, "22; order")
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "snapshot", args{"find": "Pine Stool"}, `$32.00" [ref=`)
	tokens := countTokens(t, replies)
	if t.Logf("the replies take %d tokens", tokens); tokens >= 1900 {
		t.Errorf("the replies take %d tokens, and must stay under 1,900", tokens)
	}
}

func TestNoReplyIsOver8000Tokens(t *testing.T) {
	t.Parallel()
	s, app := borrow(t, true), serve(t, map[string]string{"/": `<script>
		const junk = (n) => times(n, () => String.fromCodePoint(0x9c00 + Math.random() * 100 | 0, 33 + Math.random() * 90 | 0, 97 + Math.random() * 26 | 0));
		document.write(times(40, () => '<p></p>')); for (const p of document.querySelectorAll('p')) p.textContent = junk(700);
		for (let i = 0; i < 600; i++) console.error(junk(100)); post('/noise', { text: junk(90000) })</script>`})
	for _, c := range []struct {
		tool      string
		arguments args
	}{{"navigate", args{"url": app.URL}}, {"snapshot", nil}, {"snapshot", args{"part": 2}}, {"snapshot", args{"find": "a"}}, {"console", nil}} {
		if tokens := countTokens(t, s.must(t, c.tool, c.arguments)); tokens > 8000 {
			t.Errorf("%s takes %d tokens", c.tool, tokens)
		}
	}
	if tokens := countTokens(t, s.shownCall(t, "POST /noise")); tokens > 8000 {
		t.Errorf("a call takes %d tokens", tokens)
	}
}

func TestAToolThatMayResetOrReplayIsDestructive(t *testing.T) {
	list, _ := toolList(t)
	for name, harmless := range map[string]bool{"new_scenario": false, "replay": false, "navigate": false, "expect": true} {
		tool := gjson.Get(list, `#(name=="`+name+`")`)
		if hint := tool.Get("annotations.destructiveHint"); !tool.Exists() || (hint.Type == gjson.False) != harmless {
			t.Errorf("%s has the annotations %s", name, tool.Get("annotations"))
		}
	}
}

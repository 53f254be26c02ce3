package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"edgepilot/session/internal/cdp"
	"edgepilot/session/internal/wait"
)

const (
	maxMessages    = 200 // of errors, and as many of the rest
	maxMessageSize = 500
)

// Message is a line of the console, or an uncaught exception.
type Message struct {
	Seq   int64
	Level string // log, warning, error and so on; "uncaught" for an exception
	Text  string
	// Uncaught is set for an exception or an unhandled rejection, and Source is the address of the script that threw, if known.
	Uncaught bool
	Source   string
}

// IsError reports whether the message tells of an error.
func (m Message) IsError() bool {
	return m.Level == "error" || m.Level == "uncaught" || m.Level == "assert"
}

// consoleLog keeps errors apart, so that a flood of other lines does not push them out.
type consoleLog struct {
	errors, others []Message
	dropped        int
}

func (c *consoleLog) add(level, text, source string) Message {
	if len(text) > maxMessageSize {
		// Cutting at a space never leaves the start of a secret that could no longer be recognised.
		text = text[:strings.LastIndexAny(text[:maxMessageSize], " \n\"")+1] + "…"
	}
	message := Message{Seq: wait.Mark(), Level: level, Text: text, Uncaught: level == "uncaught", Source: source}
	list := &c.others
	if message.IsError() {
		list = &c.errors
	}
	if len(*list) >= maxMessages {
		*list = (*list)[1:]
		c.dropped++
	}
	*list = append(*list, message)
	return message
}

// Logged takes a line of the console.
func (t *Target) Logged(e *runtime.EventConsoleAPICalled) {
	words := make([]string, len(e.Args))
	for i, arg := range e.Args {
		words[i] = describeValue(arg)
	}
	defer t.pages.lock()()
	t.pages.console.add(string(e.Type), strings.Join(words, " "), "")
}

// Complained takes an error of the browser's own, such as a refusal by CORS or CSP. A failed request is told of with the traffic.
func (t *Target) Complained(e *log.EventEntryAdded) {
	if e.Entry != nil && e.Entry.Level == "error" && e.Entry.Source != "network" {
		defer t.pages.lock()()
		t.pages.console.add("error", e.Entry.Text, "")
	}
}

// Threw takes an uncaught exception or rejection.
func (t *Target) Threw(e *runtime.EventExceptionThrown) {
	text := e.ExceptionDetails.Text
	if thrown := e.ExceptionDetails.Exception; thrown != nil {
		text, _, _ = strings.Cut(describeValue(thrown), "\n")
	}
	source := e.ExceptionDetails.URL
	if stack := e.ExceptionDetails.StackTrace; stack != nil && len(stack.CallFrames) > 0 {
		source = cmp.Or(stack.CallFrames[0].URL, source)
	}
	c := t.pages
	defer c.change()()
	message := c.console.add("uncaught", text, source)
	if last := len(c.events) - 1; last < 0 || c.events[last].Text != message.Text {
		c.log(Event{Kind: PageError, Tab: t.tab, Text: message.Text})
	}
}

func describeValue(value *runtime.RemoteObject) string {
	var text string
	if value.Type == "string" && cdp.Decode(value.Value, &text) == nil {
		return text
	}
	if value.Preview != nil && value.Subtype != "error" {
		parts := make([]string, len(value.Preview.Properties))
		for i, property := range value.Preview.Properties {
			parts[i] = property.Name + ": " + property.Value
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return cmp.Or(value.Description, string(value.Value), string(value.Type))
}

// Console returns the latest messages in order, and how many earlier ones were dropped.
func (c *Context) Console() (messages []Message, dropped int) {
	defer c.lock()()
	messages = slices.Concat(c.console.errors, c.console.others)
	slices.SortFunc(messages, func(a, b Message) int { return cmp.Compare(a.Seq, b.Seq) })
	return messages, c.console.dropped
}

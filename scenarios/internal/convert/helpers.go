package convert

import (
	_ "embed"
	"regexp"
	"strings"
)

// The helpers that exported code calls. In the TypeScript files each paragraph declares one name.
var (
	//go:embed runtime/shared.ts
	sharedHelpers string
	//go:embed runtime/playwright.ts
	playwrightHelpers string
	//go:embed runtime/cypress.ts
	cypressHelpers string
	//go:embed runtime/Flow.java
	javaFlow string
	//go:embed runtime/Traffic.java
	javaTraffic string
	//go:embed runtime/Values.java
	javaValues string
)

var (
	declaration = regexp.MustCompile(`(?m)^(?:async function|function|const|type) (\w+)`)
	// A name that follows a dot is a property, and a comment or a string uses no name.
	nameOrProse = regexp.MustCompile(`(?m)'(?:\\.|[^'\\\n])*'|/\*\*(?s:.*?)\*/|^\s*//.*|\.\.\.|\.?\w+:?`)
)

// helpersFor returns those paragraphs of a TypeScript library that the code needs, in their order.
func helpersFor(code, library string) string {
	paragraphs := strings.Split(strings.TrimSpace(strings.ReplaceAll(library, "\r\n", "\n")), "\n\n")
	declares := map[string]int{}
	for i, paragraph := range paragraphs {
		if found := declaration.FindStringSubmatch(paragraph); found != nil {
			declares[found[1]] = i
		}
	}
	needed := map[int]bool{}
	var follow func(text string)
	follow = func(text string) {
		for _, name := range nameOrProse.FindAllString(text, -1) {
			if i, ok := declares[name]; ok && !needed[i] {
				needed[i] = true
				follow(paragraphs[i])
			}
		}
	}
	follow(code)
	var out strings.Builder
	for i, paragraph := range paragraphs {
		if needed[i] {
			out.WriteString("\n" + paragraph + "\n")
		}
	}
	return out.String()
}

// originTable declares the recorded origins in TypeScript.
func (c *code) originTable(p *plan) {
	c.linef("const recordedOrigins: Record<string, string> = {")
	for _, origin := range p.origins() {
		c.linef("%s: %s,", c.quote(origin.Name), c.quote(origin.URL))
	}
	c.linef("};")
}

// heading says where a file came from.
func (c *code) heading(p *plan) {
	c.comment("Exported by edge-pilot from the scenario " + p.Name + ".")
	if p.Description != "" {
		c.comment("What it tests: " + p.Description)
	}
}

// withHelpers is a TypeScript test followed by the helpers that it uses.
func (c *code) withHelpers(library string) string {
	return c.String() + "\n// Helpers\n" + helpersFor(c.String(), library+"\n"+sharedHelpers)
}

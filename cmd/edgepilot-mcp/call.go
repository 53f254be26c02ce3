package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// runCalls makes the tool calls of a script, one a line, as an agent would. It stops at the first that fails, but for a replay,
// whose failure the next calls may mend.
func runCalls(ctx context.Context, o *options, script io.Reader, out io.Writer) int {
	call, disconnect, err := connect(ctx, o.config, nil)
	if err != nil {
		fmt.Fprintln(out, "ERROR:", err)
		return exitError
	}
	defer disconnect()
	code, lines := exitGreen, bufio.NewScanner(transform.NewReader(script, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan() && ctx.Err() == nil; number++ {
		tool, given, _ := strings.Cut(strings.TrimSpace(lines.Text()), " ")
		if tool == "" || strings.HasPrefix(tool, "#") {
			continue
		}
		arguments, decoder := map[string]any{}, json.NewDecoder(strings.NewReader(given))
		decoder.UseNumber()
		if given != "" && (!json.Valid([]byte(given)) || decoder.Decode(&arguments) != nil) {
			fmt.Fprintf(out, "ERROR: line %d: write a tool's name, and then its arguments as a JSON object\n", number)
			return exitError
		}
		text, failed := call(tool, arguments)
		fmt.Fprintln(out, inert(text))
		code = map[bool]int{true: exitFail, false: exitGreen}[failed]
		if failed && tool != "replay" {
			return code
		}
	}
	if err := lines.Err(); err != nil {
		fmt.Fprintln(out, "ERROR:", err)
		return exitError
	}
	return code
}

package tools_test

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// flow is one case of testdata/flows, whose README explains the notation.
type flow struct {
	name   string
	routes map[string]string
	script []string
}

func loadFlows(t testing.TB) map[string][]flow {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(source, "testdata", "flows", "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no flows: %v", err)
	}
	flows := map[string][]flow{}
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		group := strings.TrimSuffix(filepath.Base(file), ".txtar")
		for _, section := range archive.Files {
			f, route := flow{name: section.Name, routes: map[string]string{}}, "/"
			for line := range strings.Lines(string(section.Data)) {
				if step, ok := strings.CutPrefix(line, "> "); ok {
					f.script = append(f.script, strings.TrimSpace(step))
				} else if next, ok := strings.CutPrefix(line, "@ "); ok {
					route = strings.TrimSpace(next)
				} else {
					f.routes[route] += line
				}
			}
			flows[group] = append(flows[group], f)
		}
	}
	return flows
}

// needsWindows matches the flows about what the full browser does in its own way.
var needsWindows = regexp.MustCompile(`\btabs?\b|popup|download|clipboard|copied|permission|leaving|worker|prefetch`)

func TestFlows(t *testing.T) {
	t.Parallel()
	write(t, "files/letter.txt", "Dear team")
	write(t, "files/photo.txt", "A photo")
	for group, flows := range loadFlows(t) {
		for _, f := range flows {
			t.Run(group+"/"+f.name, func(t *testing.T) {
				t.Parallel()
				(&script{t: t, server: borrow(t, !needsWindows.MatchString(f.name)), app: serve(t, f.routes)}).run(f.script)
			})
		}
	}
}

// refusalMS is a step's wait where a replay is meant to fail, and so uses all of it.
const refusalMS = 2500

type script struct {
	t testing.TB
	*server
	app            *app
	reply, effects string
	saved, checked bool
	refs           map[string]string
}

func (s *script) run(lines []string) {
	s.t.Helper()
	s.refs = map[string]string{}
	if !strings.HasPrefix(lines[0], "navigate") {
		s.step("navigate $APP/")
	}
	for i, line := range lines {
		s.step(line)
		rest := slices.DeleteFunc(slices.Clone(lines[i+1:]), func(next string) bool { return strings.HasPrefix(next, "did") })
		if strings.HasPrefix(s.reply, "FAIL") && strings.Contains(line, " FAIL") && (len(rest) == 0 || !strings.HasPrefix(rest[0], "= ")) {
			s.t.Fatalf("the flow does not check why it fails:\n%s", s.reply)
		}
	}
	if !s.checked {
		s.t.Fatal("the flow checks nothing")
	}
}

func (s *script) step(line string) {
	s.t.Helper()
	line, fails := strings.CutPrefix(line, "! ")
	verb, rest, _ := strings.Cut(line, " ")
	switch verb {
	case "=":
		has(s.t, randomID.ReplaceAllString(s.reply, "${1}NEW"), s.app.fill(rest))
	case "!=":
		if strings.Contains(s.reply, s.app.fill(rest)) {
			s.t.Fatalf("%q should not be in:\n%s", rest, s.reply)
		}
	case "did":
		s.effects = rest
		s.app.did(s.t, rest)
	case "file":
		s.reply = read(s.t, s.file("flow"))
	case "call":
		s.reply = s.shownCall(s.t, "POST "+rest)
	case "ref":
		name, pattern, _ := strings.Cut(rest, " ")
		s.refs[name] = s.point(pattern)
	case "save":
		s.reply, s.saved = s.must(s.t, "save_scenario", args{"name": "flow", "verify": false, "overwrite": true}), true
		s.must(s.t, "new_scenario", nil) // the recorded page may still be calling
	case "again":
		verdict, more, _ := strings.Cut(rest, " ")
		s.replay(cmp.Or(verdict, "PASS"), more)
		s.app.did(s.t, s.effects)
	case "repeat":
		count, again, _ := strings.Cut(rest, " ")
		times, _ := strconv.Atoi(count)
		for range times {
			s.step(again)
		}
	case "follow":
		s.follow(rest)
	case "changed":
		s.app.setLater(true)
	case "later", "replay":
		verdict, more, _ := strings.Cut(rest, " ")
		if verb == "later" && !s.saved {
			s.step("save")
		}
		s.app.setLater(s.app.later || verb == "later")
		s.replay(verdict, more)
	default:
		tool, arguments := s.arguments(verb, s.app.fill(rest))
		var failed bool
		if s.reply, failed = s.call(s.t, tool, arguments); failed != fails {
			s.t.Fatalf("%s: isError is %v:\n%s", line, failed, s.reply)
		}
		s.saved = s.saved || (tool == "save_scenario" && !failed && arguments["name"] == "flow")
		return
	}
	s.checked = true
}

var advisedCall = regexp.MustCompile(`(replay|edit_scenario) (\{\S+\})[;.]`)

// follow makes the three calls that add a question's answer, as the last reply spells them.
func (s *script) follow(answer string) {
	s.t.Helper()
	calls := advisedCall.FindAllStringSubmatch(s.reply, -1)
	if len(calls) != 3 {
		s.t.Fatalf("want three calls in:\n%s", s.reply)
	}
	s.replay("FAIL", calls[0][2])
	has(s.t, s.reply, calls[1][0], calls[2][0])
	s.step(answer)
	s.replay("HEALED", calls[1][2])
	s.step(calls[2][1] + " " + calls[2][2])
}

func (s *script) replay(verdict, more string) {
	s.t.Helper()
	if !s.saved {
		s.step("save")
	}
	arguments := args{"name": "flow"}
	if verdict == "FAIL" {
		arguments["timeout_ms"] = refusalMS
	}
	s.decode(more, &arguments)
	var failed bool
	if s.reply, failed = s.call(s.t, "replay", arguments); !strings.HasPrefix(s.reply, verdict) || failed != (verdict == "FAIL" || verdict == "ERROR") {
		s.t.Fatalf("want %s, got (isError %v):\n%s", verdict, failed, s.reply)
	}
}

func (s *script) decode(text string, into *args) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(s.app.fill(text)), into); err != nil && text != "" {
		s.t.Fatalf("%s: %v", text, err)
	}
}

// point turns /pattern/ into the ref on the first snapshot line that it matches, and $name into a kept one.
func (s *script) point(target string) string {
	s.t.Helper()
	if ref := s.refs[strings.TrimPrefix(target, "$")]; ref != "" {
		return ref
	}
	if !strings.HasPrefix(target, "/") {
		return target
	}
	found := regexp.MustCompile(`(?s)` + strings.Trim(target, "/") + `.*?\[ref=(e\d+)\]`).FindStringSubmatch(s.must(s.t, "snapshot", nil))
	if found == nil {
		s.t.Fatalf("no snapshot line matches %s", target)
	}
	return found[1]
}

func (s *script) arguments(verb, rest string) (string, args) {
	s.t.Helper()
	arguments := args{}
	if at := strings.Index(" "+rest, ` {"`); at >= 0 && verb != "edit" {
		s.decode(rest[at:], &arguments)
		rest = strings.TrimSpace(rest[:at])
	}
	first, second, hasSecond := strings.Cut(rest, " =>")
	second = strings.TrimSpace(second)
	switch {
	case rest == "":
	case verb == "navigate":
		arguments["url"] = rest
	case verb == "see":
		verb, arguments["kind"], arguments["value"] = "expect", "text", rest
	case verb == "press":
		if arguments["key"] = first; hasSecond {
			arguments["target"] = s.point(second)
		}
	case verb == "edit":
		var edits []any
		if err := json.Unmarshal([]byte(second), &edits); err != nil {
			s.t.Fatalf("%s: %v", second, err)
		}
		verb, arguments["name"], arguments["edits"] = "edit_scenario", first, edits
	default:
		if arguments["target"] = s.point(first); hasSecond && verb == "drag" {
			arguments["to"] = s.point(second)
		} else if hasSecond {
			arguments["value"] = second
		}
	}
	return verb, arguments
}

// randomID finds the id of what was added to a saved scenario.
var randomID = regexp.MustCompile(`\b([sa])\d{3,}\b`)

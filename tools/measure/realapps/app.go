package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

//go:embed apps parts
var definitions embed.FS

// app is one definition. README.md explains the fields.
type app struct {
	name, group, folder string

	Title    string
	Stack    string
	Releases []release
	Start    []string
	Ready    string
	Flow     []step
	Pause    int
	Write    *regexp.Regexp
	Nth      int
	Ask      string
	Effect   *regexp.Regexp
	Gone     *regexp.Regexp
	Drift    string
	Alarm    string
	Changes  []change
}

// release is a set of pinned packages. The first one names it.
type release struct {
	Conda []string
	Npm   []string
}

func (r release) packages() []string { return slices.Concat(r.Conda, r.Npm) }

func (r release) version() string {
	first := slices.Concat(r.Npm, r.Conda)[0] // beside npm's, conda's are what the app runs on
	return first[strings.LastIndexAny(first, "=@")+1:]
}

// change is a way in which the app alters itself when it is started with CHANGE set to the name.
type change struct {
	Name string
	Want string
	Says string
}

// step is a tool call, written as [tool, arguments].
type step struct {
	tool      string
	arguments map[string]any
}

func (s *step) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&s.tool, &s.arguments})
}

func load(file string) (*app, error) {
	data, err := definitions.ReadFile(file)
	if err != nil {
		return nil, err
	}
	group, _, _ := strings.Cut(file, "/")
	a := &app{name: strings.TrimSuffix(path.Base(file), ".json"), group: group, folder: path.Dir(file)}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(a); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(a.Releases) == 0 || len(a.Flow) == 0 || a.Ask == "" || a.Effect == nil || (a.Write == nil && len(a.Changes) == 0) {
		return nil, fmt.Errorf("%s needs releases, a flow, ask, effect, and write or changes", file)
	}
	return a, nil
}

// choose loads the apps with these names, or in these groups or folders; without names, all.
func choose(names []string) ([]*app, error) {
	files, err := fs.Glob(definitions, "*/*/*.json")
	if err != nil {
		return nil, err
	}
	var chosen []*app
	unknown := slices.Clone(names)
	for _, file := range files {
		a, err := load(file)
		if err != nil {
			return nil, err
		}
		means := func(name string) bool { return name == a.name || name == a.group || name == path.Base(a.folder) }
		if len(names) == 0 || slices.ContainsFunc(names, means) {
			chosen = append(chosen, a)
		}
		unknown = slices.DeleteFunc(unknown, means)
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("there is no app or group %q", unknown[0])
	}
	return chosen, nil
}

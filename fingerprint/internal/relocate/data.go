package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"edgepilot/fingerprint"
)

// site is one line of the file: the new version's elements, and the old elements to find among them.
type site struct {
	Site       string
	Candidates []properties
	Targets    []target
}

type target struct {
	Old    properties
	Match  int
	Accept []int
}

type properties struct {
	Tag, Cls, Name, ID, Href, Alt, XPath, Text string
	NeighborText                               string `json:"neighbor_text"`
	IsButton                                   bool   `json:"is_button"`
	X, Y, W, H                                 float64
}

func readSites(path string) ([]site, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var sites []site
	targets := 0
	for decoder := json.NewDecoder(file); ; {
		var s site
		if err := decoder.Decode(&s); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s, site %d: %w", path, len(sites)+1, err)
		}
		sites = append(sites, s)
		targets += len(s.Targets)
	}
	if targets == 0 {
		return nil, fmt.Errorf("%s has no targets", path)
	}
	return sites, nil
}

// recorded returns the targets' fingerprints. They are all that the data has of the old page.
func (s site) recorded() []fingerprint.Fingerprint {
	var old []properties
	for _, t := range s.Targets {
		old = append(old, t.Old)
	}
	page := survey(old)
	prints := make([]fingerprint.Fingerprint, len(page))
	for i := range page {
		prints[i] = fingerprint.Record(page, i, fingerprint.Made{})
	}
	return prints
}

// survey describes elements as the page script would, as far as the data allows.
func survey(all []properties) []fingerprint.Element {
	page := make([]fingerprint.Element, len(all))
	for i, p := range all {
		page[i] = fingerprint.Element{
			Role: p.role(), Tag: p.Tag, Text: cmp.Or(p.Text, p.Alt), ID: p.ID, Field: p.Name, Href: p.Href, Classes: p.Cls,
			Near: p.NeighborText, Before: neighbour(all, i, -1), After: neighbour(all, i, 1),
			Path: strings.TrimPrefix(p.XPath, "/"), Box: fingerprint.Box{X: int(p.X), Y: int(p.Y), W: int(p.W), H: int(p.H)},
		}
	}
	return page
}

func neighbour(all []properties, of, step int) string {
	for i := of + step; i >= 0 && i < len(all); i += step {
		nested := strings.HasPrefix(all[i].XPath, all[of].XPath) || strings.HasPrefix(all[of].XPath, all[i].XPath)
		if all[i].role() != "generic" && !nested {
			return cmp.Or(all[i].Text, all[i].Tag)
		}
	}
	return "(none)"
}

func (p properties) role() string {
	if p.IsButton && p.Tag != "a" {
		return "button"
	}
	return cmp.Or(roles[p.Tag], "generic")
}

var roles = map[string]string{"a": "link", "input": "textbox", "select": "combobox"}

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

func (s site) elements() []fingerprint.Element {
	elements := make([]fingerprint.Element, len(s.Candidates))
	for i, candidate := range s.Candidates {
		elements[i] = candidate.element()
	}
	return elements
}

func (p properties) element() fingerprint.Element {
	return fingerprint.Element{
		Tag: p.Tag, Text: cmp.Or(p.Text, p.Alt), ID: p.ID, Field: p.Name, Href: p.Href, Classes: p.Cls, Near: p.NeighborText,
		Path: strings.TrimPrefix(p.XPath, "/"), Box: fingerprint.Box{X: int(p.X), Y: int(p.Y), W: int(p.W), H: int(p.H)},
	}
}

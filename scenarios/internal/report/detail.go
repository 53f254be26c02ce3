package report

import (
	"encoding/json"
	"image"
	"os"
	"path/filepath"

	"edgepilot/scenarios/format"
)

// Detail is what a report shows beside a step.
type Detail struct {
	// Picture is today's. Before is the recording's or the last green run's, for a step that failed or healed.
	Picture, Before       *Picture
	Calls, Checks, Errors []string
}

// Picture is a viewport of Size, in which a step's element is at Mark. Its secrets are painted over.
type Picture struct {
	JPEG []byte          `json:"-"`
	Size image.Point     `json:"size"`
	Mark image.Rectangle `json:"mark,omitzero"`
}

// Pictures are those of a scenario's steps, by their ids.
type Pictures map[string]*Picture

// picturesFile is beside a scenario's runs, and so out of version control.
const picturesFile = "pictures.json"

// storedPictures holds an image once, however many steps share it.
type storedPictures struct {
	Images [][]byte                 `json:"images"`
	Steps  map[string]storedPicture `json:"steps"`
}

type storedPicture struct {
	Picture
	Image int `json:"image"`
}

// Save keeps the pictures as those with which a scenario's later runs are compared.
func (p Pictures) Save(store format.Store, name string) error {
	stored, places := storedPictures{Steps: map[string]storedPicture{}}, map[*byte]int{}
	for step, picture := range p {
		if _, known := places[&picture.JPEG[0]]; !known {
			places[&picture.JPEG[0]], stored.Images = len(stored.Images), append(stored.Images, picture.JPEG)
		}
		stored.Steps[step] = storedPicture{*picture, places[&picture.JPEG[0]]}
	}
	path, err := store.Path("runs", name, picturesFile)
	if err != nil {
		return err
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return format.WriteScratch(path, data)
}

// LoadPictures reads what Save kept. A scenario that was recorded on another machine has none.
func LoadPictures(store format.Store, name string) Pictures {
	var stored storedPictures
	pictures := Pictures{}
	if data, err := os.ReadFile(filepath.Join(store.Dir, "runs", name, picturesFile)); err != nil || json.Unmarshal(data, &stored) != nil {
		return pictures
	}
	for step, picture := range stored.Steps {
		if picture.Image >= 0 && picture.Image < len(stored.Images) {
			picture.JPEG = stored.Images[picture.Image]
			pictures[step] = &picture.Picture
		}
	}
	return pictures
}

package main

import (
	"os"
	"path/filepath"
	"strings"
)

// enterProject moves to the project that a client names, where it has started us outside any. It reports whether we are in one.
func enterProject() bool {
	here, _ := os.Getwd() // without one, nothing is compared
	home, _ := os.UserHomeDir()
	if here != home && here != filepath.Dir(here) {
		return true
	}
	// Cursor lists every folder of its workspace.
	first, _, _ := strings.Cut(os.Getenv("WORKSPACE_FOLDER_PATHS"), ",")
	return os.Chdir(first) == nil || os.Chdir(os.Getenv("CLAUDE_PROJECT_DIR")) == nil
}

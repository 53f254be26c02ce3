// Package chrome finds, starts and ends the browser.
package chrome

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Find returns the browser's executable: the one given, or else the first Chrome, Chromium or Edge installed.
func Find(given string) (string, error) {
	if given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			return "", fmt.Errorf("no Chrome at %s: correct --executable-path, or leave it out to use an installed one", given)
		}
		return path, nil
	}
	for _, candidate := range candidates() {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no Chrome, Chromium or Edge was found: install one, or pass --executable-path")
}

func candidates() []string {
	var paths []string
	switch runtime.GOOS {
	case "darwin":
		home, _ := os.UserHomeDir() // without a home, only /Applications is searched
		for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
			for _, root := range []string{"/", home} {
				paths = append(paths, filepath.Join(root, "Applications", app+".app", "Contents", "MacOS", app))
			}
		}
	case "windows":
		windowsApps := []string{
			`Google\Chrome\Application\chrome.exe`,
			`Chromium\Application\chrome.exe`,
			`Microsoft\Edge\Application\msedge.exe`,
		}
		for _, app := range windowsApps {
			// Some clients do not pass on ProgramFiles(x86).
			for _, root := range []string{"$ProgramFiles", "${ProgramFiles(x86)}", "$ProgramFiles (x86)", "$LocalAppData"} {
				paths = append(paths, filepath.Join(os.ExpandEnv(root), app))
			}
		}
	}
	return append(paths, "google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "microsoft-edge-stable",
		"microsoft-edge", "/opt/google/chrome/chrome", "chromium-headless-shell", "chrome-headless-shell")
}

// HasDisplay reports whether a window can be shown.
func HasDisplay() bool {
	return runtime.GOOS != "linux" || os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

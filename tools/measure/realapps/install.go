package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// install returns the folder that has the release's packages, and fills it on first use.
func (r release) install(ctx context.Context) (string, error) {
	list := strings.Join(r.packages(), " ")
	sum := sha256.Sum256([]byte(list))
	dir := filepath.Join(*cache, "releases", fmt.Sprintf("%x", sum[:6]))
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return dir, nil
	}
	log.Println("installing", list)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	var commands [][]string
	if len(r.Conda) > 0 {
		commands = append(commands, slices.Concat([]string{"micromamba", "create", "-q", "-y", "-p", dir, "-c", "conda-forge"}, r.Conda))
	}
	if len(r.Npm) > 0 {
		flags := []string{"--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"}
		commands = append(commands, slices.Concat([]string{"npm", "install"}, flags, r.Npm))
	}
	for _, command := range commands {
		if out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("installing %s: %w\n%s", list, err, out)
		}
	}
	return dir, os.WriteFile(done, []byte(list+"\n"), 0o644)
}

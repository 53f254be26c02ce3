//go:build unix

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each shell block of the guide is run, and must print the lines of the block after it, in which … stands for anything.
func TestTheGuideCanBeFollowed(t *testing.T) {
	t.Parallel()
	p, bin := newProject(t).light(), t.TempDir()
	server := p.command()
	if err := os.Symlink(server.Path, filepath.Join(bin, "edgepilot-mcp")); err != nil {
		t.Fatal(err)
	}
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	guide := strings.ReplaceAll(string(must(os.ReadFile("../../docs/guide.md"))), "7357", port)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```.*?```text\n(.*?)\n```").FindAllStringSubmatch(guide, -1)
	if len(blocks) < 4 {
		t.Fatalf("the guide has %d blocks to run", len(blocks))
	}
	for _, block := range blocks {
		shell := exec.Command("sh", "-c", block[1])
		shell.Dir, shell.Env = p.dir, append(server.Env, "PATH="+bin+":"+os.Getenv("PATH"))
		printed, _ := shell.CombinedOutput() // some are meant to fail
		wanted := strings.NewReplacer("…", ".*", "\n", "$(?s:.*)^").Replace(regexp.QuoteMeta(block[2]))
		if !regexp.MustCompile("(?m)^" + wanted + "$").Match(printed) {
			t.Fatalf("%s\nshould print\n%s\nand printed\n%s", block[1], block[2], printed)
		}
	}
}

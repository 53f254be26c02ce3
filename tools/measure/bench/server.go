package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"edgepilot/tools/client"
	"edgepilot/tools/shop"
)

// process is a running MCP server.
type process struct {
	client.Client
	cmd *exec.Cmd
}

func connect(cmd *exec.Cmd) *process {
	return &process{must(client.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil)), cmd}
}

func (r *rig) connect(flags ...string) *process { return connect(r.command(flags...)) }

func (c *process) close() { _ = c.Close() }

func (c *process) call(tool string, arguments map[string]any) string {
	text, failed := c.Call(context.Background(), tool, arguments)
	if failed {
		log.Fatalf("%s: %s", tool, text)
	}
	return text
}

// drive makes the calls, and returns the time of those after the first page.
func (c *process) drive(calls []shop.Call) time.Duration {
	c.call(calls[0].Tool, calls[0].Arguments)
	start := time.Now()
	for _, call := range calls[1:] {
		c.call(call.Tool, call.Arguments)
	}
	return time.Since(start)
}

// megabytes reads a figure of the server's own memory. It is 0 where there is no /proc.
func (c *process) megabytes(field string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.cmd.Process.Pid))
	kilobytes := 0
	if found := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status); found != nil {
		kilobytes, _ = strconv.Atoi(string(found[1]))
	}
	return kilobytes / 1024
}

// settle waits until the server's memory is down to so many megabytes, or the time is up, and returns what it is then.
func (c *process) settle(megabytes int, limit time.Duration) int {
	looks := time.NewTicker(100 * time.Millisecond)
	defer looks.Stop()
	for start := time.Now(); c.megabytes("VmRSS") > megabytes && time.Since(start) < limit; {
		<-looks.C
	}
	return c.megabytes("VmRSS")
}

// cpu reads the time that the server's own process has run, in steps of 10 ms. It needs /proc.
func (c *process) cpu() time.Duration {
	stat := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", c.cmd.Process.Pid))))
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	user, system := must(strconv.Atoi(fields[11])), must(strconv.Atoi(fields[12]))
	return time.Duration(user+system) * 10 * time.Millisecond
}

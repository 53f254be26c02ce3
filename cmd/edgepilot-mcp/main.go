// Edgepilot-mcp records a browser flow as an agent drives it over MCP, and replays it with no model.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"
	_ "time/tzdata" // a scenario's time zone must be known on a machine that has no zone files

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"edgepilot/cmd/edgepilot-mcp/internal/app"
	"edgepilot/scenarios"
	"edgepilot/tools"
)

// The exit codes.
const (
	exitGreen = 0
	exitFail  = 1
	exitError = 2
)

// version is set by make dist.
var version string

func versionOf() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version // made by the Go tool from the commit
	}
	return version
}

func main() {
	signal.Ignore(syscall.SIGPIPE) // a client that goes away must not end us before Chrome is gone
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	inProject := enterProject()
	options, err := parseFlags(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(stdout, usage())
		return exitGreen
	case err != nil:
		fmt.Fprintf(stderr, "ERROR: %s\nSee edgepilot-mcp --help.\n", err)
		return exitError
	case options.version:
		fmt.Fprintln(stdout, "edgepilot-mcp", versionOf())
		return exitGreen
	case options.command == "demo":
		return runDemo(ctx, options, stdout)
	case options.command == "shop":
		return runShop(ctx, options.config.Suite.Names, stdout)
	}
	if dir, err := filepath.Abs(options.config.Dir); err == nil && !inProject {
		options.config.Dir = dir // so that replies show where the files really go
	}
	if options.start != "" {
		server := &app.Server{Command: options.start, Patience: options.config.Timeout}
		defer server.Stop()
		options.config.App.Start, options.config.App.Died = server.Ensure, server.Died
	}
	if options.reset != "" {
		options.config.App.Reset = func(ctx context.Context) error { return app.Reset(ctx, options.reset) }
	}
	switch options.command {
	case "replay":
		return runReplay(ctx, options, stdout, stderr)
	case "call":
		return runCalls(ctx, options, os.Stdin, stdout)
	}
	if err := serve(ctx, options.config); err != nil {
		fmt.Fprintln(stderr, "edgepilot-mcp:", err)
		return exitError
	}
	return exitGreen
}

// newServer returns a server whose running calls end when ctx does, as on a signal.
func newServer(ctx context.Context, workbench *scenarios.Workbench) *mcp.Server {
	server := tools.NewServer(workbench, versionOf())
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(call context.Context, method string, request mcp.Request) (mcp.Result, error) {
			call, cancel := context.WithCancel(call)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			return next(call, method, request)
		}
	})
	return server
}

func serve(ctx context.Context, config scenarios.Config) error {
	workbench := scenarios.New(config)
	defer workbench.Close()
	err := newServer(ctx, workbench).Run(ctx, stdio(os.Stdin, os.Stdout))
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Realapps records a flow in real software, replays it, and holds each verdict against what the software stored.
// The group "apps" is released applications, and "parts" is small apps on real packages. README.md describes a definition.
//
//	go run ./tools/measure/realapps [-binary FILE] [-runs N] [GROUP|NAME]...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

var (
	binary = flag.String("binary", "", "the built server (default: build it)")
	cache  = flag.String("cache", "", "the folder for installed releases and logs (default: in the user's cache)")
	runs   = flag.Int("runs", 3, "the replays on the database that is never reset")
	serve  = flag.Int("serve", -1, "only serve this release of one app, from 0, to write its flow")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, flag.Args())
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, names []string) error {
	apps, err := choose(names)
	if err != nil {
		return err
	}
	if *cache == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		*cache = filepath.Join(home, "edgepilot-real-apps")
	}
	*cache, err = filepath.Abs(*cache)
	if err != nil {
		return err
	}
	if *serve >= 0 {
		return show(ctx, apps, *serve)
	}
	if *binary == "" {
		*binary = filepath.Join(*cache, "edgepilot-mcp")
		if out, err := exec.CommandContext(ctx, "go", "build", "-o", *binary, "edgepilot/cmd/edgepilot-mcp").CombinedOutput(); err != nil {
			return fmt.Errorf("building the server: %w\n%s", err, out)
		}
	}
	*binary, err = filepath.Abs(*binary)
	if err != nil {
		return err
	}

	var rows []row
	for _, a := range apps {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		rows = append(rows, try(ctx, a))
	}
	fmt.Print(tables(rows))
	if wrong := countWrong(rows); wrong > 0 {
		return fmt.Errorf("%d wrong; the replies and the apps' logs are in %s", wrong, filepath.Join(*cache, "work"))
	}
	return nil
}

// show serves an app until the program is interrupted.
func show(ctx context.Context, apps []*app, release int) error {
	if len(apps) != 1 || release >= len(apps[0].Releases) {
		return errors.New("-serve needs one app, and a release that it has")
	}
	h, err := newHost(apps[0])
	if err != nil {
		return err
	}
	defer h.close()
	if err := h.start(ctx, apps[0].Releases[release], os.Getenv("CHANGE")); err != nil {
		return err
	}
	fmt.Println(h.proxy.URL)
	<-ctx.Done()
	return nil
}

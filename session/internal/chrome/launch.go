package chrome

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	profilePattern = "edgepilot-profile-*"
	startLimit     = 30 * time.Second
	// longestTempDir leaves room for the socket that Chrome makes there, whose path has a limit.
	longestTempDir = 55
)

// quiet are the flags of a browser that does nothing on its own account. Site isolation stays on, so
// that frames behave as they do for users.
var quiet = []string{
	"--no-startup-window", "--no-first-run", "--no-default-browser-check",
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-default-apps",
	"--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-client-side-phishing-detection",
	"--disable-domain-reliability", "--disable-breakpad", "--disable-field-trial-config", "--metrics-recording-only", "--no-pings",
	"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
	"--disable-ipc-flooding-protection", "--disable-hang-monitor", "--disable-prompt-on-repost", "--disable-popup-blocking",
	"--disable-back-forward-cache", "--disable-smooth-scrolling", "--disable-dev-shm-usage", "--disable-search-engine-choice-screen",
	"--password-store=basic", "--use-mock-keychain", "--force-color-profile=srgb", "--site-per-process",
	// Where Chrome finds no mouse, apps draw their touch controls. Emulating a device overrides this.
	"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
	"--disable-features=Translate,OptimizationHints,MediaRouter,DialMediaRouteProvider,AutofillServerCommunication,HttpsUpgrades," +
		"SpareRendererForSitePerProcess,RenderDocument,PaintHolding,Prerender2,NetworkTimeServiceQuerying," +
		"CertificateTransparencyComponentUpdater,LensOverlay,GlobalMediaControls," +
		"WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton",
}

// preferences turn preloading off, for which there is no flag. A prefetch by speculation rules would pass the gate unseen, and the
// click that follows would be served from it.
const preferences = `{"net":{"network_prediction_options":2}}`

// Process is a browser that this program started, with a throwaway profile.
type Process struct {
	// Pipe is the connection to it, which no other program can reach. Where the system has none, it listens at Address.
	Pipe    io.ReadWriteCloser
	Address string
	// Profile is its folder, which goes when it does.
	Profile string

	cmd    *exec.Cmd
	lock   *flock.Flock
	leash  *leash
	exited chan struct{}
	// lastWords gets the end of its output, once it has exited.
	lastWords chan string
}

// Options say how to start it.
type Options struct{ Headless, NoSandbox, AnyCertificate bool }

// Launch starts a browser. It may still fail to come up, which Explain then tells of.
func Launch(ctx context.Context, executable string, options Options) (*Process, error) {
	profile, err := os.MkdirTemp("", profilePattern)
	if err != nil {
		return nil, fmt.Errorf("making Chrome's profile: %w", err)
	}
	p := &Process{Profile: profile, lock: flock.New(filepath.Join(profile, "owner.lock")), exited: make(chan struct{})}
	if err := p.start(ctx, executable, options); err != nil {
		p.Close()
		return nil, fmt.Errorf("%s did not start: %w", executable, err)
	}
	return p, nil
}

func (p *Process) start(ctx context.Context, executable string, options Options) error {
	if err := p.lock.Lock(); err != nil {
		return err
	}
	settings := filepath.Join(p.Profile, "Default", "Preferences")
	if err := cmp.Or(os.Mkdir(filepath.Dir(settings), 0o700), os.WriteFile(settings, []byte(preferences), 0o600)); err != nil {
		return err
	}
	args := append([]string{"--user-data-dir=" + p.Profile}, quiet...)
	if options.Headless {
		args = append(args, "--headless", "--disable-gpu-compositing", "--hide-scrollbars", "--mute-audio")
		args = append(args, "--use-fake-device-for-media-stream") // CI has no camera
	}
	if options.AnyCertificate {
		args = append(args, "--ignore-certificate-errors") // a page's own setting does not cover its service worker's script
	}
	if options.NoSandbox || os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chrome refuses to run as root with it
	}
	stderr, stderrEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd := exec.Command(executable, args...)
	cmd.Stderr = stderrEnd
	cmd.Env = append(environment(), "BREAKPAD_DUMP_LOCATION="+filepath.Join(p.Profile, "crashes")) // a dump may hold secrets
	// Being killed, Chrome may leave a temporary file, which then goes with the profile.
	if len(p.Profile) <= longestTempDir {
		cmd.Env = append(cmd.Env, "TMPDIR="+p.Profile)
	}
	p.leash, err = startLeashed(cmd)
	_ = stderrEnd.Close() // the child has its own copy
	if err != nil {
		_ = stderr.Close()
		return err
	}
	p.cmd = cmd
	go func() {
		_ = cmd.Wait() // being killed is how it ends
		_ = stderr.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
		close(p.exited)
	}()
	address := make(chan string, 1)
	p.lastWords = make(chan string, 1)
	go watchOutput(stderr, address, p.lastWords)
	sweep(p.Profile) // while Chrome is starting
	p.Pipe = p.leash.pipe()
	if p.Pipe != nil {
		return nil
	}
	select {
	case p.Address = <-address:
		return nil
	case said := <-p.lastWords:
		return exitError(said)
	case <-time.After(startLimit):
		return fmt.Errorf("it opened no debugging connection in %s", startLimit)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Explain says why the browser did not answer its first command.
func (p *Process) Explain(err error) error {
	select {
	case said := <-p.lastWords:
		err = exitError(said)
	case <-time.After(time.Second): // it is still there
	}
	return fmt.Errorf("%s did not start: %w", p.cmd.Path, err)
}

func exitError(said string) error {
	if lower := strings.ToLower(said); strings.Contains(lower, "sandbox") || strings.Contains(lower, "namespace") {
		return fmt.Errorf("it exited, saying %q. In a container that gives it no sandbox, pass --no-sandbox", said)
	}
	return fmt.Errorf("it exited, saying %q", said)
}

// environment is this program's, without the secrets that it was given.
func environment() []string {
	var kept []string
	for _, pair := range os.Environ() {
		if !strings.HasPrefix(pair, "EDGEPILOT_SECRET_") {
			kept = append(kept, pair)
		}
	}
	return kept
}

// watchOutput reads to the end, so that Chrome never blocks on a full pipe.
func watchOutput(stderr *os.File, address, lastWords chan<- string) {
	defer stderr.Close()
	said := ""
	for reader := bufio.NewReader(stderr); ; {
		line, err := reader.ReadString('\n')
		if found, ok := strings.CutPrefix(line, "DevTools listening on "); ok && len(address) == 0 {
			address <- strings.TrimSpace(found)
		}
		if !strings.Contains(said, ":FATAL:") { // a stack trace follows that, and says less
			said = (said + line)[max(len(said)+len(line)-600, 0):]
		}
		if err != nil {
			lastWords <- strings.TrimSpace(said)
			return
		}
	}
}

// sweep removes the profiles of servers that were killed. A live one holds its lock.
func sweep(own string) {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), profilePattern, "owner.lock")) // the pattern is valid
	for _, path := range locks {
		// A lock file that is still alone in its folder is about to be locked.
		if entries, _ := os.ReadDir(filepath.Dir(path)); filepath.Dir(path) == own || len(entries) < 2 {
			continue
		}
		lock := flock.New(path)
		if free, _ := lock.TryLock(); free {
			_ = lock.Close()
			removeProfile(filepath.Dir(path))
		}
	}
}

// Close kills the browser, which has nothing to save, and removes its profile.
func (p *Process) Close() {
	if p.cmd != nil {
		p.leash.kill()
		<-p.exited
	}
	_ = p.lock.Close()
	removeProfile(p.Profile)
}

func removeProfile(profile string) {
	// Chrome keeps its singleton socket in a temporary folder of its own.
	if socket, err := os.Readlink(filepath.Join(profile, "SingletonSocket")); err == nil && filepath.Base(socket) == "SingletonSocket" {
		_ = os.Remove(socket)
		_ = os.Remove(filepath.Join(filepath.Dir(socket), "SingletonCookie"))
		_ = os.Remove(filepath.Dir(socket))
	}
	// A dying child may still write a file, and no event says when the last one has gone.
	for deadline := time.Now().Add(2 * time.Second); os.RemoveAll(profile) != nil && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

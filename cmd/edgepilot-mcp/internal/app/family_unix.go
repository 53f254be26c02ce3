//go:build unix

package app

import (
	"io"
	"os/exec"
	"strconv"
	"syscall"
)

// watchdog ends the process group $1 when its input closes, as it does even if this program is killed. The group gets
// three seconds to end by itself. A line of input calls that off.
const watchdog = `read -r line && exit
kill -s TERM -- "-$1" || exit
tries=30
while [ $((tries -= 1)) -gt 0 ] && ps -A -o pgid= -o stat= | grep -q "^ *$1  *[^Z ]"; do sleep 0.1; done
kill -s KILL -- "-$1"`

// family is a process group, with its watchdog.
type family struct {
	watchdog *exec.Cmd
	leash    io.WriteCloser
}

func shell(command string) *exec.Cmd { return exec.Command("/bin/sh", "-c", command) }

func startFamily(cmd *exec.Cmd) (f *family, err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	f = &family{watchdog: exec.Command("/bin/sh", "-c", watchdog, "edgepilot-watchdog", strconv.Itoa(cmd.Process.Pid))}
	f.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that a signal to our own group spares it
	f.leash, err = f.watchdog.StdinPipe()
	if err == nil {
		err = f.watchdog.Start()
	}
	if err != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait() // being killed is how it ends
		return nil, err
	}
	return f, nil
}

// stop ends every process of the family.
func (f *family) stop() {
	_ = f.leash.Close()
	_ = f.watchdog.Wait() // it fails where there was nothing left to end
}

// leave lets them outlive this program.
func (f *family) leave() {
	_, _ = io.WriteString(f.leash, "\n") // a watchdog that has gone ends nothing either
	f.stop()
}

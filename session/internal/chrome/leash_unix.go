//go:build unix

package chrome

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

// leash ties the browser to this process. Chrome exits when its debugging pipe closes, which
// it does even if this process is killed, and even behind a wrapper script.
type leash struct {
	group int
	ends  []*os.File
}

func startLeashed(cmd *exec.Cmd) (*leash, error) {
	l := &leash{}
	childReads, weWrite, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childReads.Close()
	weRead, childWrites, err := os.Pipe()
	if err != nil {
		_ = weWrite.Close()
		return nil, err
	}
	defer childWrites.Close()
	l.ends = []*os.File{weWrite, weRead}
	cmd.Args = append(cmd.Args, "--remote-debugging-pipe")
	cmd.ExtraFiles = []*os.File{childReads, childWrites}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		l.release()
		return nil, err
	}
	l.group = cmd.Process.Pid
	return l, nil
}

func (l *leash) pipe() io.ReadWriteCloser { return l }

func (l *leash) Write(data []byte) (int, error) { return l.ends[0].Write(data) }
func (l *leash) Read(data []byte) (int, error)  { return l.ends[1].Read(data) }

func (l *leash) Close() error {
	l.release()
	return nil
}

func (l *leash) kill() {
	_ = syscall.Kill(-l.group, syscall.SIGKILL) // it may have gone already
	l.release()
}

func (l *leash) release() {
	for _, end := range l.ends {
		_ = end.Close()
	}
}

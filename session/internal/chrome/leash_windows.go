package chrome

import (
	"io"
	"os/exec"

	"edgepilot/session/job"
)

// leash ties the browser to this process.
type leash struct{ job *job.Job }

func startLeashed(cmd *exec.Cmd) (*leash, error) {
	// Without the last two, Chrome in an elevated terminal and Edge start themselves anew, as another process.
	cmd.Args = append(cmd.Args, "--remote-debugging-port=0", "--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")
	started, err := job.Start(cmd)
	if err != nil {
		return nil, err
	}
	return &leash{started}, nil
}

// pipe is none: a child cannot be given further file descriptors here.
func (l *leash) pipe() io.ReadWriteCloser { return nil }

func (l *leash) kill() { l.job.End() }

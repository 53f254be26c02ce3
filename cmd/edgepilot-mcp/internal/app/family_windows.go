package app

import (
	"cmp"
	"os"
	"os/exec"
	"syscall"

	"edgepilot/session/job"
)

type family struct{ job *job.Job }

func shell(command string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + command + `"`} // it does not unquote as other programs do
	return cmd
}

func startFamily(cmd *exec.Cmd) (*family, error) {
	started, err := job.Start(cmd)
	return &family{started}, err
}

func (f *family) stop()  { f.job.End() }
func (f *family) leave() { f.job.Leave() }

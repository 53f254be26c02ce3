package chrome

import (
	"io"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// leash ties the browser to this process: Windows ends a job's processes when its last handle closes.
type leash struct{ job windows.Handle }

func startLeashed(cmd *exec.Cmd) (*leash, error) {
	// Without the last two, Chrome in an elevated terminal and Edge start themselves anew, as another process.
	cmd.Args = append(cmd.Args, "--remote-debugging-port=0", "--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	l := &leash{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		l.kill()
		return nil, err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(cmd.Process.Pid))
	if err == nil {
		err = windows.AssignProcessToJobObject(job, process)
		_ = windows.CloseHandle(process)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		l.kill()
		return nil, err
	}
	return l, nil
}

// pipe is none: a child cannot be given further file descriptors here.
func (l *leash) pipe() io.ReadWriteCloser { return nil }

func (l *leash) kill() { _ = windows.CloseHandle(l.job) }

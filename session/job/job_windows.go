// Package job ties processes to this one. Windows ends a job's processes when its last handle closes, as it does even if
// this program is killed.
package job

import (
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Job is a process with all that it starts.
type Job struct{ handle windows.Handle }

// Start runs a command in a new job.
func Start(cmd *exec.Cmd) (*Job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	j := &Job{handle}
	err = j.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		j.End()
		return nil, err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(cmd.Process.Pid))
	if err == nil {
		err = windows.AssignProcessToJobObject(handle, process)
		_ = windows.CloseHandle(process)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		j.End()
		return nil, err
	}
	return j, nil
}

func (j *Job) limit(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	const class = windows.JobObjectExtendedLimitInformation
	_, err := windows.SetInformationJobObject(j.handle, class, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// End ends every process of the job.
func (j *Job) End() { _ = windows.CloseHandle(j.handle) }

// Leave lets them outlive this program.
func (j *Job) Leave() {
	_ = j.limit(0) // if that fails, they end now
	j.End()
}

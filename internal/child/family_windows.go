package child

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A family is a job, which Windows also ends when we end, however that happens.
type family struct{ job windows.Handle }

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func start(server *exec.Cmd) (*family, error) {
	// It starts suspended, so that it can start nothing outside the job.
	server.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}
	if isBatch(server.Path) {
		system, err := windows.GetSystemDirectory()
		line, lineErr := batchLine(server.Path, server.Args[1:])
		if err := errors.Join(err, lineErr); err != nil {
			return nil, err
		}
		server.Path, server.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), line
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	if err := enlist(job, server.Process.Pid); err != nil {
		return nil, errors.Join(err, server.Process.Kill())
	}
	return &family{job}, nil
}

func enlist(job windows.Handle, pid int) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// signal can only kill. A console's Ctrl+C reaches the server by itself.
func (f *family) signal(signal os.Signal) {
	if signal == os.Kill {
		_ = windows.TerminateJobObject(f.job, 128+uint32(syscall.SIGKILL)) // it may have just ended
	}
}

func (f *family) end() { f.signal(os.Kill) }

//go:build unix

package child

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// guardian leads the group, and kills it when its input ends. That also happens when we are
// killed ourselves, which no handler of ours would see. Its output says that it is ready.
const guardian = `trap '' HUP INT QUIT TERM; echo; read -r line; kill -s KILL 0`

// leftovers is how long those who outlive the server have to end by themselves.
const leftovers = 100 * time.Millisecond

// A family is a process group.
type family struct {
	guardian *exec.Cmd // nil on a system with no shell

	mu    sync.Mutex
	group int // 0 once it has ended, since the id may be used again
}

func start(server *exec.Cmd) (*family, error) {
	f := &family{guardian: startGuardian()}
	if f.guardian != nil {
		f.group = f.guardian.Process.Pid
	}
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: f.group}
	if err := server.Start(); err != nil {
		f.end()
		return nil, err
	}
	if f.guardian == nil {
		f.group = server.Process.Pid
	}
	return f, nil
}

func startGuardian() *exec.Cmd {
	shell := exec.Command("/bin/sh", "-c", guardian)
	shell.Env, shell.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	_, inErr := shell.StdinPipe() // which shell keeps open until Wait
	ready, outErr := shell.StdoutPipe()
	if inErr != nil || outErr != nil || shell.Start() != nil {
		return nil
	}
	_, _ = ready.Read(make([]byte, 1))
	return shell
}

func (f *family) signal(signal os.Signal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.group != 0 {
		_ = syscall.Kill(-f.group, signal.(syscall.Signal)) // it may have just ended
	}
	if signal == os.Kill {
		f.group = 0
	}
}

func (f *family) end() {
	f.signal(syscall.SIGTERM)
	time.Sleep(leftovers)
	f.signal(os.Kill)
	if f.guardian != nil {
		_ = f.guardian.Wait() // it was killed
	}
}

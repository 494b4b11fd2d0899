//go:build unix

package testserver

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Server is a process on loopback with a directory of its own. End it with Close.
type Server struct {
	Addr string // host and port
	URL  string

	dir     string
	command []string
	ready   string              // what it logs once it serves
	user    *syscall.Credential // if not ours
	forks   bool
	process *os.Process
	exited  chan struct{}
}

func newServer(ready string) (*Server, error) {
	addr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "roundseal-")
	return &Server{Addr: addr, dir: dir, ready: ready}, err
}

// Port returns the port of Addr.
func (s *Server) Port() string {
	_, port, _ := net.SplitHostPort(s.Addr)
	return port
}

func (s *Server) cmd(command ...string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "LC_ALL=C")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	return cmd
}

// run runs a tool in the server's directory, as its user.
func (s *Server) run(command ...string) error {
	if out, err := s.cmd(command...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command[0], err, out)
	}
	return nil
}

// dropRoot is for programs that refuse to run as root.
func (s *Server) dropRoot() error {
	if os.Geteuid() != 0 {
		return nil
	}
	const nobody = 65534
	s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	return os.Chown(s.dir, nobody, nobody)
}

func (s *Server) firstStart(err error) (*Server, error) {
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Start starts the server again after Kill, with the same port and data.
func (s *Server) Start() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	cmd := s.cmd(s.command...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	return s.awaitLog(s.ready)
}

// awaitLog waits up to a minute for the server to log text.
func (s *Server) awaitLog(text string) error {
	log := filepath.Join(s.dir, "log")
	for patience := time.After(time.Minute); ; {
		logged, _ := os.ReadFile(log)
		if bytes.Contains(logged, []byte(text)) {
			return nil
		}
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-s.exited:
			s.process = nil
		case <-patience:
		}
		logged, _ = os.ReadFile(log)
		return fmt.Errorf("%s did not log %q:\n%s", s.command[0], text, logged)
	}
}

// Freeze stops the server, so that connections stay open and nothing answers.
func (s *Server) Freeze() error { return s.signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (s *Server) Thaw() error { return s.signal(syscall.SIGCONT) }

// Kill ends the server with no chance to save anything.
func (s *Server) Kill() error {
	err := s.signal(syscall.SIGKILL)
	<-s.exited
	s.process = nil
	return err
}

// signal reaches children one by one, because PostgreSQL's leave the process
// group. The parent is stopped meanwhile, so that it neither forks nor reaps.
func (s *Server) signal(signal syscall.Signal) (err error) {
	if s.forks {
		_ = s.process.Signal(syscall.SIGSTOP)
		var children []byte
		children, err = exec.Command("pgrep", "-P", strconv.Itoa(s.process.Pid)).Output()
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil {
				_ = syscall.Kill(pid, signal) // it may have ended
			}
		}
	}
	return errors.Join(err, s.process.Signal(signal))
}

// Close ends the server, frozen or not, and removes its data.
func (s *Server) Close() error {
	if s.process != nil {
		// Both servers take this for "end now", and PostgreSQL frees its shared memory.
		_, _ = s.Thaw(), s.process.Signal(syscall.SIGINT)
		select {
		case <-s.exited:
		case <-time.After(10 * time.Second):
			_ = s.Kill()
		}
		s.process = nil
	}
	return os.RemoveAll(s.dir)
}

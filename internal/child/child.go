// Package child runs a stdio server, and sees that no process of it is left behind,
// also under a launcher such as npx.
package child

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	// afterInput is how long a server has to end once its input is closed.
	afterInput = 5 * time.Second

	// afterSignal is how long it then has. Clients kill a server 2 s after their own signal.
	afterSignal = 1500 * time.Millisecond

	// afterExit is how long its output is waited for, if something that is out of reach holds that open.
	afterExit = time.Second
)

// A Process is a running server with all that it has started. It reads from the server's
// standard output, and writes to its input.
type Process struct {
	in, out *os.File
	family  *family

	closing sync.Once
	exited  chan struct{} // when the family has ended too
	code    int
}

// Start runs a command with our environment, directory and standard error.
func Start(name string, args ...string) (_ *Process, err error) {
	p := &Process{exited: make(chan struct{})}
	command := exec.Command(name, args...)
	var stdin, stdout *os.File
	if stdin, p.in, err = os.Pipe(); err != nil {
		return nil, err
	}
	if p.out, stdout, err = os.Pipe(); err == nil {
		command.Stdin, command.Stdout, command.Stderr = stdin, stdout, os.Stderr
		p.family, err = start(command)
	}
	_ = errors.Join(stdin.Close(), stdout.Close())
	if err != nil {
		_ = errors.Join(p.in.Close(), p.out.Close())
		return nil, err
	}
	go func() {
		_ = command.Wait() // its state says how it ended
		p.code = exitCode(command.ProcessState)
		p.family.end()
		close(p.exited)
		_ = p.out.SetReadDeadline(time.Now().Add(afterExit)) // for a read that is pending
	}()
	return p, nil
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Read fails once the server has ended, and what it wrote has been read.
func (p *Process) Read(into []byte) (int, error) {
	select {
	case <-p.exited:
		_ = p.out.SetReadDeadline(time.Now().Add(afterExit)) // Windows has none, and nothing out of reach
	default:
	}
	return p.out.Read(into)
}

func (p *Process) Write(line []byte) (int, error) { return p.in.Write(line) }

// Close closes the server's input, and ends the server if that does not. It does not wait.
func (p *Process) Close() error {
	p.closing.Do(func() {
		time.AfterFunc(afterInput, func() { p.Stop(syscall.SIGTERM) })
		_ = p.in.Close()
	})
	return nil
}

// Stop passes a signal on, and kills the server if that does not end it. It does not wait.
func (p *Process) Stop(signal os.Signal) {
	p.family.signal(signal)
	time.AfterFunc(afterSignal, func() { p.family.signal(os.Kill) })
}

// Wait returns the server's exit code, or 128 plus its signal, once nothing of it is left.
func (p *Process) Wait() int {
	<-p.exited
	return p.code
}

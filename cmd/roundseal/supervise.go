package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/roundseal/roundseal/internal/child"
)

// lastLines is how long a client that has sent a signal has to read what the server last wrote.
const lastLines = 300 * time.Millisecond

// supervise starts a server for work, and passes our signals on to it. It returns what work
// does or, soon after a signal has ended the server, that one's exit code.
func supervise(command []string, work func(*child.Process) (int, error)) (int, error) {
	// A closed standard output is then an error, and does not end us before the server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	server, err := child.Start(command[0], command[1:]...)
	if err != nil {
		return 1, fmt.Errorf("the server did not start: %w: check that its command runs by itself", err)
	}
	done := make(chan exit, 1)
	go func() {
		code, err := work(server)
		done <- exit{code, err}
	}()
	select {
	case ended := <-done:
		return ended.code, ended.err
	case received := <-signals:
		server.Stop(received)
	}
	code := server.Wait()
	select {
	case <-done:
	case <-time.After(lastLines):
	}
	return code, nil
}

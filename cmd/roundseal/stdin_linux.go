package main

import (
	"io/fs"
	"os"
	"syscall"
	"time"
)

// polledStdin returns standard input such that a read waits in Go's poller, and holds no
// thread. That changes the stream for all who share it, so it spares a terminal, and a
// socket that is also an output.
func polledStdin() (stdin *os.File, restore func()) {
	isPolled := os.Stdin.SetReadDeadline(time.Time{}) == nil
	info, err := os.Stdin.Stat()
	if isPolled || err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || isOneOf(info, os.Stdout, os.Stderr) {
		return os.Stdin, func() {}
	}
	_ = syscall.SetNonblock(syscall.Stdin, true) // if that fails, reads block as before
	return os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name()), func() { _ = syscall.SetNonblock(syscall.Stdin, false) }
}

package main

import (
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// thriftyStdio returns the client's side, and tunes the process for passing lines on. A user
// has a wrap for each server, so each should take little time and memory.
func thriftyStdio() (client io.ReadWriter, restore func()) {
	runtime.GOMAXPROCS(1) // goroutines hand each line to one another, and waking a thread costs more than their work
	stdin, restore := polledStdin()
	return struct {
		io.Reader
		io.Writer
	}{stdin, &tidyWriter{Writer: os.Stdout}}, restore
}

// A tidyWriter gives memory back a second after it has written. Go would keep what a large
// result took for minutes.
type tidyWriter struct {
	io.Writer
	due atomic.Bool
}

func (t *tidyWriter) Write(line []byte) (int, error) {
	n, err := t.Writer.Write(line)
	if !t.due.Swap(true) {
		time.AfterFunc(time.Second, func() {
			t.due.Store(false)
			debug.FreeOSMemory()
		})
	}
	return n, err
}

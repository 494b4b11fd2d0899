// Package desktop stands in for a Linux desktop: a display, a session that knows
// it, and a browser that hands each address to the test.
package desktop

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Display is the value of DISPLAY, without which the browser does not open.
const Display = ":47"

const (
	opener = `#!/bin/sh
[ "$DISPLAY" = "` + Display + `" ] || { echo "cannot open the display" >&2; exit 3; }
printf '%s\n' "$1" >"${0%/*}/opened"
`
	session = `#!/bin/sh
[ "$*" = "--user show-environment" ] || exit 1
printf '%s\n' LANG=C.UTF-8 DISPLAY=` + Display + `
`
	noSession = `#!/bin/sh
echo "Failed to connect to bus: No medium found" >&2
exit 1
`
)

// A Desktop serves the programs that have Bin first on their PATH.
type Desktop struct {
	Bin    string        // holds xdg-open and systemctl
	Opened <-chan string // each address that the browser is given
}

// New returns a desktop whose session knows the display.
func New(t testing.TB) *Desktop { return start(t, session) }

// WithoutSession returns a desktop on which only DISPLAY leads to the display.
func WithoutSession(t testing.TB) *Desktop { return start(t, noSession) }

func start(t testing.TB, systemctl string) *Desktop {
	t.Helper()
	bin := t.TempDir()
	for name, script := range map[string]string{"xdg-open": opener, "systemctl": systemctl} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	pipe, err := openPipe(filepath.Join(bin, "opened"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pipe.Close() })

	opened := make(chan string)
	go func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			select {
			case opened <- lines.Text():
			case <-t.Context().Done():
			}
		}
	}()
	return &Desktop{Bin: bin, Opened: opened}
}

// openPipe opens for writing too, so that the pipe stays open between writers.
func openPipe(path string) (*os.File, error) {
	if output, err := exec.Command("mkfifo", path).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("mkfifo: %w: %s", err, output)
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

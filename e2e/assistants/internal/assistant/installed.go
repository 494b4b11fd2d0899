package assistant

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// platform is npm's name for this system. Some packages have their program in a
// package of that name, and only link to it in an install script.
var platform = "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

// installed returns the full path of a file in testdata. Tests run in the
// directory that holds it.
func installed(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", name))
	testserver.Require(t, err)
	if _, err := os.Stat(path); err != nil {
		testserver.Require(t, fmt.Errorf("%s is %w: run npm ci --ignore-scripts in testdata", name, testserver.ErrMissing))
	}
	return path
}

// onPath finds a program of the system's. It is not for assistants.
func onPath(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		testserver.Require(t, fmt.Errorf("%s is %w", name, testserver.ErrMissing))
	}
	return path
}

package programs

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

var python = sync.OnceValues(func() (string, error) {
	if chosen := os.Getenv("ROUNDSEAL_PYTHON"); chosen != "" {
		return exec.LookPath(chosen)
	}
	if exec.Command("python3", "-c", "import mcp").Run() != nil {
		return "", fmt.Errorf(`the Python SDK is %w: run "pip install mcp==1.28.1", or set ROUNDSEAL_PYTHON to a python that has it`, testserver.ErrMissing)
	}
	return exec.LookPath("python3")
})

// Python returns the path of a python that has the package mcp: ROUNDSEAL_PYTHON, or else python3.
func Python(t testing.TB) string {
	t.Helper()
	path, err := python()
	testserver.Require(t, err)
	return path
}

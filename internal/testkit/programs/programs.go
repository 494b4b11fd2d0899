// Package programs finds the real programs that tests of "roundseal wrap" run.
package programs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// root is the directory of the main module, also from a nested one.
var root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/roundseal/roundseal").Output()
	return strings.TrimSpace(string(out)), err
})

// Roundseal builds the command into dir, and returns its path.
func Roundseal(dir string) (string, error) {
	module, err := root()
	if err != nil {
		return "", err
	}
	if out, err := exec.Command("go", "build", "-C", module, "-o", dir+string(filepath.Separator), "./cmd/roundseal").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(dir, "roundseal"))
}

// NodeServer returns the command of the locked @modelcontextprotocol/server-NAME, with args.
func NodeServer(t testing.TB, name string, args ...string) []string {
	t.Helper()
	module, err := root()
	testserver.Require(t, err)
	script := filepath.Join(module, "e2e/testdata/node/node_modules/@modelcontextprotocol/server-"+name, "dist/index.js")
	node, err := exec.LookPath("node")
	if _, statErr := os.Stat(script); err != nil || statErr != nil {
		testserver.Require(t, fmt.Errorf(`server-%s is %w: install Node 22, and run "npm ci" in e2e/testdata/node`, name, testserver.ErrMissing))
	}
	return append([]string{node, script}, args...)
}

package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/roundseal/roundseal/e2e/assistants/internal/isolate"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// lifetime ends an assistant that hangs.
const lifetime = 2 * time.Minute

// A home is the files and the environment of one assistant.
type home struct {
	Setup
	t            testing.TB
	ctx          context.Context
	dir, project string
	env          []string
}

func newHome(t testing.TB, setup Setup) *home {
	t.Helper()
	testserver.Require(t, isolate.Check())
	// t.TempDir is too long for the sockets that go here.
	dir, err := os.MkdirTemp("", "home") //nolint:usetesting // see above
	testserver.Require(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	ctx, cancel := context.WithTimeout(t.Context(), lifetime)
	t.Cleanup(cancel)

	h := &home{Setup: setup, t: t, ctx: ctx, dir: dir, project: cmp.Or(setup.Project, filepath.Join(dir, "project"))}
	temp := filepath.Join(dir, "tmp")
	testserver.Require(t, os.MkdirAll(h.project, 0o700))
	testserver.Require(t, os.Mkdir(temp, 0o700))
	h.setenv("HOME="+dir, "TMPDIR="+temp, "PATH="+setup.Bin+":/usr/bin:/bin", "LANG=C.UTF-8")
	h.setenv(setup.Env...)
	return h
}

func (h *home) setenv(variables ...string) { h.env = append(h.env, variables...) }

// write makes a file below HOME, and returns its path.
func (h *home) write(name, content string) string {
	h.t.Helper()
	path := filepath.Join(h.dir, name)
	testserver.Require(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	testserver.Require(h.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (h *home) json(value any) string {
	h.t.Helper()
	data, err := json.Marshal(value)
	testserver.Require(h.t, err)
	return string(data)
}

// node returns the command for a script in testdata.
func (h *home) node(script string) []string {
	h.t.Helper()
	return []string{onPath(h.t, "node"), installed(h.t, script)}
}

func (h *home) command(words ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Env = h.project, h.env
	cmd.WaitDelay = time.Second // a child may hold the pipes open
	return cmd
}

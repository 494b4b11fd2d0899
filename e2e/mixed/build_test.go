//go:build unix

package mixed

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// lastRelease is the commit that this checkout must work beside.
const lastRelease = "c9ebea883b110864d50c9c4fd37a129ab5c625cd"

const checkout, replicaDir = "../..", "./e2e/mixed/replica"

// requireRelease skips the test even under ROUNDSEAL_NO_SKIP, since no package
// that could be installed brings the history back.
func requireRelease(t *testing.T) {
	if out, err := exec.Command("git", "-C", checkout, "cat-file", "-e", lastRelease+"^{commit}").CombinedOutput(); err != nil {
		t.Skipf("this needs git and the release's commit %.7s, which a shallow clone or a module zip lacks: %v: %s", lastRelease, err, bytes.TrimSpace(out))
	}
}

// unpackRelease returns a directory with the release, and this checkout's replica in it.
func unpackRelease(t *testing.T) string {
	dir := t.TempDir()
	for archive := tar.NewReader(strings.NewReader(output(t, checkout, "git", "archive", "--format=tar", lastRelease))); ; {
		file, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		if file.Typeflag != tar.TypeReg || strings.HasPrefix("./"+file.Name, replicaDir+"/") {
			continue
		}
		path := filepath.Join(dir, file.Name)
		content, err := io.ReadAll(archive)
		check(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)))
	}
	check(t, os.CopyFS(filepath.Join(dir, replicaDir), os.DirFS("replica")))
	check(t, os.Remove(filepath.Join(dir, replicaDir, "unreleased.go")))
	return dir
}

// build returns the replica program of the module in dir.
func build(t *testing.T, dir string) string {
	program := filepath.Join(t.TempDir(), "replica")
	output(t, dir, "go", "build", "-buildvcs=false", fmt.Sprint("-race=", racing()), "-o", program, replicaDir)
	return program
}

// racing reports whether this test was built with the race detector.
func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// dependOnSources lists the replica's directories, so that go test, which cannot
// see into a build, does not reuse a cached pass after an edit there.
func dependOnSources(t *testing.T) {
	for dir := range strings.Lines(output(t, checkout, "go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", replicaDir)) {
		_, err := os.ReadDir(strings.TrimSpace(dir))
		check(t, err)
	}
}

func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

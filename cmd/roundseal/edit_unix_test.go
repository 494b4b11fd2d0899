//go:build unix

package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func command(t *testing.T, args ...string) *exec.Cmd {
	c := exec.CommandContext(t.Context(), args[0], args[1:]...)
	c.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return c
}

func run(t *testing.T, args ...string) {
	if out, err := command(t, args...).CombinedOutput(); err != nil {
		t.Errorf("%q: %v: %s", args, err, out)
	}
}

func newKeyring(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "keys.json")
	run(t, "roundseal", "keys", "init", path)
	return path
}

func countKeys(t *testing.T, path string) int {
	t.Helper()
	set, err := load(path)
	if err != nil {
		t.Fatal(err)
	}
	return len(set.Entries)
}

func TestAnEditKeepsModeOwnerAndSymlink(t *testing.T) {
	path, link := newKeyring(t), filepath.Join(t.TempDir(), "link")
	if mode := stat(t, path).Mode; mode&0o777 != 0o600 {
		t.Errorf("a new keyring has mode %o", mode)
	}
	run(t, "ln", "-s", path, link)
	run(t, "chmod", "640", path)
	if os.Geteuid() == 0 {
		run(t, "chown", "1234:5678", path)
	}
	before := stat(t, path)
	run(t, "sh", "-c", `umask 777; roundseal keys rotate "$0"`, link)
	after := stat(t, path)
	if target, _ := os.Readlink(link); target != path || countKeys(t, path) != 2 ||
		after.Mode != before.Mode || after.Uid != before.Uid || after.Gid != before.Gid {
		t.Errorf("the link leads to %q; was %+v, is %+v", target, before, after)
	}
}

func stat(t *testing.T, path string) (info syscall.Stat_t) {
	if err := syscall.Stat(path, &info); err != nil {
		t.Fatal(err)
	}
	return info
}

func TestRacingRotationsLoseNoKey(t *testing.T) {
	const racers = 16
	path := newKeyring(t)
	var wg sync.WaitGroup
	for range racers {
		wg.Go(func() { run(t, "roundseal", "keys", "rotate", path) })
	}
	wg.Wait()
	if count := countKeys(t, path); count != 1+racers {
		t.Errorf("%d keys", count)
	}
}

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	path := newKeyring(t)
	for range 6 {
		run(t, "roundseal", "keys", "rotate", path)
	}
	before, _ := os.ReadFile(path)
	// A limit on file size fails a write part-way, as a full disk does.
	out, err := command(t, "sh", "-c", `ulimit -f 1; roundseal keys rotate "$0" || (ulimit -f 0; roundseal keys init "$0.new")`, path).CombinedOutput()
	after, _ := os.ReadFile(path)
	files, _ := os.ReadDir(filepath.Dir(path))
	if err == nil || !strings.Contains(string(out), "left as it was") || !bytes.Equal(before, after) || len(files) != 1 {
		t.Errorf("%v, %d files: %s", err, len(files), out)
	}
}

func TestAKillLeavesAWholeFile(t *testing.T) {
	path, random := newKeyring(t), rand.New(rand.NewPCG(1, 2))
	start := time.Now()
	run(t, "roundseal", "keys", "rotate", path)
	whole := time.Since(start)
	for range 60 {
		before, rotate := countKeys(t, path), command(t, "roundseal", "keys", "rotate", path)
		if err := rotate.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Int64N(int64(whole))))
		_, _ = rotate.Process.Kill(), rotate.Wait()
		if added := countKeys(t, path) - before; added != 0 && added != 1 {
			t.Fatalf("%d keys were added", added)
		}
	}
	run(t, "roundseal", "keys", "rotate", path) // no lock is left
}

// A kill rarely lands inside the write. This shows why it cannot matter there.
func TestAnEditNeverWritesInPlace(t *testing.T) {
	path := newKeyring(t)
	run(t, "ln", path, path+".old")
	run(t, "roundseal", "keys", "rotate", path)
	if countKeys(t, path+".old") != 1 || countKeys(t, path) != 2 {
		t.Error("the old file was changed")
	}
}

//go:build unix

package wrap

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/programs"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// binary is the path of the command.
var binary string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == serveHotel {
		if err := runHotel(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	dir, err := os.MkdirTemp("", "wrap")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is temporary
	if binary, err = programs.Roundseal(dir); err != nil {
		log.Panic(err)
	}
	m.Run()
}

// wrap returns the words that go before a server's command.
func wrap(flags ...string) []string {
	return slices.Concat([]string{binary, "wrap"}, flags, []string{"--"})
}

func command(words ...[]string) *exec.Cmd {
	all := slices.Concat(words...)
	return exec.Command(all[0], all[1:]...)
}

// wantListed runs a command with --list, and looks for rows that start with these words.
func wantListed(t *testing.T, cmd *exec.Cmd, rows ...string) {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var table string
	for line := range strings.Lines(string(out)) {
		table += "\n" + strings.Join(strings.Fields(line), " ")
	}
	for _, row := range rows {
		if !strings.Contains(table, "\n"+row) {
			t.Errorf("the list lacks %q:\n%s", row, out)
		}
	}
}

// patience is for what should be prompt, on a busy machine.
const patience = time.Minute

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until ", what)
		}
	}
}

// tempDir has no link in its path, which server-filesystem would resolve.
func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testserver.Require(t, err)
	return dir
}

const absent = "(no such file)"

func contentOf(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return absent
	}
	return string(content)
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got := contentOf(path); got != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	testserver.Require(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testserver.Require(t, os.WriteFile(path, []byte(content), 0o600))
}

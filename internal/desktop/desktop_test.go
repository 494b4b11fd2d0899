//go:build linux

package desktop

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
)

const address = "http://127.0.0.1:1/link"

// A machine has only the programs that a test gives it, and an environment as bare as a client leaves it.
type machine struct {
	*testing.T
	dir string
}

func newMachine(t *testing.T) machine {
	m := machine{t, t.TempDir()}
	for _, name := range append([]string{"BROWSER"}, displayVariables...) {
		t.Setenv(name, "")
	}
	t.Setenv("PATH", m.dir)
	return m
}

func (m machine) install(name, script string) {
	if err := os.WriteFile(filepath.Join(m.dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		m.Fatal(err)
	}
}

// shows is a script that fetches the page, by writing down how it was run.
const shows = `{ printf '%s' "${0##*/}"; printf ' [%s]' "$@"; echo " $DISPLAY$WAYLAND_DISPLAY$XAUTHORITY$SECRET"; } >>"${0%/*}/fetched"`

// open returns what was written down, or else the error once patience has run out.
func (m machine) open(patience time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(m.Context(), patience)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- Open(ctx, address) }()
	for {
		select {
		case err := <-ended:
			return "", err
		case <-time.After(5 * time.Millisecond):
		}
		if fetched, _ := os.ReadFile(filepath.Join(m.dir, "fetched")); strings.HasSuffix(string(fetched), "\n") {
			cancel()
			<-ended
			return strings.ReplaceAll(strings.TrimSpace(string(fetched)), address, "URL"), nil
		}
	}
}

func (m machine) opens(want string) {
	m.Helper()
	if got, err := m.open(approval.FetchPatience); got != want {
		m.Errorf("got %q, want %q: %v", got, want, err)
	}
}

func TestBrowserIsSplitAsAShellWould(t *testing.T) {
	for variable, want := range map[string]string{
		`b`:                          "b [URL]",
		`DIR/my b`:                   "my b [URL]",
		`DIR/my\ b --new-tab`:        "my b [--new-tab] [URL]",
		`"DIR/my b" --profile='A B'`: "my b [--profile=A B] [URL]",
		`b "--app=%s" -x`:            "b [--app=URL] [-x]",
		` b  `:                       "b [URL]",
		`b $HOME;b`:                  "b [$HOME;b] [URL]",
		`none:: :b`:                  "b [URL]",
		`w3m:b`:                      "b [URL]",
		`b 'open:b -x`:               "b [-x] [URL]",
	} {
		t.Run(variable, func(t *testing.T) {
			m := newMachine(t)
			for _, name := range []string{"b", "my b", "w3m"} {
				m.install(name, shows)
			}
			t.Setenv("BROWSER", strings.ReplaceAll(variable, "DIR", m.dir))
			m.opens(want)
		})
	}
}

func TestWhatCannotStartFailsAtOnceWithItsCause(t *testing.T) {
	for variable, want := range map[string]string{"none": `"none": executable file not found`, `b "a:b"`: "ends a command even in quotes", "": "xdg-open is not on PATH"} {
		m := newMachine(t)
		t.Setenv("DISPLAY", ":0")
		t.Setenv("BROWSER", variable)
		if _, err := m.open(approval.FetchPatience); errors.Is(err, approval.ErrNotFetched) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "set BROWSER") {
			t.Errorf("BROWSER=%s: %v", variable, err)
		}
	}
}

func TestAnExitCodeProvesNothing(t *testing.T) {
	m := newMachine(t)
	t.Setenv("DISPLAY", ":0")
	m.install("xdg-open", "exit 0")
	if _, err := m.open(200 * time.Millisecond); !errors.Is(err, approval.ErrNotFetched) {
		t.Error(err)
	}
	m.install("xdg-open", shows)
	m.install("wslview", "(/bin/sleep 0.3; "+shows+") & exit 1")
	m.opens("wslview [URL] :0")
}

func TestABrowserThatShowsNothingWithNoDisplayIsPutDownToThat(t *testing.T) {
	m := newMachine(t)
	t.Setenv("BROWSER", "b")
	m.install("b", "exit 1")
	if _, err := m.open(200 * time.Millisecond); !errors.Is(err, approval.ErrNoDisplay) || strings.Contains(err.Error(), "set BROWSER") {
		t.Error(err)
	}
}

func TestTheNextOpenerIsTriedAfterOneThatFailsAndShowsNothing(t *testing.T) {
	m := newMachine(t)
	t.Setenv("DISPLAY", ":0")
	m.install("wslview", "exit 1")
	m.install("xdg-open", shows)
	m.opens("xdg-open [URL] :0")
}

func TestWSLNeedsNoDisplay(t *testing.T) {
	m := newMachine(t)
	m.install("explorer.exe", shows+"; exit 1")
	m.opens("explorer.exe [URL]")
}

func TestOnlyTheDisplayIsTakenFromTheSession(t *testing.T) {
	for _, browser := range []string{"", "xdg-open"} {
		m := newMachine(t)
		t.Setenv("BROWSER", browser)
		m.install("xdg-open", shows)
		m.install("systemctl", `[ "$* $XDG_RUNTIME_DIR" = "--user show-environment /run/user/`+strconv.Itoa(os.Getuid())+`" ] || exit 1
			echo BROWSER=other; echo SECRET=s; echo WAYLAND_DISPLAY=wayland-0; echo "XAUTHORITY=\$'/a b'"`)
		m.opens("xdg-open [URL] wayland-0/a b")
	}
}

func TestADisplayThatWasPassedOnIsKept(t *testing.T) {
	m := newMachine(t)
	t.Setenv("DISPLAY", ":10")
	m.install("xdg-open", shows)
	m.install("systemctl", "echo WAYLAND_DISPLAY=wayland-0")
	m.opens("xdg-open [URL] :10")
}

func TestWithNoDisplayNoTextBrowserStarts(t *testing.T) {
	for _, session := range []string{"exit 1", "echo XAUTHORITY=/a; echo DISPLAY="} {
		m := newMachine(t)
		t.Setenv("BROWSER", "lynx")
		m.install("systemctl", session)
		for _, name := range []string{"xdg-open", "x-www-browser", "www-browser", "lynx"} {
			m.install(name, shows)
		}
		if ran, err := m.open(approval.FetchPatience); !errors.Is(err, approval.ErrNoDisplay) {
			t.Errorf("%q ran: %v", ran, err)
		}
	}
}

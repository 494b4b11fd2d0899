package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// TestMain lets the test binary be the command, if it is started under that name.
func TestMain(m *testing.M) {
	if os.Args[0] == "approval" {
		main()
		return
	}
	m.Run()
}

// A machine is what the command finds around it.
type machine struct {
	args, env []string
	xdgOpen   string // a script, if one is installed; it may write its link to $HOME/link
	terminal  bool
	streams   func(*testing.T, *exec.Cmd)

	button string // that a person presses on a link which is printed or opened
	slow   bool   // they read until the client has had to call again

	want []string
}

const (
	display    = "DISPLAY=:99"
	browser    = `echo "$1" >"$HOME/link"`
	played     = "This program played the person, and approved it"
	noBrowser  = "No browser opened"
	callsAgain = "calls again until you answer"
)

func TestTheCommandOnEachKindOfMachine(t *testing.T) {
	var all sync.WaitGroup // they mostly wait, so -parallel is not to queue them
	defer all.Wait()
	for name, m := range map[string]machine{
		"nothing at all": {want: []string{noBrowser, played}},
		"input from a pipe that stays open": {want: []string{played}, streams: func(t *testing.T, cmd *exec.Cmd) {
			_, err := cmd.StdinPipe()
			testserver.Require(t, err)
		}},
		"a terminal for input alone":   {want: []string{played}, streams: func(t *testing.T, cmd *exec.Cmd) { _, cmd.Stdin = newTerminal(t) }},
		"an opener and no display":     {xdgOpen: browser, want: []string{noBrowser, played}},
		"a display and no opener":      {env: []string{display}, want: []string{noBrowser, played}},
		"a BROWSER that is not there":  {env: []string{"BROWSER=no-such-browser"}, want: []string{noBrowser, played}},
		"an opener that opens nothing": {env: []string{display}, xdgOpen: "exit 0", want: []string{noBrowser, played}},
		"an opener that fails":         {env: []string{display}, xdgOpen: "exit 3", want: []string{noBrowser, played}},
		"a terminal and no browser":    {terminal: true, button: "accept", want: []string{noBrowser, "http://", "You approved it"}},
		"a browser and a terminal":     {env: []string{display}, xdgOpen: browser, terminal: true, button: "accept", want: []string{"You approved it"}},
		"a browser and a slow reader":  {env: []string{display}, xdgOpen: browser, button: "decline", slow: true, want: []string{callsAgain, "You declined it"}},
		"-print":                       {args: []string{"-print"}, env: []string{display}, xdgOpen: browser, button: "decline", want: []string{"http://", "You declined it"}},
		"-play":                        {args: []string{"-play"}, env: []string{display}, xdgOpen: browser, terminal: true, want: []string{played}},
	} {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				told := m.run(t)
				outcome := []string{"verdict=approved on_page=true tool=transfer", `transfer: {"sent":{"euros":250`, `balance:  {"euros":750}`}
				if m.button == "decline" {
					outcome = []string{"verdict=declined", "declined on the approval page", `balance:  {"euros":1000}`}
				}
				for _, part := range append(outcome, m.want...) {
					if strings.Count(told, part) != 1 {
						t.Errorf("%q is not once in:\n%s", part, told)
					}
				}
				for _, part := range []string{"http://", "the person"} {
					if strings.Contains(told, part) && !strings.Contains(strings.Join(m.want, " "), part) {
						t.Errorf("%q is in:\n%s", part, told)
					}
				}
			})
		})
	}
}

// run returns what the command has printed, once it has ended well.
func (m machine) run(t *testing.T) string {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	self, err := os.Executable()
	testserver.Require(t, err)
	home := t.TempDir()
	cmd := exec.CommandContext(ctx, self, m.args...)
	cmd.Args[0], cmd.Env = "approval", append([]string{"HOME=" + home, "PATH=" + home}, m.env...)
	if m.xdgOpen != "" {
		syscall.ForkLock.RLock() // or a child of another case could hold the script open for writing
		err := os.WriteFile(filepath.Join(home, "xdg-open"), []byte("#!/bin/sh\n"+m.xdgOpen+"\n"), 0o700)
		syscall.ForkLock.RUnlock()
		testserver.Require(t, err)
	}
	var screen, out *os.File
	if m.terminal {
		screen, out = newTerminal(t)
		cmd.Stdin = out
	} else {
		screen, out, err = os.Pipe()
		testserver.Require(t, err)
		defer func() { _ = screen.Close() }()
	}
	cmd.Stdout, cmd.Stderr = out, out
	if m.streams != nil {
		m.streams(t, cmd)
	}
	testserver.Require(t, cmd.Start())
	_ = out.Close()

	var person sync.WaitGroup
	printed, hurried := make(chan string, 1), make(chan struct{})
	if m.button != "" {
		person.Go(func() { m.answer(ctx, t, filepath.Join(home, "link"), printed, hurried) })
	}
	var told strings.Builder
	for lines := bufio.NewScanner(screen); lines.Scan(); {
		told.WriteString(lines.Text() + "\n")
		if link := regexp.MustCompile(`http://\S+`).FindString(lines.Text()); link != "" {
			printed <- link
		} else if strings.Contains(lines.Text(), callsAgain) {
			close(hurried)
		}
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("%v:\n%s", err, &told)
	}
	cancel()
	person.Wait()
	return told.String()
}

// answer is the person, who opens the first link that is printed or is in the file opened.
func (m machine) answer(ctx context.Context, t *testing.T, opened string, printed <-chan string, hurried <-chan struct{}) {
	var link string
	for link == "" {
		select {
		case link = <-printed:
		case <-time.After(20 * time.Millisecond):
			line, _ := os.ReadFile(opened)
			link = strings.TrimSpace(string(line))
		case <-ctx.Done():
			return
		}
	}
	response, err := http.Get(link)
	if err != nil {
		t.Error(err)
		return
	}
	page, _ := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if !strings.Contains(string(page), "Send money") {
		t.Errorf("the page is %s", page)
	}
	if m.slow {
		select {
		case <-hurried:
		case <-ctx.Done():
		}
	}
	if err := press(link, m.button); err != nil {
		t.Error(err)
	}
}

// newTerminal returns both ends of a pseudo-terminal.
func newTerminal(t *testing.T) (screen, device *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	testserver.Require(t, err)
	t.Cleanup(func() { _, _ = screen.Close(), device.Close() })
	testserver.Require(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	testserver.Require(t, err)
	device, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	testserver.Require(t, err)
	return screen, device
}

func TestTheNullDeviceIsNoTerminal(t *testing.T) {
	null, err := os.Open(os.DevNull)
	testserver.Require(t, err)
	defer func() { _ = null.Close() }()
	if isTerminal(null) {
		t.Error("output that nobody reads would wait for a person")
	}
}

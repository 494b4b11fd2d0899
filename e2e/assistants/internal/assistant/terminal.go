package assistant

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// Patience is how long to wait for a terminal, on a slow machine.
const Patience = 45 * time.Second

// An Interactive is an assistant that runs in a terminal.
type Interactive struct {
	Name  string
	setUp func(*home) (command []string)
	await func(*Terminal) // returns once it takes a prompt
}

// A Terminal is a tmux server of its own, with one assistant in it.
type Terminal struct {
	home *home
	tmux []string
}

// Start returns once the assistant takes a prompt. It ends with the test.
func (a Interactive) Start(t testing.TB, setup Setup, columns, rows int) *Terminal {
	t.Helper()
	h := newHome(t, setup)
	command := a.setUp(h)
	config := h.write("tmux.conf", "set -g status off\nset -g remain-on-exit on\n")
	term := &Terminal{home: h, tmux: []string{onPath(t, "tmux"), "-u", "-f", config, "-S", filepath.Join(h.dir, "tmux")}}
	start := []string{"new-session", "-d", "-P", "-F", "#{pane_pid}", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows)}
	pid, err := strconv.Atoi(strings.TrimSpace(term.run(append(start, command...)...)))
	testserver.Require(t, err)
	process, err := os.FindProcess(pid)
	testserver.Require(t, err)
	t.Cleanup(func() {
		_ = process.Kill() // after a mere hang-up, it would go on writing to HOME
		term.end()
	})
	a.await(term)
	return term
}

// Say types a prompt, and sends it.
func (term *Terminal) Say(prompt string) {
	term.home.t.Helper()
	// Typed at this speed, the text would count as pasted, and so would the Enter.
	term.run("set-buffer", prompt, ";", "paste-buffer", "-p")
	term.Await(regexp.QuoteMeta(prompt))
	term.Press("Enter")
}

// Press presses a key, by its name in tmux.
func (term *Terminal) Press(key string) {
	term.home.t.Helper()
	term.run("send-keys", key)
}

// Screen returns the text that can be seen now.
func (term *Terminal) Screen() string {
	term.home.t.Helper()
	return term.run("capture-pane", "-p")
}

// Await returns the screen once it matches a regular expression.
func (term *Terminal) Await(pattern string) string {
	term.home.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(Patience); ; time.Sleep(50 * time.Millisecond) {
		screen := term.Screen()
		if wanted.MatchString(screen) {
			return screen
		}
		if time.Now().After(deadline) {
			term.home.t.Fatalf("the screen does not match %q:\n%s", pattern, screen)
		}
	}
}

func (term *Terminal) run(arguments ...string) string {
	term.home.t.Helper()
	output, err := term.home.command(slices.Concat(term.tmux, arguments)...).CombinedOutput()
	if err != nil {
		term.home.t.Fatalf("tmux %s: %v: %s", arguments[0], err, output)
	}
	return string(output)
}

// end runs after the test's context has ended.
func (term *Terminal) end() {
	cmd := exec.Command(term.tmux[0], slices.Concat(term.tmux[1:], []string{"kill-server"})...)
	cmd.Env = term.home.env
	if output, err := cmd.CombinedOutput(); err != nil {
		term.home.t.Errorf("tmux kill-server: %v: %s", err, output)
	}
}

//go:build unix

package wrap

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// A client writes raw lines to a process, and keeps all that it sends and hears.
type client struct {
	t       *testing.T
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *os.File
	lines   *bufio.Reader
	logPath string // of standard error
	browser browser

	wraps       int    // how many stand before the server
	meta        string // that each request has on 2026-07-28
	ids, asides int
	isAside     bool
	sent, heard []string
}

func start(t *testing.T, cmd *exec.Cmd) *client {
	t.Helper()
	c := &client{t: t, cmd: cmd, logPath: filepath.Join(t.TempDir(), "stderr"), browser: newBrowser(t)}
	c.wraps = strings.Count(strings.Join(cmd.Args, " "), "roundseal wrap ")
	log, err := os.Create(c.logPath)
	testserver.Require(t, err)
	defer log.Close() //nolint:errcheck // the process has its own
	out, stdout, err := os.Pipe()
	testserver.Require(t, err)
	defer stdout.Close() //nolint:errcheck // likewise
	c.out, c.lines = out, bufio.NewReader(out)
	c.in, err = cmd.StdinPipe()
	testserver.Require(t, err)
	cmd.Stdout, cmd.Stderr, cmd.Env = stdout, log, append(cmd.Environ(), fmt.Sprintf("BROWSER=sh %q", c.browser))
	testserver.Require(t, cmd.Start())
	t.Cleanup(func() {
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), out.Close() // it may have ended
		if t.Failed() {
			t.Logf("standard error, with %d wraps:\n%s", c.wraps, contentOf(c.logPath))
		}
	})
	return c
}

// stop ends the process, and hears its last lines.
func (c *client) stop() {
	c.t.Helper()
	testserver.Require(c.t, c.cmd.Process.Signal(syscall.SIGTERM))
	c.wait()
}

// wait returns the exit code, once the output has ended.
func (c *client) wait() int {
	c.t.Helper()
	for {
		if _, err := c.read(); errors.Is(err, io.EOF) {
			_ = c.cmd.Wait() // its state says how it ended
			return c.cmd.ProcessState.ExitCode()
		} else if err != nil {
			c.t.Fatal("the output has not ended: ", err)
		}
	}
}

func (c *client) send(line string) {
	c.t.Helper()
	c.sent = append(c.sent, line+"\n")
	_, err := io.WriteString(c.in, line+"\n")
	testserver.Require(c.t, err)
}

func (c *client) read() (message, error) {
	_ = c.out.SetReadDeadline(time.Now().Add(patience)) // a pipe can have one
	line, err := c.lines.ReadString('\n')
	if line != "" {
		c.heard = append(c.heard, line)
	}
	return parse(c.t, line), err
}

// hear reads up to a wanted message, and fails at a request that comes before it.
func (c *client) hear(what string, wanted func(message) bool) message {
	c.t.Helper()
	for {
		switch m, err := c.read(); {
		case err != nil:
			c.t.Fatalf("waiting for %s: %v", what, err)
		case wanted(m):
			return m
		case m.Method != "" && m.ID != nil:
			c.t.Fatalf("waiting for %s, the client was asked %s", what, m.line)
		}
	}
}

// expect returns the server's next request or notification of a method.
func (c *client) expect(method string) message {
	c.t.Helper()
	return c.hear(method, func(m message) bool { return m.Method == method && !m.isWraps() })
}

func (c *client) await(id string) message {
	c.t.Helper()
	return c.hear("the response to "+id, func(m message) bool { return m.Method == "" && string(m.ID) == id })
}

// begin sends a request whose params have these members, and returns its id.
// The spaces would not survive a relay that encodes the line anew.
func (c *client) begin(method string, members ...string) (id string) {
	c.t.Helper()
	if c.isAside {
		c.asides++
		id = fmt.Sprint(asidePrefix, c.asides, `"`)
	} else {
		c.ids++
		id = fmt.Sprint(c.ids)
	}
	if c.meta != "" {
		members = append([]string{c.meta}, members...)
	}
	c.send(fmt.Sprintf(`{"jsonrpc": "2.0", "id": %s, "method": %q, "params": {%s}}`, id, method, strings.Join(members, ", ")))
	return id
}

func (c *client) request(method string, members ...string) message {
	c.t.Helper()
	return c.await(c.begin(method, members...))
}

func (c *client) call(members ...string) message {
	c.t.Helper()
	return c.request("tools/call", members...)
}

func (c *client) reply(to message, result string) {
	c.t.Helper()
	c.send(fmt.Sprintf(`{"jsonrpc": "2.0", "id": %s, "result": %s}`, to.ID, result))
}

func (c *client) cancel(id string) {
	c.t.Helper()
	c.send(fmt.Sprintf(`{"jsonrpc": "2.0", "method": %q, "params": {"requestId": %s}}`, canceled, id))
}

const (
	canceled = "notifications/cancelled"
	elicits  = `{"elicitation":{"form":{}}}`
	self     = `{"name":"script","version":"1"}`
)

// initialize begins a session of 2025-11-25.
func (c *client) initialize(capabilities string) message {
	c.t.Helper()
	welcome := c.request("initialize", `"protocolVersion":"2025-11-25"`, `"capabilities":`+capabilities, `"clientInfo":`+self)
	c.send(`{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
	return welcome
}

// discover begins to speak 2026-07-28.
func (c *client) discover(capabilities string) message {
	c.t.Helper()
	c.meta = fmt.Sprintf(`"_meta":{"%[1]sprotocolVersion":"2026-07-28","%[1]sclientCapabilities":%[2]s,"%[1]sclientInfo":%[3]s}`,
		"io.modelcontextprotocol/", capabilities, self)
	return c.request("server/discover")
}

// tool returns the members of a call. Arguments is a format for JSON.
func tool(name, arguments string, values ...any) string {
	return fmt.Sprintf(`"name":%q, "arguments":%s`, name, fmt.Sprintf(arguments, values...))
}

// A message is a line, with the parts of it that scripts read.
type message struct {
	t    *testing.T
	line string

	ID     json.RawMessage
	Method string
	Params struct {
		RequestID    json.RawMessage
		RequestState string
	}
	Result struct {
		RequestState  string
		InputRequests map[string]json.RawMessage
		Task          struct{ TaskID string }
	}
}

func parse(t *testing.T, line string) message {
	m := message{t: t, line: line}
	if err := json.Unmarshal([]byte(line), &m); err != nil && line != "" {
		t.Errorf("%v: %.300s", err, line)
	}
	return m
}

// has fails the test unless the line has each of the parts.
func (m message) has(parts ...string) message {
	m.t.Helper()
	for _, part := range parts {
		if !strings.Contains(m.line, part) {
			m.t.Fatalf("%.100s is not in %.2000s", part, m.line)
		}
	}
	return m
}

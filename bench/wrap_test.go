package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/programs"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// A stdioClient does as little as it can, so that its own time hides none of the relay's.
type stdioClient struct {
	*testing.B
	process *os.Process
	in      io.Writer
	out     *bufio.Reader
	lastID  int
}

func startStdio(b *testing.B, command ...string) *stdioClient {
	server := exec.Command(command[0], command[1:]...)
	in, err := server.StdinPipe()
	testserver.Require(b, err)
	out, err := server.StdoutPipe()
	testserver.Require(b, err)
	testserver.Require(b, server.Start())
	b.Cleanup(func() { _, _ = in.Close(), server.Wait() })
	c := &stdioClient{B: b, process: server.Process, in: in, out: bufio.NewReaderSize(out, 32<<20)}
	c.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"bench","version":"1"}}`)
	c.send(`"method":"notifications/initialized"`)
	c.ask("tools/list", `{}`)
	return c
}

func (c *stdioClient) send(format string, args ...any) {
	if _, err := fmt.Fprintf(c.in, `{"jsonrpc":"2.0",`+format+"}\n", args...); err != nil {
		c.Fatal(err)
	}
}

func (c *stdioClient) next() []byte {
	line, err := c.out.ReadSlice('\n')
	if err != nil {
		c.Fatal(err)
	}
	return line
}

// ask returns the next line after a request.
func (c *stdioClient) ask(method, params string) []byte {
	c.lastID++
	c.send(`"id":%d,"method":%q,"params":%s`, c.lastID, method, params)
	return c.next()
}

func (c *stdioClient) read(path string, atLeast int) {
	line := c.ask("tools/call", fmt.Sprintf(`{"name":"read_text_file","arguments":{"path":%q}}`, path))
	if len(line) < atLeast || !bytes.Contains(line[:min(len(line), 200)], []byte("A line of text")) {
		c.Fatalf("%.200s", line)
	}
}

// filesystem returns the command of server-filesystem, the same behind wrap, and the path of
// a file for which its result has about this many bytes.
func filesystem(b *testing.B, size int, flags ...string) (server, wrapped []string, path string) {
	dir := b.TempDir()
	roundseal, err := programs.Roundseal(b.TempDir())
	testserver.Require(b, err)
	const line = "A line of text, such as a log or a program has many of.\n"
	path = filepath.Join(dir, "file.txt")
	testserver.Require(b, os.WriteFile(path, []byte(strings.Repeat(line, size/2/len(line)+1)), 0o600)) // a result has it twice
	server = programs.NodeServer(b, "filesystem", dir)
	return server, slices.Concat([]string{roundseal, "wrap"}, flags, []string{"--"}, server), path
}

// BenchmarkWrap has wrap and a bare relay of bytes take turns, each before a server of its own.
func BenchmarkWrap(b *testing.B) {
	for _, c := range []struct {
		name                string
		size, warmUp, batch int
		flags               []string
	}{
		{"small", 100, 1000, 20, nil},
		{"small-condition", 100, 1000, 20, []string{"--deny", `read_* if args.path.under("/etc")`}},
		{"10MB", 10e6, 3, 1, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			server, wrapped, path := filesystem(b, c.size, c.flags...)
			bare, wrap := startStdio(b, append([]string{"sh", "-c", `cat | "$@" | cat`, "sh"}, server...)...), startStdio(b, wrapped...)
			for range c.warmUp {
				bare.read(path, c.size)
				wrap.read(path, c.size)
			}
			took := race(b, median, c.batch, func() { bare.read(path, c.size) }, func() { wrap.read(path, c.size) })
			b.ReportMetric(took[0]/1e3, "cat-µs")
			b.ReportMetric(took[1]/1e3, "wrap-µs")
			b.ReportMetric(took[1]/took[0], "wrap/cat")
		})
	}
}

// resident returns wrap's resident megabytes once it has been idle for a moment.
func (c *stdioClient) resident() float64 {
	time.Sleep(1500 * time.Millisecond)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.process.Pid))
	if err != nil {
		c.Skip(err)
	}
	kibibytes, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kibibytes * 1024 / 1e6
}

// BenchmarkWrapMemory makes 100 calls in each iteration, and cancels one that waits for its
// answer and one that the server has. So -benchtime 1000x makes 100,000.
func BenchmarkWrapMemory(b *testing.B) {
	_, wrapped, large := filesystem(b, 10e6, "--deny", `read_* if args.path.under("/etc")`)
	small := filepath.Join(filepath.Dir(large), "small.txt")
	testserver.Require(b, os.WriteFile(small, []byte("A line of text"), 0o600))
	c := startStdio(b, wrapped...)
	atStart := c.resident()
	for b.Loop() {
		for range 100 {
			c.read(small, 0)
		}
		question := string(c.ask("tools/call", fmt.Sprintf(`{"name":"write_file","arguments":{"path":%q,"content":"%d"}}`, small, c.lastID)))
		c.send(`"method":%q,"params":{"requestId":%d}`, cancellation, c.lastID)
		if withdrawal := string(c.next()); !strings.Contains(question, "elicitation/create") || !strings.Contains(withdrawal, cancellation) {
			b.Fatal(question, withdrawal)
		}
		c.lastID++
		c.send(`"id":%d,"method":"tools/call","params":{"name":"read_text_file","arguments":{"path":%q}}}`+"\n"+
			`{"jsonrpc":"2.0","method":%q,"params":{"requestId":%[1]d}`, c.lastID, small, cancellation)
	}
	afterCalls := c.resident()
	for line := c.ask("ping", `{}`); !bytes.HasSuffix(line, fmt.Appendf(nil, `"id":%d}`+"\n", c.lastID)); { // a canceled call may have been answered
		line = c.next()
	}
	c.read(large, 10e6)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(atStart, "MB-at-start")
	b.ReportMetric(afterCalls, "MB-after-calls")
	b.ReportMetric(c.resident(), "MB-after-10MB")
}

const cancellation = "notifications/cancelled"

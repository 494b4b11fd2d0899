//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// A session is an old client that can show forms, of wrap before the scripted server.
type session struct {
	*testing.T
	wrap  *exec.Cmd
	in    io.WriteCloser
	out   io.ReadCloser
	lines *bufio.Reader
	log   bytes.Buffer
	links string // the file in which its browser leaves a link
}

func startWrap(t *testing.T, flags ...string) *session {
	s := &session{T: t, wrap: exec.Command("roundseal", append(append([]string{"wrap"}, flags...), "--", "server")...), links: filepath.Join(t.TempDir(), "link")}
	s.wrap.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", fmt.Sprintf(`BROWSER=sh -c 'echo "$1" > "$0"' '%s'`, s.links))
	s.wrap.Stderr = &s.log
	s.in, _ = s.wrap.StdinPipe()
	s.out, _ = s.wrap.StdoutPipe()
	s.lines = bufio.NewReader(s.out)
	testserver.Require(t, s.wrap.Start())
	watchdog := time.AfterFunc(time.Minute, func() { _ = s.wrap.Process.Kill() })
	t.Cleanup(func() {
		_, _, _ = s.in.Close(), s.wrap.Wait(), watchdog.Stop()
		if log := s.log.String(); strings.Contains(log, "127.0.0.1") || strings.Contains(log, "hunter2") {
			t.Errorf("the log has a link or an argument: %s", log)
		}
	})
	s.send(`{"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}}}}`)
	s.gets("Scripted")
	return s
}

func (s *session) send(line string) { _, _ = io.WriteString(s.in, line+"\n") }

func (s *session) call(tool, arguments string) {
	s.send(fmt.Sprintf(`{"id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments))
}

func (s *session) gets(phrases ...string) string {
	s.Helper()
	line, _ := s.lines.ReadString('\n')
	return s.wantIn(line, phrases...)
}

func (s *session) wantIn(text string, phrases ...string) string {
	s.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			s.Fatalf("want %q in %.3000s", phrase, text[max(0, strings.Index(text, "<body")):])
		}
	}
	return text
}

// confirm says yes to a question in the client.
func (s *session) confirm(phrases ...string) {
	s.Helper()
	var question struct{ ID json.RawMessage }
	testserver.Require(s, json.Unmarshal([]byte(s.gets(append(phrases, "elicitation/create")...)), &question))
	s.send(fmt.Sprintf(`{"id":%s,"result":{"action":"accept","content":{"confirm":true}}}`, question.ID))
}

// press reads the page that opens, and then sends its form.
func (s *session) press(form url.Values, phrases ...string) (page string) {
	s.Helper()
	var link []byte
	for tries := 0; !bytes.HasSuffix(link, []byte("\n")); tries++ {
		if time.Sleep(10 * time.Millisecond); tries == 2000 {
			s.Fatal("no page was opened")
		}
		link, _ = os.ReadFile(s.links)
	}
	testserver.Require(s, os.Remove(s.links))
	shown, err := http.Get(string(bytes.TrimSpace(link)))
	testserver.Require(s, err)
	body, _ := io.ReadAll(shown.Body)
	_ = shown.Body.Close()
	page = s.wantIn(string(body), phrases...)
	answered, err := http.PostForm(string(bytes.TrimSpace(link)), form)
	testserver.Require(s, err)
	_ = answered.Body.Close()
	return page
}

func action(button string) url.Values { return url.Values{"action": {button}} }

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	testserver.Require(t, err)
	return string(content)
}

func TestAPageShowsTheServerTheToolAndTheRule(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"Scripted &lt;i&gt;": nil, "Work files": {"--name", "Work files"}} {
		s := startWrap(t, append(flags, "--page", "--ask", "r*")...)
		s.call("rm", `{"password":"hunter2"}`)
		page := s.press(action("accept"), "<bdi>"+name+"</bdi>", "Remove &lt;b&gt;", "It cannot be undone.", ">recursive<", "hunter2", "Asked by --ask &#39;r*&#39;")
		if s.gets("ran rm"); strings.Contains(page, `value="grant"`) {
			t.Error("it offers a grant")
		}
	}
}

// The sample has a line of each kind that this writes.
func TestAGrantCoversWhatTheSameRulesAskAndEachDecisionIsALine(t *testing.T) {
	t.Parallel()
	audit := filepath.Join(t.TempDir(), "audit")
	s := startWrap(t, "--grant", "1h", "--ask", "rm if args.n > 5", "--deny", "add", "--audit", audit)
	s.call("rm", `{"n":1}`)
	s.press(action("grant"), "1 hour")
	s.gets("ran rm")
	s.call("rm", `{ "n": 2.50, "text": "<é\n\u0000`+"\u202e"+`" }`)
	s.gets("ran rm")
	s.call("rm", `{"n":9}`)
	s.press(url.Values{"action": {"decline"}, "comment": {"Too many."}}, `value="grant"`)
	s.gets("declined", "Too many.")
	s.call("rm", `{"N":1}`)
	if page := s.press(action("withdraw"), "cannot be judged"); strings.Contains(page, `value="grant"`) {
		t.Error("it offers a grant")
	}
	s.gets("withdrew")
	s.call("add", "null")
	s.gets("denies")

	varying := regexp.MustCompile(`"(time|id|grantId)":"[^"]+"`)
	got, sample := readFile(t, audit), readFile(t, "../../testdata/frozen/wrap-audit.jsonl")
	if varying.ReplaceAllString(got, "$1") != varying.ReplaceAllString(sample, "$1") {
		t.Errorf("the audit file has\n%s", got)
	}
}

func TestAYesCountsOnlyOnceItsLineIsWritten(t *testing.T) {
	t.Parallel()
	audit := filepath.Join(t.TempDir(), "audit")
	s := startWrap(t, "--audit", audit, "--deny", "add")
	testserver.Require(t, os.Remove(audit))
	testserver.Require(t, os.Mkdir(audit, 0o700))
	s.call("rm", `{"password":"hunter2"}`)
	s.confirm()
	s.gets("Internal error")
	s.call("add", `{}`)
	s.gets("denies")

	testserver.Require(t, os.Remove(audit))
	testserver.Require(t, os.WriteFile(audit, []byte(`{"cut":`), 0o600))
	s.call("rm", `{}`)
	s.confirm()
	s.gets("ran rm")
	s.wantIn(readFile(t, audit), `{"cut":`+"\n"+`{"time"`, `"approved"`)
}

func TestSeveralWrapsShareOneAuditFile(t *testing.T) {
	t.Parallel()
	const wraps, calls = 3, 20
	audit := filepath.Join(t.TempDir(), "audit")
	var all sync.WaitGroup
	for range wraps {
		s := startWrap(t, "--audit", audit, "--deny", "rm")
		all.Go(func() {
			for range calls {
				s.call("rm", `{"text":"`+strings.Repeat("x", 300_000)+`"}`)
				_, _ = s.lines.ReadString('\n')
			}
		})
	}
	all.Wait()
	lines := strings.Split(strings.TrimSuffix(readFile(t, audit), "\n"), "\n")
	for _, line := range lines {
		if !json.Valid([]byte(line)) || len(lines) != wraps*calls {
			t.Fatalf("one of %d lines is %.100q", len(lines), line)
		}
	}
}

func TestWrapEndsWithASignalOrAClientThatIsGone(t *testing.T) {
	t.Parallel()
	for code, end := range map[int]func(*session){
		0: func(s *session) {
			_ = s.out.Close()
			s.call("read", `{}`)
		},
		128 + 15: func(s *session) {
			s.wrap.Process.Signal(syscall.SIGTERM) //nolint:errcheck // the exit code shows it
		},
	} {
		s := startWrap(t)
		end(s)
		if _ = s.wrap.Wait(); s.wrap.ProcessState.ExitCode() != code {
			t.Errorf("want exit code %d, got %v", code, s.wrap.ProcessState)
		}
	}
}

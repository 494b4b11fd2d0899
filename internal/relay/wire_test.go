package relay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/serve"
)

// A side is a scripted client or server. Time is synctest's, so a test sees all that the
// relay does before that waits for something.
type side struct {
	t       *testing.T
	says    chan []byte
	ending  sync.Once
	unread  []byte
	stalled chan struct{} // if set, a write waits for it

	mu             sync.Mutex
	heard          bytes.Buffer
	closed, broken bool
}

func (s *side) Read(into []byte) (int, error) {
	if len(s.unread) == 0 {
		var more bool
		if s.unread, more = <-s.says; !more {
			return 0, io.EOF
		}
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *side) Write(line []byte) (int, error) {
	if s.stalled != nil {
		<-s.stalled
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.broken {
		return 0, errors.New("closed")
	}
	return s.heard.Write(line)
}

func (s *side) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return nil
}

// say sends lines in one write.
func (s *side) say(lines ...string) { s.sayBytes(strings.Join(lines, "\n") + "\n") }

func (s *side) sayBytes(text string) {
	s.says <- []byte(text)
	synctest.Wait()
}

func (s *side) end() {
	s.ending.Do(func() { close(s.says) })
	synctest.Wait()
}

// take returns what it has been sent since the last time.
func (s *side) take() string {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.heard.Reset()
	return s.heard.String()
}

// gets wants exactly these lines.
func (s *side) gets(lines ...string) {
	s.t.Helper()
	want := strings.Join(append(lines, ""), "\n")
	if got := s.take(); got != want {
		s.t.Fatalf("got %.2000q\nwant %.2000q", got, want)
	}
}

// A heard is a line as encoding/json reads it.
type heard struct {
	line   string
	ID     json.RawMessage
	Method string
	Result struct{ RequestState string }
}

// getsOne wants one line, with these phrases.
func (s *side) getsOne(phrases ...string) (h heard) {
	s.t.Helper()
	h.line = s.take()
	if err := json.Unmarshal([]byte(h.line), &h); err != nil || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(h.line, p) }) {
		s.t.Fatalf("want one line with %q, got %.2000q", phrases, h.line)
	}
	return h
}

func (s *side) answer(to heard, result string) { s.say(respond(string(to.ID), result)) }

// A wire is a relay with the gate between two sides.
type wire struct {
	*testing.T
	client, server *side
	site           site
	log            side
	named          []string
	listed         [][]string
	decisions      []roundseal.Decision
	done           chan struct{}
}

func onAWire(t *testing.T, test func(*wire)) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{T: t, client: &side{t: t, says: make(chan []byte, 100)}, server: &side{t: t, says: make(chan []byte, 100)}, done: make(chan struct{})}
		guard, err := roundseal.NewGuard(roundseal.Config{
			Policy: roundseal.Policy{KeepResult: time.Hour}, Logger: slog.New(slog.NewTextHandler(&w.log, nil)),
			Audit: func(_ context.Context, d roundseal.Decision) error {
				w.decisions = append(w.decisions, d)
				return nil
			},
		})
		if err == nil {
			w.site.lot, err = approval.New(guard, &w.site, false)
		}
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			defer close(w.done)
			Run(t.Context(), w.client, w.server, Options{
				Setup: &serve.Setup{Guard: guard, Gate: gate.Destructive, Pages: w.site.lot},
				Named: func(name string) { w.named = append(w.named, name) }, Listed: func(names []string) { w.listed = append(w.listed, names) },
			})
		}()
		defer func() {
			w.server.end()
			w.client.end()
			<-w.done
			time.Sleep(time.Hour) // for whatever still has a timer
		}()
		test(w)
	})
}

// A site stands in for local pages, and keeps the requests that were opened.
type site struct {
	lot    *approval.Lot
	opened []*approval.Request
	tab    time.Duration // that a tab takes to load the outcome
}

func (*site) Name() string                                                  { return "test" }
func (*site) Admits(*roundseal.Principal) bool                              { return true }
func (*site) Offer(string) string                                           { return "" }
func (*site) Announces() bool                                               { return true }
func (*site) InInbox(string) bool                                           { return false }
func (*site) Answered(context.Context, *approval.Request, *parked.Decision) {}
func (*site) Whose(string) (list, grants string)                            { return "", "" }
func (*site) HasAllow() bool                                                { return false }
func (*site) Zone() *time.Location                                          { return time.UTC }

func (s *site) AwaitTab(_ context.Context, _ string, waiting func()) {
	if s.tab > 0 {
		waiting()
		time.Sleep(s.tab)
	}
}

func (s *site) Announce(_ context.Context, _ *approval.Place, request *approval.Request) error {
	s.opened = append(s.opened, request)
	return nil
}

// click answers the last page, and gives a waiting call the time to see that.
func (w *wire) click(decision parked.Decision) {
	w.Helper()
	synctest.Wait()
	if _, err := w.site.lot.Decide(w.Context(), w.site.opened[len(w.site.opened)-1], decision); err != nil {
		w.Fatal(err)
	}
	time.Sleep(time.Second)
}

const (
	forms     = `{"elicitation":{"form":{},"url":{}}}`
	yes       = `{"action":"accept","content":{"confirm":true}}`
	someTools = `{"tools":[{"name":"read","annotations":{"readOnlyHint":true}},{"name":"wipe"}]}`
	done      = `{"content":[{"type":"text","text":"done"}]}`
	ping      = `{"jsonrpc":"2.0","id":"ping","method":"ping"}`
	note      = `{"jsonrpc":"2.0","method":"notifications/note"}`
	changed   = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`
)

func ask(id, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params)
}

func respond(id, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

// callOf returns a call of tool. More are members of its params.
func callOf(id, tool string, more ...string) string {
	return ask(id, "tools/call", "{"+strings.Join(append([]string{fmt.Sprintf(`"name":%q`, tool)}, more...), ",")+"}")
}

func cancelOf(id string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{"requestId":%s,"reason":"bored"}}`, canceled, id)
}

// modern is the _meta of a new client that can show forms.
const modern = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` + forms + `}`

// passes wants a request and its result to pass as they are.
func (w *wire) passes(id, request, result string) {
	w.Helper()
	w.client.say(request)
	w.server.gets(request)
	w.server.say(respond(id, result))
	w.client.gets(respond(id, result))
}

// greet is an old client's handshake and its list of someTools.
func (w *wire) greet(capabilities string) {
	w.Helper()
	w.passes("0", ask("0", "initialize", `{"protocolVersion":"2025-11-25","capabilities":`+capabilities+`}`), `{"protocolVersion":"2025-11-25","serverInfo":{"name":"s"}}`)
	w.list(someTools)
}

func (w *wire) list(result string) {
	w.Helper()
	w.passes(`"list"`, ask(`"list"`, "tools/list", `{}`), result)
}

package e2e

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

const (
	yes      = `{"action":"accept","content":{"confirm":true}}`
	unticked = `{"action":"accept","content":{"confirm":false}}`
	decline  = `{"action":"decline"}`
	dismiss  = `{"action":"cancel"}`
	empty    = `{"action":"accept"}`
	silence  = "" // an old client that never answers
)

// afterReading, before an answer, has it take as long as a person's.
const afterReading = "after reading: "

func fill(content string) string { return `{"action":"accept","content":` + content + `}` }

// A peer is a client on stdio, of either era, that answers exactly as it is told.
// The SDKs' own clients would refuse to send most of what real ones do.
type peer struct {
	*rig
	conn  net.Conn
	lines *bufio.Reader
	asked []asked // in the last call

	progress []json.RawMessage // the params of each such notification
}

type asked struct {
	Message, URL, ElicitationID string
	RequestedSchema             json.RawMessage
}

// inEachEra runs test for these kinds of operation, on both SDKs and with a new and an old client.
func inEachEra(t *testing.T, kinds []string, test func(*rig)) {
	for _, version := range []string{modern, old} {
		t.Run(version, func(t *testing.T) {
			onEach(t, kinds, func(r *rig) {
				r.version = version
				test(r)
			})
		})
	}
}

var threeKinds = []string{"tool", "prompt", "resource"}

// talk connects a peer to a new server with this handler.
func (r *rig) talk(config roundseal.Config, handler fixture.Handler) *peer {
	return r.connect(r.server(r.guard(config), handler))
}

func (r *rig) connect(server fixture.Server) *peer {
	ours, theirs := net.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	r.Cleanup(func() { cancel(); _ = ours.Close() })
	go func() { _ = server.Stdio(ctx, theirs, theirs) }()
	_ = ours.SetDeadline(time.Now().Add(time.Minute))
	p := &peer{rig: r, conn: ours, lines: bufio.NewReader(ours)}
	if r.version != modern {
		p.exchange(fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":%q,"version":"1"}}}`,
			r.version, cmp.Or(r.first.Capabilities, `{"elicitation":{"form":{},"url":{}},"roots":{}}`), cmp.Or(r.first.Client, "peer")), nil)
		p.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	return p
}

func (p *peer) write(message string) {
	go func() { _, _ = io.WriteString(p.conn, message+"\n") }() // a pipe has no buffer
	time.Sleep(time.Millisecond)
}

// exchange sends a request, and answers the server's until the response comes.
func (p *peer) exchange(request string, answer func(json.RawMessage) string) rawclient.Response {
	p.Helper()
	for p.write(request); ; {
		line, err := p.lines.ReadBytes('\n')
		if err != nil {
			p.Fatalf("%v\n%s", err, p.log)
		}
		message := fixture.Convert[struct {
			ID, Params json.RawMessage
			Method     string
		}](json.RawMessage(line))
		if message.Method == "" {
			response := fixture.Convert[rawclient.Response](json.RawMessage(line))
			response.Body = string(line)
			return response
		}
		if message.Method == "notifications/progress" {
			p.progress = append(p.progress, message.Params)
		}
		if message.ID != nil {
			if result := answer(message.Params); result != silence {
				p.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, message.ID, result))
			}
		}
	}
}

// call takes the rig's request to its end, and wants exactly one question for each answer.
func (p *peer) call(answers ...string) rawclient.Response {
	p.Helper()
	p.asked = nil
	next := func(params json.RawMessage) string {
		if p.asked = append(p.asked, fixture.Convert[asked](params)); len(p.asked) > len(answers) {
			p.Fatalf("one question too many: %s\n%s", params, p.log)
		}
		answer, slow := strings.CutPrefix(answers[len(p.asked)-1], afterReading)
		if slow {
			time.Sleep(600 * time.Millisecond)
		}
		return answer
	}
	request := p.first
	if p.version != modern {
		request.Version = p.version
	}
	for {
		response := p.exchange(request.Body(), next)
		questions := response.Result.InputRequests
		if len(questions) == 0 {
			if len(p.asked) != len(answers) {
				p.Fatalf("only %d questions before %s\n%s", len(p.asked), response.Body, p.log)
			}
			return response
		}
		if p.version != modern {
			p.Fatalf("an old client got a pause: %s", response.Body)
		}
		var given []string
		for _, key := range slices.Sorted(maps.Keys(questions)) {
			given = append(given, fmt.Sprintf("%q:%s", key, next(fixture.Convert[struct{ Params json.RawMessage }](questions[key]).Params)))
		}
		request = request.Retry(response, "{"+strings.Join(given, ",")+"}")
	}
}

// gets wants a call with these answers to succeed with this text.
func (p *peer) gets(text string, answers ...string) {
	p.Helper()
	if got := p.call(answers...); got.Text() != text || got.Result.IsError {
		p.Fatalf("want %q, got %s\n%s", text, got.Body, p.log)
	}
}

// An action counts how often a handler got as far as its side effect.
type action struct{ atomic.Int32 }

// after returns a handler that acts once asking returns nil.
func (a *action) after(asking func(context.Context) error) fixture.Handler {
	return func(ctx context.Context, in input) (output, error) {
		if err := asking(ctx); err != nil {
			return output{}, err
		}
		return a.run(ctx, in)
	}
}

func (a *action) run(context.Context, input) (output, error) {
	return output{Text: fmt.Sprint("done ", a.Add(1))}, nil
}

func nothing(context.Context) error { return nil }

func (r *rig) ran(a *action, times int32) {
	r.Helper()
	if got := a.Load(); got != times {
		r.Errorf("the action ran %d times, want %d\n%s", got, times, r.log)
	}
}

// signedIn serves stdio as alice, since pages take no anonymous caller.
type signedIn struct{ fixture.Server }

func (s signedIn) Stdio(ctx context.Context, in io.ReadCloser, out io.WriteCloser) (err error) {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil)
	request.Header.Set("Authorization", "Bearer alice")
	fixture.Authenticate(http.HandlerFunc(func(_ http.ResponseWriter, verified *http.Request) {
		err = s.Server.Stdio(verified.Context(), in, out)
	})).ServeHTTP(httptest.NewRecorder(), request)
	return err
}

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

// With this variable set, the test binary is a stdio server on that SDK.
const stdioVariable = "ROUNDSEAL_TEST_STDIO_SDK"

func TestMain(m *testing.M) {
	if sdk := os.Getenv(stdioVariable); sdk != "" {
		server := newServer(sdk, fixture.Options{}, must(roundseal.NewGuard(roundseal.Config{})), flows)
		if err := server.Stdio(context.Background(), os.Stdin, os.Stdout); err != nil {
			log.Fatal(err)
		}
		return
	}
	slog.SetLogLoggerLevel(slog.LevelWarn) // mcp-go reports each answer
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type (
	input     = fixture.Input
	output    = fixture.Output
	questions = map[string]json.RawMessage
)

const (
	accountAnswer = `"account":{"action":"accept","content":{"iban":"DE89"}}`
	confirmAnswer = `"confirm":{"action":"accept","content":{"confirm":true}}`
	giveAccount   = "{" + accountAnswer + "}"
	giveConfirm   = "{" + confirmAnswer + "}"
	giveBoth      = "{" + accountAnswer + "," + confirmAnswer + "}"
)

type account struct {
	IBAN string `json:"iban"`
}

func amountOf(in input) string {
	var arguments struct{ Amount json.Number }
	_ = json.Unmarshal(in.Arguments, &arguments)
	return arguments.Amount.String()
}

// transferByHand trusts its answers and state, as a handler with no guard should not.
func transferByHand(_ context.Context, in input) (output, error) {
	iban := in.State
	if answer := in.Answers["account"]; answer != nil {
		iban = fixture.Convert[struct{ Content account }](answer).Content.IBAN
	}
	switch {
	case iban == "":
		return output{Questions: questions{"account": fixture.Form("Which account?", "iban", "string")}}, nil
	case in.Answers["confirm"] == nil:
		return output{State: iban, Questions: questions{"confirm": fixture.Form("Sure?", "confirm", "boolean")}}, nil
	}
	return output{Text: fmt.Sprintf("sent %s to %s", amountOf(in), iban)}, nil
}

func transferWithAsk(ctx context.Context, in input) (output, error) {
	to, err := ask.Form[account](ctx, "account", "Which account?")
	if err != nil {
		return output{}, err
	}
	if err := ask.Confirm(ctx, "confirm", fmt.Sprintf("Send %s to %s?", amountOf(in), to.IBAN)); err != nil {
		return output{}, err
	}
	return output{Text: fmt.Sprintf("sent %s to %s", amountOf(in), to.IBAN)}, nil
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// fleet returns a config for guards that share a key and a store.
func fleet() roundseal.Config {
	return roundseal.Config{Keys: keys.Ephemeral(), Replay: replay.NewMemory(0), Audience: "bank"}
}

// A rig is one server on loopback, and a request to its handler "op".
type rig struct {
	*testing.T
	sdk, url string
	log      *logBuffer
	first    rawclient.Request
	version  string          // of a peer
	options  fixture.Options // of the next server
	opened   chan string     // the links of a site on the relay
	seen     witness
}

// A witness keeps what the rig's guards observe and audit.
type witness struct {
	mu        sync.Mutex
	events    []roundseal.Event
	decisions []roundseal.Decision
}

func (w *witness) observe(_ context.Context, event roundseal.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = append(w.events, event)
}

func (w *witness) audit(_ context.Context, decision roundseal.Decision) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.decisions = append(w.decisions, decision)
	return nil
}

// count returns how many events have this outcome, cause or verdict.
func (w *witness) count(what any) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.events {
		if what == e.Outcome || what == e.Cause || what == e.Verdict {
			n++
		}
	}
	return n
}

// verdicts returns the decisions so far, as "key=verdict".
func (w *witness) verdicts() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var all []string
	for _, d := range w.decisions {
		all = append(all, d.Key+"="+string(d.Verdict))
	}
	return strings.Join(all, " ")
}

func newRig(t *testing.T, sdk, kind string) *rig {
	first := map[string]rawclient.Request{
		"tool":     {Method: "tools/call", Target: "op", Arguments: `{"amount":1}`},
		"typed":    {Method: "tools/call", Target: "typed_op", Arguments: `{"amount":1}`},
		"prompt":   {Method: "prompts/get", Target: "op", Arguments: `{"amount":"1"}`},
		"resource": {Method: "resources/read", Target: "test://op"},
		"template": {Method: "resources/read", Target: "test://op/7"},
	}[kind]
	if sdk != relay {
		first.User = "alice"
	}
	return &rig{T: t, sdk: sdk, first: first, log: new(logBuffer)}
}

var kinds = []string{"tool", "typed", "prompt", "resource", "template"}

// onEach runs test for these kinds of operation on both SDKs, or on the one server
// that a kind names, as "relay/tool" does.
func onEach(t *testing.T, kinds []string, test func(*rig)) {
	for _, kind := range kinds {
		sdks := fixture.SDKs
		if only, rest, named := strings.Cut(kind, "/"); named {
			sdks, kind = []string{only}, rest
		}
		for _, sdk := range sdks {
			t.Run(sdk+"/"+kind, func(t *testing.T) { test(newRig(t, sdk, kind)) })
		}
	}
}

func onTools(t *testing.T, test func(*rig)) { onEach(t, kinds[:2], test) }

func (r *rig) isResource() bool { return r.first.Method == "resources/read" }

func (r *rig) guard(config roundseal.Config) *roundseal.Guard {
	config.Logger, config.Observe = slog.New(slog.NewTextHandler(r.log, nil)), r.seen.observe
	return must(roundseal.NewGuard(config))
}

func (r *rig) listen(handler http.Handler) {
	if session, ok := handler.(io.Closer); ok {
		r.Cleanup(func() { _ = session.Close() })
	}
	server := httptest.NewServer(handler)
	r.Cleanup(server.Close)
	r.url = server.URL
}

// serve replaces the rig's server. It has handler as "op" and as "other".
func (r *rig) serve(config roundseal.Config, handler fixture.Handler) {
	r.listen(r.server(r.guard(config), handler).HTTP(false))
}

func (r *rig) server(guard *roundseal.Guard, handler fixture.Handler) fixture.Server {
	return newServer(r.sdk, r.options, guard, map[string]fixture.Handler{"op": handler, "other": handler})
}

func (r *rig) send(request rawclient.Request) rawclient.Response {
	r.Helper()
	response, err := rawclient.Send(r.Context(), http.DefaultClient, r.url, request)
	if err != nil {
		r.Error(err)
	}
	return response
}

// asks sends request, and wants a sealed pause with exactly these keys.
func (r *rig) asks(request rawclient.Request, keys ...string) rawclient.Response {
	r.Helper()
	response := r.send(request)
	if got := slices.Sorted(maps.Keys(response.Result.InputRequests)); !slices.Equal(got, keys) ||
		response.Result.ResultType != "input_required" || !strings.HasPrefix(response.Result.RequestState, "1.") {
		r.Fatalf("want a pause for %q, got %s\n%s", keys, response.Body, r.log)
	}
	return response
}

// final takes a transfer to its last request.
func (r *rig) final() rawclient.Request {
	r.Helper()
	return r.first.Retry(r.asks(r.first.Retry(r.asks(r.first, "account"), giveAccount), "confirm"), giveConfirm)
}

func (r *rig) finishes(request rawclient.Request, text string) rawclient.Response {
	r.Helper()
	response := r.send(request)
	if !strings.HasSuffix(response.Text(), text) || response.Result.IsError || response.Result.RequestState != "" || response.Error.Code != 0 {
		r.Fatalf("want %q, got %s\n%s", text, response.Body, r.log)
	}
	return response
}

// refuses wants exactly this error, and the phrases in what the request logged.
func (r *rig) refuses(request rawclient.Request, code int, message, data string, logged ...string) {
	r.Helper()
	before := len(r.log.String())
	response := r.send(request)
	if e := response.Error; e.Code != code || message != "" && e.Message != message || string(e.Data) != data {
		r.Errorf("want error %d %q %s, got %s", code, message, data, response.Body)
	}
	for _, phrase := range logged {
		if fresh := r.log.String()[before:]; strings.Count(fresh, phrase) != 1 {
			r.Errorf("want %q once in the log, got %q", phrase, fresh)
		}
	}
}

// told wants a tool's isError result, or else an error, that has these phrases.
func (r *rig) told(response rawclient.Response, phrases ...string) string {
	r.Helper()
	text := response.Error.Message
	if r.first.Method == "tools/call" {
		if text = response.Text(); !response.Result.IsError {
			r.Fatalf("want an isError result with %q, got %s\n%s", phrases, response.Body, r.log)
		}
	}
	r.wantIn(text, phrases...)
	return text
}

func (r *rig) wantIn(text string, phrases ...string) {
	r.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			r.Errorf("want %q in %q", phrase, text)
		}
	}
}

func (r *rig) logged(phrases ...string) {
	r.Helper()
	r.wantIn(r.log.String(), phrases...)
}

func (r *rig) neverLogged(phrases ...string) {
	r.Helper()
	for _, phrase := range phrases {
		if strings.Contains(r.log.String(), phrase) {
			r.Errorf("the log has %q: %s", phrase, r.log)
		}
	}
}

func (r *rig) rejects(request rawclient.Request, reason roundseal.Reason) {
	r.Helper()
	r.refuses(request, -32602, "Invalid or expired requestState", `{"reason":"invalid_request_state"}`, "reason="+string(reason))
}

func (r *rig) fails(request rawclient.Request, logged ...string) {
	r.Helper()
	r.refuses(request, -32603, "Internal error", "", logged...)
}

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	mark3 "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gosdk"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/mcpgo"
	"github.com/roundseal/roundseal/replay"
)

// Each server has the tool "plain", and the tool "pause", which pauses once by
// hand with this state. A nil guard leaves it unprotected.

var schema = json.RawMessage(`{"type":"object","properties":{"confirm":{"type":"boolean"}}}`)

func goSDKServer(opts *gosdk.Options, guard *roundseal.Guard, state string) http.Handler {
	s := mcp.NewServer(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	if guard != nil {
		gosdk.Protect(s, guard, opts)
	}
	for _, name := range []string{"plain", "pause"} {
		s.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if name == "pause" && req.Params.RequestState != state {
				return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{
					"confirm": &mcp.ElicitParams{Message: "Sure?", RequestedSchema: schema},
				}}, nil
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
		})
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: true})
}

func mcpGoServer(opts *mcpgo.Options, guard *roundseal.Guard, state string) http.Handler {
	s := server.NewMCPServer("bench", "1")
	if guard != nil {
		s = mcpgo.NewServer(guard, opts, "bench", "1")
	}
	var questions mark3.InputRequests
	check(json.Unmarshal(fmt.Appendf(nil, `{"confirm":{"method":"elicitation/create","params":{"message":"Sure?","requestedSchema":%s}}}`, schema), &questions))
	for _, name := range []string{"plain", "pause"} {
		s.AddTool(mark3.NewTool(name), func(_ context.Context, req mark3.CallToolRequest) (*mark3.CallToolResult, error) {
			if name == "pause" && req.Params.RequestState != state {
				paused := &mark3.CallToolResult{MultiRoundTripResult: mark3.MultiRoundTripResult{RequestState: state, InputRequests: questions}}
				paused.ResultType = mark3.ResultTypeInputRequired
				return paused, nil
			}
			return mark3.NewToolResultText("done"), nil
		})
	}
	return server.NewStreamableHTTPServer(s, server.WithStateLess(true))
}

// caller calls a tool to its end over loopback HTTP, with go-sdk's client.
func caller(b *testing.B, handler http.Handler, tool string, arguments json.RawMessage) func() {
	return callerOn(b, "", handler, tool, arguments)
}

// callerOn is caller on a protocol version, or on the newest for "".
func callerOn(b *testing.B, version string, handler http.Handler, tool string, arguments json.RawMessage) func() {
	listening := httptest.NewServer(handler)
	b.Cleanup(listening.Close)
	session := must(mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
		},
	}).Connect(b.Context(), &mcp.StreamableClientTransport{Endpoint: listening.URL}, &mcp.ClientSessionOptions{ProtocolVersion: version}))
	b.Cleanup(func() { _ = session.Close() })
	return func() {
		if result := must(session.CallTool(b.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})); result.IsError || len(result.Content) != 1 {
			b.Fatalf("%+v", result)
		}
	}
}

// callers returns a caller for each of these stateless servers. They share one client
// and one connection, since two connections can differ by more than a guard adds.
func callers(b *testing.B, version, tool string, arguments json.RawMessage, servers ...http.Handler) (calls []func()) {
	var turn atomic.Int64
	call := callerOn(b, version, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { servers[turn.Load()].ServeHTTP(w, r) }), tool, arguments)
	for i := range servers {
		calls = append(calls, func() {
			turn.Store(int64(i))
			call()
		})
	}
	return calls
}

type sdk struct {
	name  string
	serve func(guard *roundseal.Guard, state string) http.Handler
}

func with[O any](name string, opts *O, serve func(*O, *roundseal.Guard, string) http.Handler) sdk {
	return sdk{name, func(guard *roundseal.Guard, state string) http.Handler { return serve(opts, guard, state) }}
}

func isAlice[R any](context.Context, R) (*roundseal.Principal, error) { return alice, nil }

var (
	sdks = []sdk{with("gosdk", nil, goSDKServer), with("mcpgo", nil, mcpGoServer)}

	sdksWithPrincipal = []sdk{
		with("gosdk-principal", &gosdk.Options{Principal: isAlice[mcp.Request]}, goSDKServer),
		with("mcpgo-principal", &mcpgo.Options{Principal: isAlice[http.Header]}, mcpGoServer),
	}
)

func newGuard() *roundseal.Guard {
	return must(roundseal.NewGuard(roundseal.Config{
		Keys: keys.Derived(staticKey()), Replay: replay.NewMemory(0), Audience: "bench", Logger: slog.New(slog.DiscardHandler),
	}))
}

// BenchmarkPlainCall reports what a guard adds to a call that does not pause. The
// noise is the difference between two servers that both have none.
func BenchmarkPlainCall(b *testing.B) {
	run := func(sdk sdk, name, version string) {
		for _, size := range []int{100, 10e3} {
			b.Run(fmt.Sprint(name, "/", size, "B"), func(b *testing.B) {
				calls := callers(b, version, "plain", variedJSON(size), sdk.serve(nil, ""), sdk.serve(newGuard(), ""), sdk.serve(nil, ""))
				reportAdded(b, calls[0], calls[1], calls[2])
			})
		}
	}
	for _, sdk := range slices.Concat(sdks, sdksWithPrincipal) {
		run(sdk, sdk.name, "")
	}
	for _, sdk := range sdks {
		run(sdk, sdk.name+"-old", "2025-11-25")
	}
}

// reportAdded races a contender between two controls, and returns their times. It
// also counts allocations, the client's included, which a busy machine does not change.
func reportAdded(b *testing.B, control, contender, secondControl func()) []float64 {
	times, allocs := race(b, median, 1, control, contender, secondControl), testing.AllocsPerRun(100, control)
	b.ReportMetric(allocs, "allocs")
	b.ReportMetric(testing.AllocsPerRun(100, contender)-allocs, "allocs-added")
	b.ReportMetric(times[0], "ns/op")
	b.ReportMetric(100*(2*times[1]/(times[0]+times[2])-1), "%added")
	b.ReportMetric(100*(times[2]/times[0]-1), "%noise")
	return times
}

// BenchmarkPause reports three costs, as parts of an unprotected pause and resume:
// the guard's own work in a loop, all that protection adds end to end, and what
// the longer requestState alone adds to that.
func BenchmarkPause(b *testing.B) {
	arguments := variedJSON(100)
	for _, sdk := range sdks {
		for _, state := range [][2]string{{"json", string(variedJSON(1 << 10))}, {"text", strings.Repeat("x", 1<<10)}} {
			b.Run(sdk.name+"/"+state[0], func(b *testing.B) {
				guard, pause := newGuard(), roundseal.Pause{State: state[1], Asked: map[string]string{"confirm": "elicitation/create"}}
				pauseAndResume := func() string {
					call := roundseal.Call{Method: "tools/call", ProtocolVersion: "2026-07-28", Target: "pause", Arguments: arguments}
					call.Token = must(must(guard.Begin(b.Context(), call)).Pause(b.Context(), pause))
					must(guard.Begin(b.Context(), call))
					return call.Token
				}
				const loops = 32
				times := race(b, median, 1,
					caller(b, sdk.serve(nil, pause.State), "pause", arguments),
					caller(b, sdk.serve(guard, pause.State), "pause", arguments),
					caller(b, sdk.serve(nil, pauseAndResume()), "pause", arguments),
					func() {
						for range loops {
							pauseAndResume()
						}
					})
				b.ReportMetric(times[0], "ns/op")
				b.ReportMetric(100*(times[1]/times[0]-1), "%end-to-end")
				b.ReportMetric(100*(times[2]/times[0]-1), "%length")
				b.ReportMetric(100*times[3]/loops/times[0], "%guard")
			})
		}
	}
}

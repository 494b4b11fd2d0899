package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
)

var visitChecks atomic.Int32

// flows are what real clients run.
var flows = map[string]fixture.Handler{
	"transfer": transferWithAsk,
	"hand":     transferByHand,
	"mixed":    mixed,
	"five": func(ctx context.Context, _ input) (output, error) {
		for i := range 5 {
			if err := ask.Confirm(ctx, strconv.Itoa(5-i), strconv.Itoa(i+1)); err != nil {
				return output{}, err
			}
		}
		return output{Text: "five"}, nil
	},
	"visit": func(ctx context.Context, _ input) (output, error) {
		return output{Text: "paid"}, ask.Visit(ctx, "pay", "Pay", "https://pay.example/1",
			func(context.Context) (bool, error) { return visitChecks.Add(1)%2 == 0, nil })
	},
	"everything": askEverything,
	"roots": func(context.Context, input) (output, error) {
		return output{Questions: questions{"roots": fixture.Roots()}}, nil
	},
	"endless": func(ctx context.Context, _ input) (output, error) {
		return output{}, ask.Confirm(ctx, "confirm", fmt.Sprint(visitChecks.Add(2)))
	},
}

// onEachEndpoint runs test on both SDKs and the relay, for each protocol version and transport.
func onEachEndpoint(t *testing.T, test func(*testing.T, endpoint)) {
	for _, version := range []string{modern, old} {
		t.Run(relay+"/"+version+"/stdio", func(t *testing.T) { test(t, endpoint{sdk: relay, version: version}) })
	}
	for _, sdk := range fixture.SDKs {
		for _, version := range []string{modern, old} {
			t.Run(sdk+" server/"+version+"/stdio", func(t *testing.T) { test(t, endpoint{sdk: sdk, version: version}) })
		}
		t.Run(sdk+" server/"+old+"/stateful HTTP", func(t *testing.T) {
			r := newRig(t, sdk, "tool")
			r.listen(must(fixture.New(sdk, r.guard(roundseal.Config{}), flows)).HTTP(true))
			test(t, endpoint{url: r.url, sdk: sdk, version: old})
		})
		t.Run(sdk+" server/"+modern+"/two stateless replicas", func(t *testing.T) {
			r, config := newRig(t, sdk, "tool"), fleet()
			replica := func() http.Handler { return must(fixture.New(sdk, r.guard(config), flows)).HTTP(false) }
			replicas := [...]http.Handler{replica(), replica()}
			var turn atomic.Int32
			r.listen(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { replicas[turn.Add(1)%2].ServeHTTP(w, req) }))
			test(t, endpoint{url: r.url, sdk: sdk, version: modern})
		})
	}
}

type flow struct {
	Kind, Name, Text string
	Asked            []string
}

var matrixFlows = []flow{
	{"tool", "typed_transfer", "sent 25 to DE89", []string{"Which account?", "Send 25 to DE89?"}},
	{"tool", "hand", "sent 25 to DE89", []string{"Which account?", "Sure?"}},
	{"prompt", "hand", "sent 25 to DE89", []string{"Which account?", "Sure?"}},
	{"tool", "mixed", "own DE89", []string{"Which account?", "Sure?"}},
	{"tool", "visit", "paid", []string{"Pay"}},
	{"tool", "everything", "{ada@example.com  2026-12-25 3 0.5 true m fast [red blue] [x]}", []string{"Everything"}},
	{"tool", "five", "five", strings.Split("12345", "")},
	{"prompt", "five", "five", strings.Split("12345", "")},
	{"resource", "five", "five", strings.Split("12345", "")},
	{"resource", "five", "five", strings.Split("12345", "")}, // again, in case it was cached
}

// flows returns those of matrixFlows that the endpoint's server can have.
func (at endpoint) flows() []flow {
	return slices.DeleteFunc(slices.Clone(matrixFlows), func(f flow) bool { return at.sdk == relay && f.Name != "hand" })
}

func TestGoClients(t *testing.T) {
	for name, connect := range map[string]func(*testing.T, endpoint, *user) caller{"go-sdk": connectGoSDK, "mcp-go": connectMCPGo} {
		t.Run(name+" client", func(t *testing.T) {
			onEachEndpoint(t, func(t *testing.T, at endpoint) {
				u := new(user)
				call := connect(t, at, u)
				for _, want := range at.flows() {
					u.asked = nil
					if got, err := call(want.Kind, want.Name); got != want.Text || !slices.Equal(u.asked, want.Asked) {
						t.Errorf("%s %s: %q, %v, after %q", want.Kind, want.Name, got, err, u.asked)
					}
				}
			})
		})
	}
}

func TestClientsThatDeclareNothingAreNotAsked(t *testing.T) {
	onEachEndpoint(t, func(t *testing.T, at endpoint) {
		call := connectGoSDK(t, at, nil)
		for tool, capability := range map[string]string{"transfer": "elicitation", "hand": "elicitation", "roots": "roots"} {
			if at.sdk == relay && tool == "transfer" {
				continue
			}
			_, err := call("tool", tool)
			if wire, ok := errors.AsType[*jsonrpc.Error](err); !ok || wire.Code != mcp.CodeMissingRequiredClientCapabilities || !strings.Contains(string(wire.Data), capability) {
				t.Errorf("%s: %v", tool, err)
			}
		}
	})
}

func TestOldClientsMeetTheRoundLimit(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		r.listen(must(fixture.New(r.sdk, r.guard(roundseal.Config{Policy: roundseal.Policy{MaxRounds: 3}}), flows)).HTTP(true))
		u := new(user)
		_, err := connectMCPGo(r.T, endpoint{url: r.url, version: old}, u)("tool", "endless")
		if err == nil || len(u.asked) != 3 || !strings.Contains(r.log.String(), "ask.Memo") {
			r.Errorf("%v after %q; logged %s", err, u.asked, r.log)
		}
	})
}

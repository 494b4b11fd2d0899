package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/gosdk"
)

var handOp = map[string]fixture.Handler{"op": transferByHand}

func stateless(server *mcp.Server) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
}

// sharedPause checks a server whose "op" returns one value, with the state
// "shared", to every first call.
func sharedPause(r *rig) {
	var wg sync.WaitGroup
	for _, user := range strings.Split("abcdefgh", "") {
		wg.Go(func() {
			request := r.first
			request.User = user
			if got := r.send(request.Retry(r.send(request), "")); !strings.Contains(got.Body, "resumed shared") {
				r.Error(got.Body)
			}
		})
	}
	wg.Wait()
}

func TestGoSDKSharedResultIsNotChanged(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	server := fixture.NewGoSDK(r.guard(roundseal.Config{}), nil)
	shared := &mcp.CallToolResult{RequestState: "shared", Meta: mcp.Meta{"own": 1}}
	mcp.AddTool(server.Server, &mcp.Tool{Name: "op"}, func(_ context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		if req.Params.RequestState == "" {
			return shared, nil, nil
		}
		return nil, "resumed " + req.Params.RequestState, nil
	})
	r.listen(server.HTTP(false))
	sharedPause(r)
	if shared.RequestState != "shared" || len(shared.Meta) != 1 || shared.NeedsInput() {
		t.Errorf("the handler's value is now %+v", shared)
	}
}

func TestGoSDKMiddlewareRunsInside(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	gate := func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if call, ok := req.(*mcp.CallToolRequest); ok && call.Params.InputResponses["gate"] == nil {
				return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"gate": &mcp.ElicitParams{Message: "Allow?"}}}, nil
			}
			return next(ctx, method, req)
		}
	}
	r.listen(fixture.NewGoSDK(r.guard(roundseal.Config{}), map[string]fixture.Handler{"op": transferWithAsk}, gate).HTTP(false))
	passGate(r)
}

// passGate checks a transfer behind middleware that first asks for "gate".
func passGate(r *rig) {
	r.first.Answers = `{"gate":{"action":"accept"}}`
	r.first = r.first.Retry(r.asks(r.first, "gate"), r.first.Answers)
	r.finishes(r.final(), "to DE89")
}

func TestGoSDKDefaultPrincipal(t *testing.T) {
	claims := map[string]auth.TokenInfo{
		"user":         {UserID: "alice", Extra: map[string]any{"sub": "ignored", "iss": "a", "client_id": "app"}},
		"sub":          {Extra: map[string]any{"sub": "alice", "iss": "a", "client_id": "app"}},
		"other-issuer": {UserID: "alice", Extra: map[string]any{"iss": "b", "client_id": "app"}},
		"other-client": {UserID: "alice", Extra: map[string]any{"iss": "a", "client_id": "script"}},
	}
	r := newRig(t, "gosdk", "tool")
	server := fixture.NewGoSDK(r.guard(roundseal.Config{}), handOp).Server
	r.listen(auth.RequireBearerToken(func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		info := claims[token]
		info.Expiration = time.Now().Add(time.Hour)
		return &info, nil
	}, nil)(stateless(server)))
	r.first.User = "user"
	final := r.final()
	for _, final.User = range []string{"other-issuer", "other-client"} {
		r.rejects(final, roundseal.ReasonUnauthentic)
	}
	final.User = "sub"
	r.finishes(final, "to DE89")

	r.listen(stateless(server)) // a header that nobody verified
	r.fails(r.first, "Options.Principal")
}

func TestGoSDKOwnPrincipal(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	server := fixture.NewGoSDK(nil, map[string]fixture.Handler{
		"op":    transferByHand,
		"plain": func(context.Context, input) (output, error) { return output{Text: "plain"}, nil },
	}).Server
	gosdk.Protect(server, r.guard(roundseal.Config{}), &gosdk.Options{
		Principal: func(_ context.Context, req mcp.Request) (*roundseal.Principal, error) {
			if user := req.GetExtra().Header.Get("Authorization"); user != "" {
				return &roundseal.Principal{Subject: user}, nil
			}
			return nil, errors.New("directory is down")
		},
	})
	r.listen(stateless(server))
	final := r.final()
	final.User = "bob"
	r.rejects(final, roundseal.ReasonUnauthentic)
	final.User, r.first.User = "", ""
	r.fails(final, "directory is down")
	r.fails(r.first, "directory is down")
	r.first.Target = "plain"
	r.finishes(r.first, "plain")
}

func callerIn(header http.Header) *roundseal.Principal {
	if user := header.Get("Authorization"); user != "" {
		return &roundseal.Principal{Subject: user}
	}
	return nil
}

func staysWithItsCaller(r *rig, text string) {
	retry := r.first.Retry(r.asks(r.first, "confirm"), giveConfirm)
	anonymous := retry
	anonymous.User = ""
	r.rejects(anonymous, roundseal.ReasonUnauthentic)
	r.finishes(retry, text)
}

func TestGoSDKHandlersMayEditTheirHeader(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	gosdk.Protect(server, r.guard(roundseal.Config{}), &gosdk.Options{Principal: func(_ context.Context, req mcp.Request) (*roundseal.Principal, error) {
		return callerIn(req.GetExtra().Header), nil
	}})
	mcp.AddTool(server, &mcp.Tool{Name: "op"}, func(ctx context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		req.Extra.Header.Del("Authorization")
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil, ask.Confirm(ctx, "confirm", "Sure?")
	})
	r.listen(stateless(server))
	staysWithItsCaller(r, "done")
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestGoSDKKnowsTheCallerOverSSE(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	config := fleet()
	config.Adjust = func(call roundseal.Call, policy roundseal.Policy) roundseal.Policy {
		if call.Principal == nil || call.Principal.Subject != "alice" {
			t.Errorf("the caller is %+v", call.Principal)
		}
		return policy
	}
	server := fixture.NewGoSDK(r.guard(config), map[string]fixture.Handler{"op": transferWithAsk}).Server
	r.listen(fixture.Authenticate(mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)))
	for _, version := range []string{"2026-07-28", "2025-11-25"} {
		user := new(user)
		session := goSDKSession(t, &mcp.SSEClientTransport{Endpoint: r.url, HTTPClient: &http.Client{Transport: bearer("alice")}}, version, user)
		if got, err := goSDKCaller(t, session)("tool", "op"); got != "sent 25 to DE89" {
			t.Errorf("%s: %q, %v", version, got, err)
		}
	}
}

func TestGoSDKHandlersMayEditAllOfTheirRequest(t *testing.T) {
	for _, ownPrincipal := range []bool{false, true} {
		r, opts := newRig(t, "gosdk", "tool"), new(gosdk.Options)
		if ownPrincipal {
			opts.Principal = func(_ context.Context, req mcp.Request) (*roundseal.Principal, error) {
				return &roundseal.Principal{Subject: req.GetExtra().TokenInfo.UserID}, nil
			}
		}
		server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
		gosdk.Protect(server, r.guard(roundseal.Config{}), opts)
		mcp.AddTool(server, &mcp.Tool{Name: "op"}, func(ctx context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
			clear(req.Params.Meta[mcp.MetaKeyClientCapabilities].(map[string]any))
			clear(req.Params.Meta)
			copy(req.Params.Arguments, `{"amount":9}`)
			req.Extra.TokenInfo.UserID = "bob"
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil, require(ctx)
		})
		r.listen(fixture.Authenticate(stateless(server)))
		retry := r.first.Retry(r.asks(r.first, "confirm"), giveConfirm)
		asBob := retry
		asBob.User = "bob"
		r.rejects(asBob, roundseal.ReasonUnauthentic)
		r.finishes(retry, "done")
	}
}

func TestGoSDKProtectTwice(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	guard := r.guard(roundseal.Config{})
	server := fixture.Options{Gate: gate.Destructive}.GoSDK(guard, askOp)
	gosdk.Protect(server.Server, guard, nil)
	r.listen(server.HTTP(false))
	r.first = r.first.Retry(r.asks(r.first, gateKey), passTheGate) // the first call's gate still holds
	r.finishes(r.final(), "to DE89")
	if r.logged("called twice"); r.seen.count(roundseal.OutcomePaused) != 3 {
		t.Errorf("sealed %d times", r.seen.count(roundseal.OutcomePaused))
	}

	defer func() { r.wantIn(fmt.Sprint(recover()), "twice", "Gate") }()
	gosdk.Protect(server.Server, guard, &gosdk.Options{Gate: gate.Destructive})
}

func TestGoSDKWarnsOfAClientThatIsNotBound(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	server := fixture.NewGoSDK(r.guard(roundseal.Config{}), handOp).Server
	r.listen(auth.RequireBearerToken(func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: "alice", Expiration: time.Now().Add(time.Hour), Extra: map[string]any{"azp": "secret-app", token: "app"}}, nil
	}, nil)(stateless(server)))
	r.first.User = "client_id"
	r.finishes(r.final(), "to DE89")
	r.neverLogged("azp")
	r.first.User = "scope"
	r.finishes(r.final(), "to DE89")
	if r.neverLogged("secret-app"); strings.Count(r.log.String(), "claim=azp") != 1 {
		t.Error(r.log)
	}
}

// A handler may ask another session, whose capabilities are not its caller's.
func TestGoSDKLeavesOtherSessionsAlone(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	server := fixture.NewGoSDK(r.guard(roundseal.Config{}), nil)
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	operator := must(server.Connect(t.Context(), serverEnd, nil))
	goSDKSession(t, clientEnd, old, new(user))
	mcp.AddTool(server.Server, &mcp.Tool{Name: "op"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		_, err := operator.ListRoots(ctx, &mcp.ListRootsParams{})
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil, err
	})
	r.version, r.first.Capabilities = old, `{}`
	r.connect(server).gets("done")
}

func TestGoSDKAHandlersOwnRequestOutlivesTheTTL(t *testing.T) {
	s := mcp.NewServer(&mcp.Implementation{Name: "s", Version: "1"}, nil)
	gosdk.Protect(s, must(roundseal.NewGuard(roundseal.Config{Policy: roundseal.Policy{TTL: 200 * time.Millisecond}})), nil)
	s.AddTool(&mcp.Tool{Name: "op", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		_, err := req.Session.CreateMessage(ctx, &mcp.CreateMessageParams{MaxTokens: 1, Messages: []*mcp.SamplingMessage{}})
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ok"}}}, err
	})
	r := newRig(t, "gosdk", "tool")
	r.version, r.first.Capabilities, r.first.Version = old, `{"sampling":{}}`, old
	got := r.connect(fixture.GoSDK{Server: s}).exchange(r.first.Body(), func(json.RawMessage) string {
		time.Sleep(500 * time.Millisecond)
		return `{"role":"assistant","model":"m","content":{"type":"text","text":"x"}}`
	})
	if got.Text() != "ok" {
		t.Error(got.Body)
	}
}

func TestGoSDKARefusalsResultStaysTheHandlers(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	server := fixture.NewGoSDK(r.guard(roundseal.Config{}), nil)
	server.AddTool(&mcp.Tool{Name: "op", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		res := &mcp.CallToolResult{Meta: mcp.Meta{"trace": "seven"}}
		res.SetError(ask.Confirm(ctx, "confirm", "Sure?"))
		return res, nil
	})
	r.version = modern
	got := r.connect(server).call(decline)
	if r.wantIn(got.Body, "seven", "without showing"); got.Result.Content[0].Text != "the user declined" {
		t.Error(got.Body)
	}
}

func TestAReadThatAnOldClientAnsweredIsNotCacheable(t *testing.T) {
	onEach(t, []string{"gosdk/resource", "relay/resource"}, func(r *rig) {
		r.version = old
		got := r.talk(roundseal.Config{}, transferByHand).call(fill(`{"iban":"DE89"}`), yes)
		if r.wantIn(got.Text(), "to DE89"); *got.Result.TTLMs != 0 || got.Result.CacheScope != "private" {
			r.Error(got.Body)
		}
	})
}

func TestGoSDKAHandlerCannotMakeUnverifiedCredentialsAnonymous(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	server := fixture.NewGoSDK(r.guard(roundseal.Config{}), nil).Server
	mcp.AddTool(server, &mcp.Tool{Name: "op"}, func(ctx context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		req.Extra.Header.Del("Authorization")
		return nil, nil, require(ctx)
	})
	r.listen(stateless(server))
	r.fails(r.first, "Options.Principal")
}

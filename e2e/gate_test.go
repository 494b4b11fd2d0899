package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	mark3 "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/gosdk"
	"github.com/roundseal/roundseal/mcpgo"
)

const (
	gateKey     = "gate.Destructive"
	passTheGate = `{"gate.Destructive":` + yes + `}`
)

func TestTheGateGuardsHandlersOfEveryStyle(t *testing.T) {
	inEachEra(t, withRelay(kinds[:2]), func(r *rig) {
		r.options.Gate = gate.Destructive
		var act action
		p := r.talk(roundseal.Config{}, act.after(nothing))
		r.told(p.call(decline), "declined")
		r.ran(&act, 0)
		p.gets("done 1", yes)
		r.wantIn(p.asked[0].Message, "op", "amount: 1")

		for _, handler := range r.styles(transferWithAsk, transferByHand) {
			r.seen.decisions = nil
			r.talk(roundseal.Config{Audit: r.seen.audit}, handler).gets("sent 1 to DE89", yes, fill(`{"iban":"DE89"}`), yes)
			if got := r.seen.verdicts(); strings.Count(got, gateKey+"=approved") != 1 {
				r.Error(got)
			}
		}
	})
	inEachEra(t, withRelay(kinds[2:4]), func(r *rig) {
		r.options.Gate = func(context.Context, gate.Call) error { return errors.New("only tools meet the gate") }
		r.talk(roundseal.Config{}, new(action).after(nothing)).gets("done 1")
	})
}

func TestAYesAtTheGateCoversOnlyItsCall(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		r.options.Gate = gate.Destructive
		var act action
		r.serve(roundseal.Config{}, act.after(nothing))
		r.first.Answers = passTheGate
		retry := r.first.Retry(r.asks(r.first, gateKey), passTheGate)
		raised := retry
		raised.Arguments = `{"amount":2}`
		r.rejects(raised, roundseal.ReasonArguments)
		retry.Arguments = `{ "amount": 1.0 }`
		r.finishes(retry, "done 1")
		r.rejects(retry, roundseal.ReasonReplayed)
	})
}

// addTool adds or replaces the tool "op", with annotations as on the wire.
func addTool(s fixture.Server, annotations string, act *action) {
	wire := json.RawMessage(`{"name":"op","inputSchema":{"type":"object"},"annotations":` + annotations + `}`)
	switch s := s.(type) {
	case fixture.GoSDK:
		s.AddTool(fixture.Convert[*mcp.Tool](wire), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint("done ", act.Add(1))}}}, nil
		})
	case fixture.MCPGo:
		s.AddTool(fixture.Convert[mark3.Tool](wire), act.mcpGoTool)
	case fixture.Relay:
		s.AddTool(wire, func(context.Context, input) (any, error) {
			return json.RawMessage(fmt.Sprintf(`{"content":[{"type":"text","text":"done %d"}]}`, act.Add(1))), nil
		})
	}
}

func (a *action) mcpGoTool(context.Context, mark3.CallToolRequest) (*mark3.CallToolResult, error) {
	return mark3.NewToolResultText(fmt.Sprint("done ", a.Add(1))), nil
}

func TestTheGateReadsTheAnnotationsThatHoldNow(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		r.options.Gate = gate.Destructive
		s := newServer(r.sdk, r.options, r.guard(roundseal.Config{}), nil)
		r.listen(s.HTTP(false))
		for _, tc := range []struct {
			annotations string
			asks        bool
		}{
			{`{"readOnlyHint":true}`, false}, {`null`, true}, {`{"destructiveHint":false}`, false}, {`{}`, true},
			{`{"readOnlyHint":true,"destructiveHint":true}`, false}, {`{"readOnlyHint":false,"title":"Wipe it"}`, true},
		} {
			addTool(s, tc.annotations, new(action))
			if got := r.send(r.first); (got.Result.InputRequests != nil) != tc.asks || (got.Text() == "done 1") == tc.asks {
				r.Errorf("%s: %s", tc.annotations, got.Body)
			}
		}
		r.wantIn(r.send(r.first).Body, "Wipe it")
	})
}

func TestARuleThatDoesNotReturnNilRefuses(t *testing.T) {
	inEachEra(t, withRelay(kinds[:2]), func(r *rig) {
		var act action
		under := func(rule gate.Rule) *peer {
			r.options.Gate = rule
			return r.talk(roundseal.Config{}, act.after(nothing))
		}
		r.told(under(func(context.Context, gate.Call) error { return errors.New("not on Fridays") }).call(), "not on Fridays")
		r.told(under(func(ctx context.Context, _ gate.Call) error { return errors.Join(require(ctx), errors.New("never")) }).call(), "never")
		r.told(under(func(ctx context.Context, _ gate.Call) error { return ask.Confirm(ctx, "c", "?") }).call(decline), "declined")
		r.told(under(func(context.Context, gate.Call) error { return ask.ErrPaused }).call())
		if text := r.told(under(func(ctx context.Context, _ gate.Call) error { _ = require(ctx); panic("hunter2") }).call(), "has not run"); strings.Contains(text, "hunter2") {
			r.Error(text)
		}
		r.wantIn(under(func(ctx context.Context, _ gate.Call) error { _ = require(ctx); return nil }).call().Body, "Internal error")
		r.wantIn(under(func(ctx context.Context, _ gate.Call) error { _ = ask.Require(ctx, "", "?"); return nil }).call().Body, "Internal error")
		r.told(under(func(ctx context.Context, _ gate.Call) error {
			return ask.Require(ctx, "c", strings.Repeat("é", 16_001))
		}).call(), "16,000")
		r.ran(&act, 0)
		r.logged("rule panicked", "returned nil although", "no question pending", "Options.Pages")
		r.neverLogged("hunter2")
		under(func(ctx context.Context, _ gate.Call) error {
			return ask.Require(ctx, "c", strings.Repeat("é", 16_000))
		}).gets("done 1", yes)
	})
}

func TestARuleSeesItsOwnCopyOfTheCall(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		r.options.Gate = func(ctx context.Context, call gate.Call) error {
			caller := cmp.Or(call.Principal, new(roundseal.Principal))
			if call.Tool != r.first.Target || caller.Subject != r.first.User || string(call.Arguments) != `{"amount":1}` {
				r.Errorf("%+v", call)
			}
			caller.Subject, call.Arguments[10] = "bob", '9'
			return require(ctx)
		}
		r.serve(roundseal.Config{}, func(_ context.Context, in input) (output, error) { return output{Text: amountOf(in)}, nil })
		r.finishes(r.first.Retry(r.asks(r.first, "confirm"), giveConfirm), "1")
	})
}

func TestTheGateRefusesWhenTheCallerIsUnknown(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		guard, down := r.guard(roundseal.Config{}), errors.New("the directory is down")
		allow := func(context.Context, gate.Call) error { return nil }
		var s fixture.Server = fixture.MCPGo{MCPServer: mcpgo.NewServer(guard, &mcpgo.Options{
			Gate: allow, Principal: func(context.Context, http.Header) (*roundseal.Principal, error) { return nil, down },
		}, "s", "1")}
		if r.sdk == "gosdk" {
			bare := fixture.NewGoSDK(nil, nil)
			gosdk.Protect(bare.Server, guard, &gosdk.Options{Gate: allow, Principal: func(context.Context, mcp.Request) (*roundseal.Principal, error) { return nil, down }})
			s = bare
		}
		var act action
		addTool(s, `{}`, &act)
		r.listen(s.HTTP(false))
		if text := r.told(r.send(r.first), "has not run"); strings.Contains(text, "directory") {
			r.Error(text)
		}
		r.ran(&act, 0)
		r.logged("the directory is down")
	})
}

// go-sdk has one route to a tool's handler, tools/call through the receiving
// middleware, which its bridge for old clients repeats further in.
func TestGoSDKGateFindsToolsOnLaterPagesAndNotHiddenOnes(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	s := fixture.GoSDK{Server: mcp.NewServer(&mcp.Implementation{Name: "s", Version: "1"}, &mcp.ServerOptions{PageSize: 1})}
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" && req.GetExtra().TokenInfo.UserID == "bob" {
				return &mcp.ListToolsResult{NextCursor: "round and round"}, nil
			}
			return next(ctx, method, req)
		}
	})
	gosdk.Protect(s.Server, r.guard(roundseal.Config{}), &gosdk.Options{Gate: gate.Destructive})
	for _, name := range []string{"a", "b", "z"} {
		s.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	}
	addTool(s, `{"readOnlyHint":true}`, new(action))
	r.listen(s.HTTP(false))
	r.finishes(r.first, "done 1")
	r.first.User = "bob"
	r.asks(r.first, gateKey)
}

// mcp-go has three: through middleware at once, through middleware as a task, and
// straight to the handler of AddTaskTool. A session's own tool comes first in each.
func TestMCPGoGateCoversSessionTools(t *testing.T) {
	r := newRig(t, "mcpgo", "tool")
	var act action
	hooks := new(server.Hooks)
	s := fixture.Options{Gate: gate.Destructive}.MCPGo(r.guard(roundseal.Config{}), nil, server.WithHooks(hooks))
	addTool(s, `{"readOnlyHint":true}`, &act)
	hooks.AddBeforeCallTool(func(ctx context.Context, _ any, _ *mark3.CallToolRequest) {
		server.ClientSessionFromContext(ctx).(server.SessionWithTools).SetSessionTools(map[string]server.ServerTool{
			"op": {Tool: mark3.NewTool("op"), Handler: act.mcpGoTool},
		})
	})
	r.listen(s.HTTP(true))
	u := new(user)
	if got, err := connectMCPGo(t, endpoint{url: r.url, version: old}, u)("tool", "op"); got != "done 1" || len(u.asked) != 1 {
		t.Errorf("%q, %v after %q", got, err, u.asked)
	}
}

func TestMCPGoGateCoversTasks(t *testing.T) {
	r := newRig(t, "mcpgo", "tool")
	var act action
	ended := make(chan struct{}, 8)
	taskHooks, hooks := new(server.TaskHooks), new(server.Hooks)
	taskHooks.AddOnTaskFailed(func(context.Context, server.TaskMetrics) { ended <- struct{}{} })
	taskHooks.AddOnTaskCompleted(func(context.Context, server.TaskMetrics) { ended <- struct{}{} })
	s := fixture.Options{Gate: func(ctx context.Context, call gate.Call) error {
		if call.Tool == "exempt" || call.Tool == "alias" {
			return nil
		}
		return gate.Destructive(ctx, call)
	}}.MCPGo(r.guard(roundseal.Config{}), nil, server.WithTaskCapabilities(true, true, true), server.WithTaskHooks(taskHooks), server.WithHooks(hooks))
	hooks.AddBeforeCallTool(func(_ context.Context, _ any, req *mark3.CallToolRequest) {
		req.Params.Name = strings.Replace(req.Params.Name, "alias", "task", 1)
	})
	for _, name := range []string{"task", "exempt"} {
		s.AddTaskTool(mark3.NewTool(name, mark3.WithTaskSupport(mark3.TaskSupportOptional), mark3.WithReadOnlyHintAnnotation(true)),
			func(context.Context, mark3.CallToolRequest) (*mark3.CreateTaskResult, error) {
				act.Add(1)
				return new(mark3.CreateTaskResult), nil
			})
	}
	s.AddTool(mark3.NewTool("op", mark3.WithTaskSupport(mark3.TaskSupportOptional)), act.mcpGoTool)
	r.listen(s.HTTP(false))
	asTask := func(tool string) string {
		request := r.first
		request.Target, request.Task, request.Answers = tool, true, passTheGate
		got := r.send(request)
		if got.Error.Code == 0 {
			<-ended
		}
		return got.Error.Message
	}
	list := func() string {
		request := r.first
		request.Method = "tools/list"
		return r.send(request).Body
	}

	r.wantIn(list(), `"task"`, `"exempt"`)
	r.wantIn(asTask("task"), "cannot be asked in a task")
	r.wantIn(asTask("alias"), "not found")
	asTask("op")
	r.ran(&act, 0)
	r.logged("cause=cannot_ask")
	asTask("exempt")
	r.ran(&act, 1)

	server.WithHooks(new(server.Hooks))(s.MCPServer)
	r.wantIn(asTask("task"), "not found")
	r.ran(&act, 1)
}

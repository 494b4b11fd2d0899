// Package gosdk protects a server built on the official MCP Go SDK,
// github.com/modelcontextprotocol/go-sdk.
//
// After [Protect], handlers go on writing and reading plain RequestState, and
// may use package ask. Clients see only sealed tokens.
package gosdk

import (
	"cmp"
	"context"
	"sync/atomic"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/serve"
	"github.com/roundseal/roundseal/internal/weakmap"
)

// Options configure [Protect]. A nil *Options means the defaults.
type Options struct {
	// Principal returns the caller, or nil for the anonymous one. It is called
	// only when a call pauses or resumes, or for Gate or Pages. An error or a panic
	// is logged, and fails a call that pauses, resumes or meets the gate and, with
	// Pages, any destructive tool.
	//
	// The default reads the auth.TokenInfo that auth.RequireBearerToken provides:
	// UserID or else Extra["sub"], with Extra["iss"] and Extra["client_id"]. A
	// request that has token info or an Authorization header, but no subject, is
	// not taken for anonymous: it can neither pause nor resume.
	//
	// Never return the bearer token as the subject, since a refresh changes it.
	Principal func(context.Context, mcp.Request) (*roundseal.Principal, error)

	// Gate runs before every tool, in every round, such as [gate.Destructive].
	// To read a tool's annotations, the adapter sends a tools/list through the
	// middleware that was added before Protect.
	Gate gate.Rule

	// Pages ask the user in a browser where the client cannot be asked. They must
	// have been made for the same guard.
	Pages *approve.Pages

	// Scope tells apart servers that share Pages or a store, such as "staging" and
	// "production". A page's request, its yes and an "already" notice belong to one scope, and
	// the page shows it. It does not bind the tokens that clients hold: Config.Audience does.
	Scope string
}

// Protect puts guard around server's tools, prompts, resources and resource
// templates, including those added later. Call it before serving.
//
// Middleware that pauses, or that reads answers or state, must be added before
// Protect. What is added later runs outside it, and sees whatever the client sent.
//
// A second Protect on one server takes the place of the first, and keeps the
// options that it does not set itself. Protect panics if both have a Gate, if
// server or guard is nil, or if Pages were made for another guard.
func Protect(server *mcp.Server, guard *roundseal.Guard, opts *Options) {
	if server == nil || guard == nil {
		panic("gosdk: Protect needs a server and a guard: check the error from roundseal.NewGuard")
	}
	opts = cmp.Or(opts, new(Options))
	p := &protector{Setup: serve.Setup{Guard: guard, Gate: opts.Gate, Pages: (*approval.Lot)(opts.Pages), Scope: opts.Scope}, principal: opts.Principal}
	handle, _ := protectors.Load(server)
	earlier := handle.Value()
	if earlier != nil {
		p.inherit(earlier)
	}
	p.Check("gosdk: Protect")
	if earlier == nil {
		server.AddSendingMiddleware(watchSending(server))
	} else {
		earlier.replaced.Store(true)
		p.WarnOnce(context.Background(), "roundseal: gosdk.Protect was called twice on one server, and the second call takes the place of the first: call it once")
	}
	protectors.Swap(server, weak.Make(p))
	server.AddReceivingMiddleware(p.middleware)
}

// protectors has each server's last, which its middleware keeps alive.
var protectors weakmap.Map[mcp.Server, weak.Pointer[protector]]

type protector struct {
	serve.Setup
	principal func(context.Context, mcp.Request) (*roundseal.Principal, error) // nil for the default
	replaced  atomic.Bool
}

func (p *protector) inherit(earlier *protector) {
	if p.Gate != nil && earlier.Gate != nil {
		panic("gosdk: Protect was called twice on one server, each time with a Gate: call it once, with one rule that does both")
	}
	if p.Gate == nil {
		p.Gate = earlier.Gate
	}
	if p.principal == nil {
		p.principal = earlier.principal
	}
	p.Pages, p.Scope = cmp.Or(p.Pages, earlier.Pages), cmp.Or(p.Scope, earlier.Scope)
}

func (p *protector) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		x := newExchange(method, req)
		if x == nil || p.replaced.Load() {
			return next(ctx, method, req)
		}
		x.protector, x.next, x.client = p, next, readClient(x.session(), req.GetParams().GetMeta())
		if p.principal == nil {
			x.caller = verifiedCaller(ctx, req)
		}
		reply, err := serve.Serve(ctx, &p.Setup, x.token, x)
		if ours, ok := err.(*serve.Error); ok { //nolint:errorlint // a handler's error passes through whole
			return nil, &jsonrpc.Error{Code: int64(ours.Code), Message: ours.Message, Data: ours.Data}
		}
		if err != nil {
			return nil, err
		}
		return x.result(reply), nil
	}
}

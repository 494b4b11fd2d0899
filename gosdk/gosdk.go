// Package gosdk protects a server built on the official MCP Go SDK,
// github.com/modelcontextprotocol/go-sdk.
//
// After [Protect], handlers go on writing and reading plain RequestState, and
// may use package ask. Clients see only sealed tokens.
package gosdk

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/adapter"
)

// Options configure [Protect]. A nil *Options means the defaults.
type Options struct {
	// Principal returns the caller, or nil for the anonymous one. It is called
	// only when a call pauses or resumes. An error fails that call and is logged.
	//
	// The default reads the [auth.TokenInfo] that [auth.RequireBearerToken]
	// provides: UserID or else Extra["sub"], with Extra["iss"] and
	// Extra["client_id"]. A request that has token info or an Authorization header,
	// but no subject, is not taken for anonymous: it can neither pause nor resume.
	//
	// Never return the bearer token as the subject, since a refresh changes it.
	Principal func(context.Context, mcp.Request) (*roundseal.Principal, error)
}

// Protect puts guard around server's tools, prompts, resources and resource
// templates, including those added later. Call it once, before serving.
//
// Middleware that pauses, or that reads answers or state, must be added before
// Protect. What is added later runs outside it, and sees whatever the client sent.
//
// Protect panics if server or guard is nil.
func Protect(server *mcp.Server, guard *roundseal.Guard, opts *Options) {
	if server == nil || guard == nil {
		panic("gosdk: Protect needs a server and a guard: check the error from roundseal.NewGuard")
	}
	principal, ownPrincipal := defaultPrincipal, opts != nil && opts.Principal != nil
	if ownPrincipal {
		principal = opts.Principal
	}
	server.AddSendingMiddleware(watchBridge)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			x := newExchange(method, req)
			if x == nil {
				return next(ctx, method, req)
			}
			x.next, x.principal, x.ownPrincipal = next, principal, ownPrincipal
			reply, err := adapter.Serve(ctx, guard, x.token, x)
			if ours, ok := err.(*adapter.Error); ok { //nolint:errorlint // a handler's error passes through whole
				return nil, &jsonrpc.Error{Code: int64(ours.Code), Message: ours.Message, Data: ours.Data}
			}
			if err != nil {
				return nil, err
			}
			reply.Private = reply.Private || x.bridged.Load()
			return result(method, reply), nil
		}
	})
}

func defaultPrincipal(ctx context.Context, req mcp.Request) (*roundseal.Principal, error) {
	// The SSE transport has token info only in the context.
	info, extra := auth.TokenInfoFromContext(ctx), req.GetExtra()
	if extra != nil && extra.TokenInfo != nil {
		info = extra.TokenInfo
	}
	if info == nil {
		if extra == nil {
			return nil, nil
		}
		return adapter.PrincipalOf(extra.Header), nil
	}
	principal := &roundseal.Principal{Subject: info.UserID}
	if principal.Subject == "" {
		principal.Subject, _ = info.Extra["sub"].(string)
	}
	principal.Issuer, _ = info.Extra["iss"].(string)
	principal.Client, _ = info.Extra["client_id"].(string)
	return principal, nil
}

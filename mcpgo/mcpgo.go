// Package mcpgo protects a server built on github.com/mark3labs/mcp-go.
//
// Build the server with [NewServer] in place of server.NewMCPServer. Handlers go
// on writing and reading plain RequestState, and may use package ask, which is
// also the only way for a resource handler of this SDK to pause.
//
// A call that runs as a task gets no state and no answers, and a pause in it is
// an error.
package mcpgo

import (
	"context"
	"net/http"

	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/adapter"
)

// Options configure [NewServer]. A nil *Options means the defaults.
type Options struct {
	// Principal returns the caller, or nil for the anonymous one. It gets the
	// request's context and HTTP header, which is empty on stdio. It is called only
	// when a call pauses or resumes. An error fails that call and is logged.
	//
	// mcp-go verifies no credentials, so a server with users must set this. Without
	// it, a request with an Authorization header can neither pause nor resume, and
	// any other is anonymous.
	//
	// Never return the bearer token as the subject, since a refresh changes it.
	Principal func(context.Context, http.Header) (*roundseal.Principal, error)
}

// NewServer is [server.NewMCPServer] with guard around every tool, prompt,
// resource and resource template.
//
// Your middleware runs inside the guard, so it may pause and read answers. Your
// hooks run outside it and see whatever the client sent; two hooks are added to
// the [server.Hooks] that you pass. Do not replace the server's hooks later.
//
// NewServer panics if guard is nil.
func NewServer(guard *roundseal.Guard, opts *Options, name, version string, options ...server.ServerOption) *server.MCPServer {
	if guard == nil {
		panic("mcpgo: NewServer needs a guard: check the error from roundseal.NewGuard")
	}
	p := &protector{guard: guard, principal: defaultPrincipal}
	if opts != nil && opts.Principal != nil {
		p.principal, p.ownPrincipal = opts.Principal, true
	}
	// The first middleware is outermost, and the last hooks win.
	p.server = server.NewMCPServer(name, version, append([]server.ServerOption{
		server.WithToolHandlerMiddleware(p.tool),
		server.WithPromptHandlerMiddleware(p.prompt),
		server.WithResourceHandlerMiddleware(p.resource),
	}, options...)...)
	p.hooks = addHooks(p.server)
	return p.server
}

func defaultPrincipal(_ context.Context, header http.Header) (*roundseal.Principal, error) {
	return adapter.PrincipalOf(header), nil
}

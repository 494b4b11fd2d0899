// Package mcpgo protects a server built on github.com/mark3labs/mcp-go.
//
// Build the server with [NewServer] in place of server.NewMCPServer. Handlers go
// on writing and reading plain RequestState, and may use package ask, which is
// also the only way for a resource handler of this SDK to pause.
//
// A call that runs as a task gets no state and no answers, and can ask only on
// an approval page.
package mcpgo

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/serve"
)

// Options configure [NewServer]. A nil *Options means the defaults.
type Options struct {
	// Principal returns the caller, or nil for the anonymous one. It gets the
	// request's context and HTTP header, which is empty on stdio. It is called only
	// when a call pauses or resumes, or for Gate or Pages. An error or a panic is
	// logged, and fails a call that pauses, resumes or meets the gate and, with Pages,
	// any destructive tool.
	//
	// mcp-go verifies no credentials, so a server with users must set this. Without
	// it, a request with an Authorization header can neither pause nor resume, and
	// any other is anonymous.
	//
	// Never return the bearer token as the subject, since a refresh changes it.
	Principal func(context.Context, http.Header) (*roundseal.Principal, error)

	// Gate runs before every tool, in every round, such as [gate.Destructive]. A
	// tool from AddTaskTool cannot be looked up, so it counts as destructive, and
	// its refusal is a protocol error.
	Gate gate.Rule

	// Pages ask the user in a browser where the client cannot be asked. They must
	// have been made for the same guard.
	Pages *approve.Pages

	// Scope tells apart servers that share Pages or a store, such as "staging" and
	// "production". A page's request, its yes and an "already" notice belong to one scope, and
	// the page shows it. It does not bind the tokens that clients hold: Config.Audience does.
	Scope string
}

// NewServer is [server.NewMCPServer] with guard around every tool, prompt,
// resource and resource template.
//
// Your middleware runs inside the guard, so it may pause and read answers. Your
// hooks run outside it and see whatever the client sent; ours are added to the
// [server.Hooks] that you pass. Do not replace the server's hooks later. The
// SDK's own logger and tracer run outside it too, so a pause is no error to them.
//
// NewServer panics if guard is nil, or if Pages were made for another guard.
func NewServer(guard *roundseal.Guard, opts *Options, name, version string, options ...server.ServerOption) *server.MCPServer {
	opts = cmp.Or(opts, new(Options))
	p := &protector{Setup: serve.Setup{Guard: guard, Gate: opts.Gate, Pages: (*approval.Lot)(opts.Pages), Scope: opts.Scope}, principal: opts.Principal}
	p.Check("mcpgo: NewServer")

	// The first middleware is outermost, and the last hooks win.
	var outside, inside []server.ServerOption
	for _, option := range options {
		if isLoggerOrTracer(option) {
			outside = append(outside, option)
		} else {
			inside = append(inside, option)
		}
	}
	p.server = server.NewMCPServer(name, version, slices.Concat(outside, []server.ServerOption{
		server.WithToolHandlerMiddleware(p.tool),
		server.WithPromptHandlerMiddleware(p.prompt),
		server.WithResourceHandlerMiddleware(p.resource),
	}, inside)...)
	p.hooks = addHooks(p.server)
	if p.Gate != nil {
		p.gateTaskTools()
	}
	return p.server
}

// isLoggerOrTracer knows the SDK's WithLogger and WithTracer by where their code
// is, since an option is only a function. Inside the guard, their middleware would
// record ask.ErrPaused as a failure.
func isLoggerOrTracer(option server.ServerOption) bool {
	code := runtime.FuncForPC(reflect.ValueOf(option).Pointer())
	if code == nil {
		return false
	}
	file, _ := code.FileLine(code.Entry())
	return strings.Contains(file, "mark3labs/mcp-go") && (strings.HasSuffix(file, "/server/logger.go") || strings.HasSuffix(file, "/server/tracing.go"))
}

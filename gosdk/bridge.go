package gosdk

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/serve"
)

// The SDK's bridge serves a hand-written pause to an old client by itself: it
// sends the questions and runs the handler again. It sits inside every
// middleware, so we see only the requests that it sends and how it fails.

type (
	exchangeKey  struct{} // in a handler's context
	rawAnswerKey struct{} // in the context of our own Elicit, for an *mcp.ElicitResult to fill
)

// watchSending returns the sending middleware for server.
func watchSending(server *mcp.Server) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			q, isQuestion := req.GetParams().(mcp.InputRequest)
			if !isQuestion {
				return next(ctx, method, req)
			}
			if raw, ours := ctx.Value(rawAnswerKey{}).(*mcp.ElicitResult); ours {
				// Elicit would fail the call on an answer that does not fit, where ask asks again.
				res, err := next(ctx, method, req)
				if answer, ok := res.(*mcp.ElicitResult); ok && answer != nil {
					*raw, res = *answer, &mcp.ElicitResult{Action: answer.Action}
				}
				return res, err
			}
			x, protected := ctx.Value(exchangeKey{}).(*exchange)
			if protected && req.GetSession() == x.request.GetSession() {
				return x.watch(ctx, q, req, func(ctx context.Context, req mcp.Request) (mcp.Result, error) { return next(ctx, method, req) })
			}
			// Middleware may have given the bridge's request another context.
			handle, _ := protectors.Load(server)
			if p := handle.Value(); !protected && p != nil && p.asksAround(q) && !sentByHandler() {
				return nil, p.FitsNoPage(ctx, roundseal.Call{Method: method})
			}
			return next(ctx, method, req)
		}
	}
}

// asksAround reports whether q would ask the user through the client although only
// pages may. Our own prompt to open a page decides nothing.
func (p *protector) asksAround(q mcp.InputRequest) bool {
	params, elicits := q.(*mcp.ElicitParams)
	if !elicits || !p.OnlyPages() {
		return false
	}
	pages := p.Pages.Site().Offer("")
	return params == nil || pages == "" || !strings.HasPrefix(params.URL, pages)
}

// watch sends what the client is asked while the handler runs.
func (x *exchange) watch(ctx context.Context, q mcp.InputRequest, req mcp.Request, send func(context.Context, mcp.Request) (mcp.Result, error)) (mcp.Result, error) {
	x.bridged.Store(true)
	if current, err := asking.From(ctx); err == nil {
		current.Restart() // the bridge is about to run the handler again
	}
	if sentByHandler() {
		needs, _ := x.Inspect(q)
		if err := serve.Unaskable(ctx, &x.Setup, x, needs); err != nil {
			return nil, err
		}
		return send(ctx, req)
	}
	return serve.Relay(ctx, &x.Setup, x, q, func(ctx context.Context, identified mcp.InputRequest) (mcp.Result, error) {
		if params, ok := identified.(*mcp.ElicitParams); ok && identified != q {
			return send(ctx, &mcp.ServerRequest[mcp.Params]{Session: x.session(), Params: params})
		}
		return send(ctx, req)
	})
}

// handlerCallers are the SDK's functions that call a handler. The bridge is above them.
var handlerCallers = []string{"callTool", "getPrompt", "readResource"}

// sentByHandler tells a handler's own request, which is its own business, from the
// bridge's. Only the stack shows that. What it does not show, as on another
// goroutine or after the SDK has renamed these, is held to the bridge's rules.
func sentByHandler() bool {
	var callers [128]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for {
		frame, more := frames.Next()
		name, ours := strings.CutPrefix(frame.Function, "github.com/modelcontextprotocol/go-sdk/mcp.(*Server).")
		if found := ours && slices.Contains(handlerCallers, name); found || !more {
			return found
		}
	}
}

// bridgeError returns our error for a question that the bridge could not send,
// and any other error as it is.
func (x *exchange) bridgeError(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[*serve.Error](err); ok {
		return refusal
	}
	// The SDK refuses an elicitation before sending middleware runs, and its
	// errors have no type.
	message := err.Error()
	if !strings.HasPrefix(message, "multi-round-trip: ") {
		return err
	}
	var needs serve.Capabilities
	switch {
	case strings.HasSuffix(message, `client does not support "url" elicitation`):
		needs = serve.URL
	case strings.HasSuffix(message, `client does not support "form" elicitation`),
		strings.HasSuffix(message, "client does not support elicitation"):
		needs = serve.Form
	}
	if refusal := serve.Unaskable(ctx, &x.Setup, x, needs); refusal != nil {
		return refusal
	}
	return err
}

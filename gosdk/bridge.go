package gosdk

import (
	"context"
	"errors"
	"runtime"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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

// watchSending is sending middleware.
func watchSending(next mcp.MethodHandler) mcp.MethodHandler {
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
		if !protected || req.GetSession() != x.request.GetSession() {
			return next(ctx, method, req)
		}
		x.bridged.Store(true)
		if current, err := asking.From(ctx); err == nil {
			current.Restart() // the bridge is about to run the handler again
		}
		if !calledByBridge() {
			needs, _ := x.Inspect(q)
			if err := serve.Unaskable(ctx, &x.Setup, x, needs); err != nil {
				return nil, err
			}
			return next(ctx, method, req)
		}
		return serve.Relay(ctx, &x.Setup, x, q, func(ctx context.Context, elicitationID string) (mcp.Result, error) {
			if params, ok := q.(*mcp.ElicitParams); ok && withID(params, elicitationID) != params {
				return next(ctx, method, &mcp.ServerRequest[mcp.Params]{Session: x.session(), Params: withID(params, elicitationID)})
			}
			return next(ctx, method, req)
		})
	}
}

// calledByBridge tells the bridge's request from a handler's own, which may take
// as long as it likes. Only the stack shows that.
func calledByBridge() bool {
	var callers [128]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for {
		frame, more := frames.Next()
		if found := strings.HasSuffix(frame.Function, "/mcp.fulfillServerInputRequest"); found || !more {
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

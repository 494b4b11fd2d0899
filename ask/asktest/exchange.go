package asktest

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/serve"
)

type reply = serve.Reply[struct{}, serve.Elicitation]

// An exchange implements [serve.Exchange] for a client that can answer anything.
type exchange struct {
	handler  func(context.Context) error
	returned error // by its last run
	answers  map[string]journal.Answer
	noted    []serve.Elicitation // in the order asked
}

func (*exchange) Call(context.Context) (roundseal.Call, error) {
	return roundseal.Call{Method: serve.CallTool, ProtocolVersion: serve.FirstModernVersion, Target: "asktest"}, nil
}

func (*exchange) Client(context.Context) serve.Client {
	return serve.Client{Declared: serve.Form | serve.URL | serve.MultipleChoice}
}

func (x *exchange) Answers() map[string]json.RawMessage { return serve.RawAnswers(x.answers) }

func (*exchange) Tool(context.Context) (serve.Tool, bool) { return serve.Tool{}, false }

func (*exchange) Refusal(string) (struct{}, bool) { return struct{}{}, false }

func (x *exchange) Run(ctx context.Context, _ string, _ map[string]json.RawMessage) (reply, error) {
	x.returned = x.handler(ctx)
	return reply{}, x.returned
}

func (x *exchange) Question(q serve.Elicitation) serve.Elicitation {
	x.noted = append(x.noted, q)
	return q
}

// The rest is for results, hand-written pauses, old clients and kept replies, and there are none here.

func (*exchange) Waiting(context.Context) {}

func (*exchange) Progress(context.Context, float64, string) {}

func (*exchange) Identify(q serve.Elicitation, _ string) serve.Elicitation { return q }

func (*exchange) Append(result struct{}, _ string) struct{} { return result }

func (*exchange) Inspect(q serve.Elicitation) (serve.Capabilities, serve.Elicitation) {
	return 0, q
}

func (*exchange) Send(context.Context, serve.Elicitation) (any, error) {
	return nil, errors.ErrUnsupported
}

func (*exchange) Encode(reply, error) (kept.Reply, error) { return kept.Reply{}, errors.ErrUnsupported }

func (*exchange) Decode(json.RawMessage) (reply, error) { return reply{}, errors.ErrUnsupported }

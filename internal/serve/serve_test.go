package serve

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
)

// A fake is an exchange with no SDK. What a test does not set panics if it is used.
type fake struct {
	Exchange[string, Elicitation]
	client  Client
	handler func(context.Context, string) (Reply[string, Elicitation], error)
	sent    []string
}

func (*fake) Call(context.Context) (roundseal.Call, error) {
	return roundseal.Call{Method: CallTool, Target: "op"}, nil
}

func (f *fake) Client(context.Context) Client           { return f.client }
func (*fake) Waiting(context.Context)                   {}
func (*fake) Progress(context.Context, float64, string) {}
func (*fake) Question(e Elicitation) Elicitation        { return e }

func (*fake) Inspect(e Elicitation) (Capabilities, Elicitation) { return Form.If(e.Message != ""), e }

func (f *fake) Run(ctx context.Context, state string, _ map[string]json.RawMessage) (Reply[string, Elicitation], error) {
	return f.handler(ctx, state)
}

func (f *fake) Send(_ context.Context, e Elicitation) (any, error) {
	f.sent = append(f.sent, e.Message)
	return json.RawMessage(`{"action":"accept","content":{"confirm":true}}`), nil
}

func serveOnce(t *testing.T, f *fake) (string, error) {
	guard, err := roundseal.NewGuard(roundseal.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	reply, err := Serve(t.Context(), &Setup{Guard: guard}, "", f)
	return reply.Result, err
}

var oldClient = Client{Old: true, Declared: Form}

func TestAnOldClientIsAskedInTheHandlersOrder(t *testing.T) {
	f := &fake{client: oldClient, handler: func(ctx context.Context, _ string) (Reply[string, Elicitation], error) {
		return Reply[string, Elicitation]{Result: "done"}, errors.Join(ask.Confirm(ctx, "z", "1"), ask.Confirm(ctx, "a", "2"), ask.Confirm(ctx, "m", "3"))
	}}
	if got, err := serveOnce(t, f); got != "done" || strings.Join(f.sent, "") != "123" {
		t.Errorf("%q, %v after %q", got, err, f.sent)
	}

	f.sent, f.handler = nil, func(_ context.Context, state string) (Reply[string, Elicitation], error) {
		return Reply[string, Elicitation]{Paused: state == "", State: "s", Questions: map[string]Elicitation{"c": {Message: "3"}, "a": {Message: "1"}, "b": {Message: "2"}}}, nil
	}
	if _, err := serveOnce(t, f); err != nil || strings.Join(f.sent, "") != "123" {
		t.Errorf("by hand: %v after %q", err, f.sent)
	}
}

func TestAPauseThatShedsLoadDoesNotRunAgainForAnOldClient(t *testing.T) {
	runs := 0
	_, err := serveOnce(t, &fake{client: oldClient, handler: func(context.Context, string) (Reply[string, Elicitation], error) {
		runs++
		return Reply[string, Elicitation]{Paused: true}, nil
	}})
	if runs != 1 || err == nil || !strings.Contains(err.Error(), "busy") {
		t.Errorf("%v after %d runs", err, runs)
	}
}

func TestAnInputRequestOfNoKindIsNotSent(t *testing.T) {
	_, err := serveOnce(t, &fake{client: Client{Declared: Form | Roots}, handler: func(context.Context, string) (Reply[string, Elicitation], error) {
		return Reply[string, Elicitation]{Paused: true, Questions: map[string]Elicitation{"nil": {}}}, nil
	}})
	if ours, ok := errors.AsType[*Error](err); !ok || !strings.Contains(ours.Cause.Error(), `"nil"`) {
		t.Error(err)
	}
}

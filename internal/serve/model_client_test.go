package serve_test

import (
	"context"
	"encoding/json"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/serve"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file has the client of a story, in the place of an SDK's adapter.

type reply = serve.Reply[string, serve.Elicitation]

// A request is one exchange, with a client that shows forms but no URL prompts.
type request struct {
	serve.Exchange[string, serve.Elicitation] // what is left to it panics
	*faulty.Client
	w       *world
	on      *replica
	ctx     context.Context
	answers *question // whose token it carries, or nil

	began    time.Time
	flow     *flow // that its handler ran in, or else its token's, or else that of the newest page
	vanished bool  // its client has left, and the server cannot tell
	ended    bool
	endedAt  time.Time
	waits    int // how often it was told that it waits

	hitEarly bool // the fault had struck it before its action returned
}

func (w *world) newRequest(on *replica, answers *question) *request {
	x := &request{w: w, on: on, answers: answers, began: time.Now()}
	x.ctx, x.Client = faulty.NewClient()
	w.do(func() {
		w.requests = append(w.requests, x)
		for _, q := range w.asked {
			if q == answers || answers == nil && q.onPage {
				x.flow = q.flow
			}
		}
	})
	return x
}

// exchange gives the method Client its name back.
type exchange struct{ *request }

func (x exchange) Client(context.Context) serve.Client {
	return serve.Client{Declared: serve.Form, OverHTTP: x.w.http}
}

func (exchange) Call(context.Context) (roundseal.Call, error) {
	return roundseal.Call{Method: serve.CallTool, ProtocolVersion: serve.FirstModernVersion, Target: "pay", Arguments: []byte(`{"amount":5}`), Principal: &alice}, nil
}

func (x exchange) Answers() map[string]json.RawMessage {
	if x.answers == nil {
		return nil
	}
	return map[string]json.RawMessage{x.answers.key: json.RawMessage(`{"action":"` + x.answers.answer + `","content":{"confirm":true}}`)}
}

func (x exchange) Run(ctx context.Context, _ string, _ map[string]json.RawMessage) (reply, error) {
	result, err := x.handle(ctx)
	if err != nil {
		return reply{}, err
	}
	return reply{Result: result}, nil
}

func (exchange) Tool(context.Context) (serve.Tool, bool)        { return serve.Tool{}, true }
func (exchange) Refusal(text string) (string, bool)             { return text, true }
func (exchange) Question(e serve.Elicitation) serve.Elicitation { return e }
func (exchange) Progress(context.Context, float64, string)      {}
func (x exchange) Waiting(context.Context)                      { x.waits++ }

type wire struct {
	Content   []map[string]string
	State     string
	Questions map[string]serve.Elicitation
}

func (exchange) Encode(r reply, failure error) (kept.Reply, error) {
	if failure != nil {
		return kept.Reply{Error: &kept.Error{Code: -32603, Message: failure.Error()}}, nil
	}
	result, err := json.Marshal(wire{[]map[string]string{{"type": "text", "text": r.Result}}, r.State, r.Questions})
	return kept.Reply{Result: result}, err
}

func (exchange) Decode(result json.RawMessage) (reply, error) {
	var r wire
	if err := json.Unmarshal(result, &r); err != nil {
		return reply{}, err
	}
	return reply{Result: r.Content[0]["text"], Paused: r.State != "", State: r.State, Questions: r.Questions}, nil
}

// send serves a request, and checks what the model is told.
func (w *world) send(x *request) {
	var token string
	if x.answers != nil {
		token = x.answers.token
	}
	w.Notef("a call begins, with a token: %t", token != "")
	r, err := serve.Serve(x.ctx, &x.on.setup, token, exchange{x})
	text := r.Result
	if err != nil {
		text = err.Error()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if waited := w.Fault.Kind == "" && !x.Claimed.Load() && !w.idle && time.Since(x.began) > time.Second; waited && x.waits == 0 {
		w.Failf("the exchange was not told that it waits")
	}
	var asks *question
	for key, e := range r.Questions {
		if asks, text = w.questionIn(e.Message), "asks: "+e.Message; asks.token == "" {
			asks.key, asks.token = key, r.State
		}
	}
	if link := linkPattern.FindStringSubmatch(text); link != nil {
		if parked, err := w.observer.Open(context.Background(), link[1]); err != nil {
			w.Failf("the model got a link that leads nowhere: %v", err)
		} else if asks = w.questionIn(parked.Questions[0].Message); asks.link == "" {
			asks.link, asks.expires = link[0], parked.ExpiresAt
		}
	}
	w.checkReply(x, text, asks)
}

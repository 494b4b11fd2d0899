package serve

import (
	"context"
	"crypto/rand"
	"log/slog"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/form"
	"github.com/roundseal/roundseal/internal/text"
)

// toClient returns the step that asks the client a sealed pause.
func (r *round[R, Q]) toClient(ctx context.Context, client Client, token string, d draft[R, Q]) step[R, Q] {
	reply := d.reply
	reply.State, reply.Private = token, true
	if len(d.questions) > 0 { // the handler's own map may be shared
		reply.Questions = make(map[string]Q, len(d.questions))
	}
	for _, q := range d.questions {
		if q.kind == "" {
			r.warnOfEmptyForm(ctx, r.call(ctx), q.needs, q.Elicitation)
		}
		request := d.reply.Questions[q.Key]
		if d.asked != nil {
			shown := q.Elicitation
			shown.Message = client.word(q)
			request = r.exchange.Question(shown)
		}
		if q.needs == URL {
			request = r.exchange.Identify(request, rand.Text())
		}
		reply.Questions[q.Key] = request
	}
	if client.Old {
		return step[R, Q]{ask: &sealed[R, Q]{from: r, reply: reply, questions: d.questions, watched: d.watched}}
	}
	return step[R, Q]{reply: reply}
}

func hasField(e Elicitation) bool {
	has, _ := form.Outline(e.Schema)
	return has
}

func (s *Setup) warnOfEmptyForm(ctx context.Context, call roundseal.Call, needs Capabilities, e Elicitation) {
	if needs == Form && !hasField(e) {
		s.WarnOnce(ctx, "roundseal: a form with no field went out, and some clients accept those without showing them: use ask.Require, or add a required boolean field",
			slog.String("target", text.Printable(call.Target)))
	}
}

package serve

import (
	"context"
	"log/slog"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/form"
	"github.com/roundseal/roundseal/internal/text"
)

// inResult returns a sealed pause as a client gets it.
func (r *round[R, Q]) inResult(ctx context.Context, token string, d draft[R, Q]) Reply[R, Q] {
	reply := d.reply
	reply.State, reply.Private = token, true
	if d.asked != nil {
		reply.Questions = make(map[string]Q, len(d.questions))
	}
	for _, q := range d.questions {
		if q.kind == "" {
			r.warnOfEmptyForm(ctx, r.call(ctx), q.needs, q.Elicitation)
		}
		q.Message = WithNotice(q.notice, q.Message)
		if d.asked != nil {
			reply.Questions[q.Key] = r.exchange.Question(q.Elicitation)
		}
	}
	return reply
}

// WithNotice returns a question's message as a client shows it.
func WithNotice(notice, message string) string {
	if notice == "" {
		return message
	}
	return notice + "\n\n" + message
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

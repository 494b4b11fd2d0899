package serve

import (
	"context"
	"crypto/rand"
	"log/slog"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/describe"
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
			if shown.Message = q.forClient(); client.cuts(q) {
				shown.Message = textMayHide + "\n" + shown.Message
			}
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

// forClient returns the message of one of ask's questions, as a client gets it.
func (q question) forClient() string { return describe.Inert(WithNotice(q.notice, q.Message)) }

// cuts reports whether q is a confirmation of which the client would hide a part.
func (c Client) cuts(q question) bool {
	screen := c.habits().screen
	return q.kind != "" && screen.rows > 0 && screen.cuts(q.forClient())
}

// WithNotice puts a notice before a question's message. No blank line follows it,
// since a client may have room for only a few.
func WithNotice(notice, message string) string {
	if notice == "" {
		return message
	}
	return notice + "\n" + message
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

package serve

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/describe"
)

// indent finds the call's own description in ask's messages. What is fingerprinted
// and audited stays the message as the handler gave it.
func (r *round[R, Q]) indent(ctx context.Context, d draft[R, Q]) {
	call := r.call(ctx)
	subject := describe.About(call.Target, "", call.Arguments)
	for i := range d.asked {
		d.questions[i].indented = indented(subject, d.questions[i].Message)
	}
}

// indented returns "" if message has no description, or would grow too long for a client.
func indented(subject describe.Subject, message string) string {
	if described, found := subject.In(message); found {
		if text := described.Indented(); utf8.RuneCountInString(text) <= asking.MaxShownMessage {
			return text
		}
	}
	return ""
}

// word returns the message of one of ask's questions, as the client gets it.
func (c Client) word(q question) string {
	if c.cuts(q) { // and no page can be had, so the fewer lines the better
		q.indented = ""
	}
	if c.cuts(q) {
		return textMayHide + "\n" + q.forClient()
	}
	return q.forClient()
}

func (q question) forClient() string {
	return describe.Inert(WithNotice(q.notice, cmp.Or(q.indented, q.Message)))
}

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

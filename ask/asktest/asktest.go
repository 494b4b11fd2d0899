// Package asktest tests handlers that use package ask, without a server.
//
// [Run] takes a handler through real rounds, with a real guard and real tokens,
// and through a real approval page's request where a server would use one. So it
// runs from the top each time as it would in production.
package asktest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/serve"
)

// A Question is one that the handler asked.
type Question struct {
	Round   int // the first is 1; questions asked together share a round
	Key     string
	Message string          // with the notice before it, if the last answer did not count
	Schema  json.RawMessage // of a form or a confirmation
	URL     string          // of a visit

	// These are set only for an approve.Question.
	Previews []approve.Preview
	By       approve.By
	GrantFor time.Duration
}

// An Answer is the user's reply to the question with a given key.
type Answer struct {
	key, action string
	content     any
}

// Accept submits a form with content, a struct or a map, which is sent as JSON.
// For a visit, content is nil.
func Accept(key string, content any) Answer { return Answer{key, journal.Accept, content} }

// Confirm says yes to a Confirm or a Require, of package ask or approve, or to an
// approve.Question. It stands for whoever may answer that, also a second person.
func Confirm(key string) Answer { return Accept(key, map[string]bool{"confirm": true}) }

// Decline refuses a question.
func Decline(key string) Answer { return Answer{key: key, action: journal.Decline} }

// Cancel dismisses a question.
func Cancel(key string) Answer { return Answer{key: key, action: journal.Cancel} }

// Run calls handler, round after round, until it ends. Each question takes the
// first unused answer with its key. Run returns all that was asked, and the
// handler's last error.
//
// After a no to a Require the handler does not run again. The error then has the
// text that the model would get, and matches ask.ErrDeclined or ask.ErrCanceled.
// To test a rule of package gate, call it in handler.
//
// Run also fails if a question has no answer left, if the handler succeeds with
// an answer unused, or if a server would fail the call: for a misuse of ask,
// or past the default limit of ten rounds.
func Run(ctx context.Context, handler func(context.Context) error, answers ...Answer) (asked []Question, err error) {
	guard, err := roundseal.NewGuard(roundseal.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	user := &user{unused: slices.Clone(answers)}
	if user.pages, err = approval.New(guard, user, false); err != nil {
		return nil, err
	}
	x := &exchange{handler: func(served context.Context) error {
		current, _ := asking.From(served) // which Serve has put there
		return handler(current.Context(ctx))
	}}
	for token := ""; ; {
		x.noted = nil
		reply, err := serve.Serve(context.WithoutCancel(ctx), &serve.Setup{Guard: guard, Pages: user.pages}, token, x)
		failed, ours := errors.AsType[*serve.Error](err)
		switch {
		case user.stuck != nil:
			return user.asked, user.stuck
		case ours && failed.Told:
			return user.asked, ended{failed.Message, cmp.Or(user.dismissed, failed.Cause)}
		case ours:
			return user.asked, fmt.Errorf("asktest: a server would fail this call: %w", failed.Cause)
		case err != nil:
			return user.asked, x.returned // without what a server adds for the model
		case !reply.Paused && len(user.unused) > 0:
			return user.asked, fmt.Errorf("asktest: the handler succeeded without using the answer for %q", user.unused[0].key)
		case !reply.Paused:
			return user.asked, nil
		}
		token = reply.State
		if x.answers, err = user.answer(x.noted); err != nil {
			return user.asked, err
		}
	}
}

// ended is a call that ended with a text for the model.
type ended struct {
	text  string
	cause error
}

func (e ended) Error() string { return e.text }
func (e ended) Unwrap() error { return e.cause }

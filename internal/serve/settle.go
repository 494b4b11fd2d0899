package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/text"
)

// settle finishes the call or seals its pause, and returns what is to happen.
func (r *round[R, Q]) settle(ctx context.Context, reply Reply[R, Q], handlerErr error) step[R, Q] {
	pending, fault := r.current.Finish()
	said := handlerErr // the handler's error, in whichever form
	if said == nil && !reply.Paused {
		said = reply.Err
	}
	r.atQuestion = reply.Paused || said != nil && (len(pending) > 0 || errors.Is(fault, asking.ErrUnrecorded))
	switch {
	case errors.Is(fault, asking.ErrUnrecorded):
		return r.end(Opaque(fault)) // the guard has logged why
	case fault != nil:
		return r.end(r.bug(ctx, fault))
	case len(pending) > 0 && said == nil:
		return r.end(r.bug(ctx, fmt.Errorf("the handler went on although question %.100q has no answer yet: return the error from ask at once", pending[0].Key)))
	case len(pending) > 0:
		if lost := realError(said); lost != nil {
			r.log(ctx, slog.LevelWarn, r.call(ctx), "roundseal: the handler returned another error than ask.ErrPaused while a question was pending; the call pauses, and the client does not see this error",
				slog.String("key", text.Printable(pending[0].Key)), slog.String("error", text.Printable(lost.Error())))
		}
		return r.pause(ctx, r.pauseFor(pending))
	case said != nil:
		return r.failed(ctx, reply, handlerErr, said)
	case reply.Paused:
		return r.pause(ctx, r.pauseByHand(reply))
	}
	for _, key := range r.current.Unread() {
		r.log(ctx, slog.LevelWarn, r.call(ctx), "roundseal: the handler succeeded without reading the user's refusal or form, because it did not ask again in this run: keep the condition for asking in ask.Memo, or use ask.Require",
			slog.String("key", text.Printable(key)))
	}
	reply.Private = r.token != ""
	return step[R, Q]{reply: reply}
}

// failed passes on the handler's error or isError result; said is either.
func (r *round[R, Q]) failed(ctx context.Context, reply Reply[R, Q], handlerErr, said error) step[R, Q] {
	if _, ours := handlerErr.(*Error); ours { //nolint:errorlint // a handler's error passes through whole
		return r.end(handlerErr)
	}
	r.noteStrayPause(ctx, nil, said)
	if handlerErr != nil {
		return r.end(r.withCaveat(handlerErr))
	}
	// The text is compared because a result may keep only the text of an error.
	if text := said.Error(); r.mayBeUnseen() && (strings.HasSuffix(text, asking.ErrDeclined.Error()) || strings.HasSuffix(text, asking.ErrCanceled.Error())) {
		reply.Result = r.exchange.Append(reply.Result, textCaveat)
	}
	return step[R, Q]{reply: reply}
}

// mayBeUnseen reports whether the run read a refusal that the client could have
// given without asking the user.
func (r *round[R, Q]) mayBeUnseen() bool {
	return r.page == nil && r.current.ReadRefusal()
}

func (r *round[R, Q]) withCaveat(err error) error {
	if (errors.Is(err, asking.ErrDeclined) || errors.Is(err, asking.ErrCanceled)) && r.mayBeUnseen() {
		return fmt.Errorf("%w%s", err, textCaveat)
	}
	return err
}

// comment returns what the model is told of the words that came with the page's no, or "".
func (r *round[R, Q]) comment() string {
	if r.page == nil {
		return ""
	}
	return textComment(r.page.Status.Decision.Comment)
}

// withComment adds that to the last reply of a handler that has seen the no.
func (r *round[R, Q]) withComment(ctx context.Context, next step[R, Q]) step[R, Q] {
	_, ours := next.err.(*Error) //nolint:errorlint // a handler's error passes through whole
	switch comment := r.comment(); {
	case comment == "" || ours || next.reply.Paused || next.ask != nil || next.wait != nil:
	case next.err != nil:
		next.err = fmt.Errorf("%w%s", next.err, comment)
	case r.call(ctx).Method == CallTool:
		next.reply.Result = r.exchange.Append(next.reply.Result, comment)
	}
	return next
}

func mentionsPause(err error) bool { return strings.Contains(err.Error(), asking.ErrPaused.Error()) }

// realError returns the part of err that is not ask.ErrPaused, or nil.
func realError(err error) error {
	if !mentionsPause(err) && !errors.Is(err, asking.ErrPaused) {
		return err
	}
	var parts []error
	switch err := err.(type) { //nolint:errorlint // this walks the tree itself
	case interface{ Unwrap() []error }:
		parts = err.Unwrap()
	case interface{ Unwrap() error }:
		parts = []error{err.Unwrap()}
	default: // a result keeps only the text of joined errors, one a line
		lines := slices.DeleteFunc(strings.Split(err.Error(), "\n"), func(line string) bool { return strings.Contains(line, asking.ErrPaused.Error()) })
		if len(lines) > 0 {
			return errors.New(strings.Join(lines, "\n"))
		}
	}
	var others []error
	for _, part := range parts {
		if part != nil {
			others = append(others, realError(part))
		}
	}
	return errors.Join(others...)
}

func (s *server[R, Q]) noteStrayPause(ctx context.Context, pending []asking.Question, err error) {
	if len(pending) == 0 && mentionsPause(err) {
		s.log(ctx, slog.LevelError, s.call(ctx), "roundseal: ask.ErrPaused was returned with no question pending, so the call cannot pause: return it only from a question of this run, asked with the handler's own context")
	}
}

// stopped ends a call whose answer was a no to a Require, or made no sense. More is added to its text.
func (s *Setup) stopped(ctx context.Context, call roundseal.Call, stop asking.Stop, onPage bool, more string) *Error {
	if stop.Action == "" {
		s.Guard.Fail(ctx, call, roundseal.CauseCannotAsk, fmt.Errorf("roundseal: the client's answer to %.100q was neither a yes nor a no, so the call was ended", stop.Key))
	}
	return tell(textStopped(stop, onPage)+more, stop.Err())
}

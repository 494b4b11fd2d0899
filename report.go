package roundseal

import (
	"context"
	"errors"
	"log/slog"

	"github.com/roundseal/roundseal/internal/format/token"
	"github.com/roundseal/roundseal/internal/panics"
	"github.com/roundseal/roundseal/internal/text"
)

// A failure is an error that is not a rejection.
type failure struct {
	cause Cause
	err   error
}

func (f failure) Error() string { return f.err.Error() }

// Unwrap hides a rejection that a store or codec let into its own error, since
// "could not tell" must never read as "no".
func (f failure) Unwrap() error {
	if errors.Is(f.err, ErrRejected) {
		return nil
	}
	return f.err
}

// Fail is for adapters. It logs and counts a failure that one met in call. An error
// from [Records] keeps the cause that it has.
func (g *Guard) Fail(ctx context.Context, call Call, cause Cause, err error) {
	if err == nil {
		err = errors.New(string(cause))
	}
	if _, caused := errors.AsType[failure](err); !caused && !errors.Is(err, errHungUp) {
		err = failure{cause, err}
	}
	g.report(ctx, call, Event{Method: call.Method}, err)
}

// report logs err, if there is one, and emits the event.
func (g *Guard) report(ctx context.Context, call Call, event Event, err error) {
	if failed, ok := errors.AsType[failure](err); ok {
		event.Outcome, event.Cause = OutcomeFailed, failed.cause
		level := slog.LevelError
		if failed.cause == CauseCannotAsk || failed.cause == CauseCallerLimit {
			level = slog.LevelWarn // the client's doing
		}
		g.log(ctx, level, "roundseal: call failed", call, slog.String("cause", string(failed.cause)), slog.String("error", err.Error()))
	} else if reason, ok := errors.AsType[Reason](err); ok {
		event.Outcome, event.Reason = OutcomeRejected, reason
		g.log(ctx, slog.LevelWarn, "roundseal: requestState rejected", call, g.explain(reason, err, call.Token)...)
	} else if errors.Is(err, errHungUp) {
		event.Outcome = OutcomeAbandoned
	}
	if err := g.observe(ctx, event); err != nil {
		g.log(ctx, slog.LevelError, "roundseal: an event was not observed, and the call goes on", call, slog.String("callback", "Observe"), slog.String("error", err.Error()))
	}
}

func (g *Guard) observe(ctx context.Context, event Event) (err error) {
	if g.config.Observe != nil {
		defer panics.Catch(&err, "Config.Observe")
		g.config.Observe(ctx, event)
	}
	return nil
}

func (g *Guard) explain(reason Reason, err error, rejected string) []slog.Attr {
	attrs := []slog.Attr{slog.String("reason", string(reason))}
	if reason != ReasonUnknownKey {
		return attrs
	}
	if id, err := token.KeyID(rejected); err == nil {
		attrs = append(attrs, slog.String("key_id", text.Printable(id)))
	}
	switch {
	case errors.Is(err, errProviderPanicked):
		attrs = append(attrs, slog.String("hint", "the key provider panicked in Resolve"))
	case g.ephemeral:
		attrs = append(attrs, slog.String("hint", "this guard's key is ephemeral, so the usual cause is a restart or a second replica: share keys through Config.Keys"))
	}
	return attrs
}

// log writes a line, unless there is a flood of those with the same first attribute.
func (g *Guard) log(ctx context.Context, level slog.Level, message string, call Call, attrs ...slog.Attr) {
	kind := attrs[0].Key + ":" + attrs[0].Value.String()
	attrs = append(attrs, slog.String("method", text.Printable(call.Method)), slog.String("target", text.Printable(call.Target)))
	g.flood.Log(ctx, g.config.Logger, kind, level, message, attrs...)
}

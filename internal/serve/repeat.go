package serve

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/report"
)

func (s *server[R, Q]) encode(ctx context.Context, reply Reply[R, Q], err error) (encoded []byte) {
	reply, err = s.present(reply, err)
	var wire kept.Reply
	if ours, ok := err.(*Error); ok { //nolint:errorlint // a handler's error passes through whole
		wire.Error, err = &kept.Error{Code: ours.Code, Message: ours.Message, Data: ours.Data}, nil
	} else {
		wire, err = s.exchange.Encode(reply, err)
	}
	if err == nil {
		encoded, err = journal.Marshal(wire)
	}
	if err != nil { // which may quote the reply
		s.log(ctx, slog.LevelWarn, s.call(ctx), "roundseal: a reply is not kept, because it cannot be written as JSON")
		return nil
	}
	return encoded
}

// decode is the inverse of encode, or else says that the reply was not kept.
func (s *server[R, Q]) decode(ctx context.Context, round history.Round) step[R, Q] {
	if round.Withdrawn {
		return s.end(tell(textWithdrawn+textComment(round.Comment), asking.ErrCanceled))
	}
	if round.Reply == nil {
		return s.end(tell(textEnded(round.State), nil))
	}
	var wire kept.Reply
	err := json.Unmarshal(round.Reply, &wire)
	if err == nil && wire.Error != nil {
		return s.end(&Error{Code: wire.Error.Code, Message: wire.Error.Message, Data: wire.Error.Data})
	}
	reply, decodeErr := s.exchange.Decode(wire.Result)
	if errors.Join(err, decodeErr) != nil { // either may quote the reply
		s.log(ctx, slog.LevelWarn, s.call(ctx), "roundseal: a kept reply cannot be repeated, because the SDK cannot read it back")
		return s.end(tell(textEnded(round.State), nil))
	}
	reply.Private = true
	return step[R, Q]{reply: reply}
}

// repeat answers the retry of a token that has already resumed its call.
// Decisions are those that the token rests on.
func (s *server[R, Q]) repeat(ctx context.Context, round history.Round, decisions []string) step[R, Q] {
	for {
		switch round.State {
		case history.Running:
			return s.end(tell(textStillRunning, nil))
		case history.Unknown:
			report.IfUnknown(ctx, s.Guard, s.call(ctx), round, decisions...)
			return s.end(tell(textUnknown, nil))
		}
		reply := s.decode(ctx, round)
		// For a pause that went to a page, an earlier release kept the text with the
		// link. That says "has not run" for good, so the history answers instead.
		toPage := round.NextOnPage || round.State == history.Paused && round.Reply != nil && !reply.reply.Paused
		if !toPage || s.Pages == nil {
			return reply
		}
		place, err := s.find(ctx) // before the history, which a call writes before it leaves its place
		if err != nil {
			return s.end(Opaque(err))
		}
		link := round.NextLink
		switch round, err = s.roundAfterPage(ctx, round); {
		case err != nil:
			s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseStore, err)
			return s.end(Opaque(err))
		case round.Withdrawn:
			s.Pages.ReportWithdrawal(ctx, link)
		case round.State == history.NotStarted && place.Link == "":
			return s.end(tell(textNotWaiting, nil))
		case round.State == history.NotStarted:
			return step[R, Q]{wait: &atPage[R, Q]{Place: place, tokenID: round.ID}}
		}
	}
}

// roundAfterPage returns the round that took the answer to a pause at a page, and
// waits for it like any retry.
func (s *server[R, Q]) roundAfterPage(ctx context.Context, paused history.Round) (history.Round, error) {
	book := s.book()
	read := func(ctx context.Context) (history.Round, error) {
		return book.Round(ctx, paused.Next, history.Hearsay{Since: paused.At})
	}
	next, err := read(ctx)
	if err != nil || next.State == history.NotStarted || next.Settled() {
		return next, err
	}
	s.startWaiting(ctx, textAwaitsCall)
	return book.Await(ctx, next, time.Now().Add(history.Patience), read)
}

// RawParts returns the parts of a kept result that decoding into Go values would
// alter, by rounding numbers or sorting a form's fields.
func RawParts(result json.RawMessage) (meta map[string]any, structured json.RawMessage, schemas map[string]json.RawMessage) {
	var parts struct {
		Meta          map[string]json.RawMessage `json:"_meta"`
		Structured    json.RawMessage            `json:"structuredContent"`
		InputRequests map[string]struct {
			Params struct {
				RequestedSchema json.RawMessage `json:"requestedSchema"`
			} `json:"params"`
		} `json:"inputRequests"`
	}
	_ = json.Unmarshal(result, &parts) // the SDK has just read it
	meta, schemas = map[string]any{}, map[string]json.RawMessage{}
	for name, value := range parts.Meta {
		meta[name] = value
	}
	for key, q := range parts.InputRequests {
		if q.Params.RequestedSchema != nil {
			schemas[key] = q.Params.RequestedSchema
		}
	}
	return meta, parts.Structured, schemas
}

package serve

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
)

// close stores how a resumed round ended, before its reply is sent.
func (r *round[R, Q]) close(ctx context.Context, next step[R, Q]) {
	if r.token == "" {
		return
	}
	if r.ending == roundseal.EndingUnknown && r.guarded.Policy().KeepResult > 0 {
		_ = r.unknown(ctx, r.guarded.ID(), r.resumed)
	}
	if next.ask != nil {
		next.reply = next.ask.reply
	}
	if next.wait != nil {
		if next.err = r.stillWaiting(next.wait, next.wait.questions); !r.own {
			r.parkedBy = r
		}
	}
	r.last = r
	r.keep(ctx, r.guarded, r.ending, !r.own, next.reply, next.err)
	if r.page != nil {
		r.closeRequest(ctx, r.page, r.ending)
	}
}

// keep stores an ending for round, and the reply if the client has that round's token.
func (s *server[R, Q]) keep(ctx context.Context, round *roundseal.Round, ending roundseal.Ending, clientHasToken bool, reply Reply[R, Q], err error) {
	var encoded []byte
	if clientHasToken && ending != roundseal.EndingUnknown && round.Policy().KeepResult > 0 {
		encoded = s.encode(ctx, reply, err)
	}
	round.Keep(ctx, ending, encoded)
}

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

// repeat answers the retry of a round that has ended.
func (s *server[R, Q]) repeat(ctx context.Context, repeat *roundseal.Repeat) (none Reply[R, Q], _ error) {
	if repeat.Reply == nil {
		return none, tell(textEnded(repeat.Ending), nil)
	}
	var wire kept.Reply
	err := json.Unmarshal(repeat.Reply, &wire)
	if err == nil && wire.Error != nil {
		return none, &Error{Code: wire.Error.Code, Message: wire.Error.Message, Data: wire.Error.Data}
	}
	reply, decodeErr := s.exchange.Decode(wire.Result)
	if errors.Join(err, decodeErr) != nil { // either may quote the reply
		s.log(ctx, slog.LevelWarn, s.call(ctx), "roundseal: a kept reply cannot be repeated, because the SDK cannot read it back")
		return none, tell(textEnded(repeat.Ending), nil)
	}
	reply.Private = true
	return reply, nil
}

// unknown is logUnknown for the confirmations in the pause that a round resumed.
func (s *server[R, Q]) unknown(ctx context.Context, roundID string, resumed roundseal.Pause) *Error {
	var ids []string
	doc, _ := journal.Decode(resumed.Journal) // without one there was no confirmation
	for _, e := range doc.Entries {
		switch {
		case e.Kind == "" || e.Refused():
		case e.Decision != "":
			ids = append(ids, e.Decision)
		default:
			ids = append(ids, journal.DecisionID(roundID, e.Key))
		}
	}
	return s.logUnknown(ctx, roundID, ids)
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

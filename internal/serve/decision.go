package serve

import (
	"context"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/storehint"
)

var verdicts = map[string]roundseal.Verdict{
	journal.Accept: roundseal.VerdictApproved, journal.Decline: roundseal.VerdictDeclined, journal.Cancel: roundseal.VerdictCanceled,
}

// A witness is the run.Witness of one round. A handler's goroutines share it, so
// nothing in it changes.
type witness struct {
	guard *roundseal.Guard
	call  roundseal.Call
	round *roundseal.Round
	ticket
}

func (r *round[R, Q]) witness(ctx context.Context) *witness {
	return &witness{guard: r.Guard, call: r.call(ctx), round: r.guarded, ticket: r.ticket}
}

func (w *witness) Decided(ctx context.Context, e journal.Entry, message string) error {
	if e.Kind.Required() || w.guard.Audits() {
		decision := roundseal.Decision{ID: e.Decision, Time: time.Now(), Call: w.call, Key: e.Key, Message: message, Verdict: verdicts[e.Action]}
		if w.page != nil && w.answers[e.Key] != nil {
			decision.Time, decision.OnPage, decision.Approver = w.page.decision.Time, true, (*roundseal.Principal)(w.page.decision.Approver)
		}
		if err := w.guard.Audit(ctx, decision); err != nil {
			return err
		}
	}
	if keepFor := w.round.Policy().KeepResult; keepFor > 0 && e.Action == journal.Accept {
		w.rememberYes(ctx, e, message, keepFor)
	}
	return nil
}

func yesID(call roundseal.Call, key, message string) string {
	return record.Digest(approval.CallerID(call.Principal), call.Method, call.Target, arghash.Sum(call.Arguments), key, message)
}

// rememberYes serves only a notice, so it gives up quietly.
func (w *witness) rememberYes(ctx context.Context, e journal.Entry, message string, keepFor time.Duration) {
	records, err := w.guard.Records(record.Yes)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(storehint.For(context.WithoutCancel(ctx), w.call.Principal, storehint.Expendable), lookupTimeout)
	defer cancel()
	id, yes := yesID(w.call, e.Key, message), kept.Yes{Time: time.Now(), Round: w.round.ID(), Acted: e.Earlier.Acted}
	if _, stored, err := records.Swap(ctx, id, roundseal.Record{Version: e.Earlier.Record}, yes.Encode(), keepFor); stored || err != nil {
		return
	}
	if current, err := records.Get(ctx, id); err == nil {
		if other, ok := kept.DecodeYes(current.Value); ok { // given while this question was open
			yes.Acted = other.Time
		}
		_, _, _ = records.Swap(ctx, id, current, yes.Encode(), keepFor)
	}
}

// noticeEarlierYeses says of each confirmation whether an earlier call already
// got a yes to it. If the store cannot say, it goes out as it is.
func (r *round[R, Q]) noticeEarlierYeses(ctx context.Context, questions []question) {
	keepFor := r.guarded.Policy().KeepResult
	if keepFor == 0 {
		return
	}
	records, err := r.Guard.Records(record.Yes)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	for i := range questions {
		q := &questions[i]
		if q.kind == "" {
			continue
		}
		stored, _ := records.Get(ctx, yesID(r.call(ctx), q.Key, q.Message))
		q.earlier.Record = stored.Version
		yes, ok := kept.DecodeYes(stored.Value)
		if time.Since(yes.Acted) < keepFor {
			q.earlier.Acted = yes.Acted
		}
		if !ok || r.current.HadAnswered(q.Key) { // then the yes is this call's own
			continue
		}
		ending := r.endingAfter(ctx, yes.Round)
		if ending == roundseal.EndingUnknown && ctx.Err() == nil {
			_ = r.logUnknown(ctx, yes.Round, []string{journal.DecisionID(yes.Round, q.Key)})
		}
		if ending != roundseal.EndingFailed && ending != roundseal.EndingPaused {
			q.earlier.Acted = yes.Time
		}
		q.notice = strings.TrimSpace(textAlready(yes.Time, ending, q.earlier.Acted) + " " + q.notice)
	}
}

// endingAfter returns how the call ended that went through the round with this
// id. It is EndingPaused if the call never got past a later question.
func (s *Setup) endingAfter(ctx context.Context, id string) roundseal.Ending {
	records, err := s.Guard.Records(record.Reply)
	if err != nil {
		return roundseal.EndingUnknown
	}
	for first := true; ; first = false {
		stored, err := records.Get(ctx, id)
		round, _ := kept.Decode(stored.Value)
		switch ending := roundseal.Ending(round.Ending); {
		case !first && err == nil && stored.Version == nil:
			return roundseal.EndingPaused
		case ending == roundseal.EndingFinished || ending == roundseal.EndingFailed:
			return ending
		case ending != roundseal.EndingPaused:
			return roundseal.EndingUnknown
		}
		id = round.Next
	}
}

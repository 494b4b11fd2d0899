package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/report"
)

// remembers reports whether q's answer is on record for the next identical call. Without
// KeepResult, a no still is where another approver or a grant could overrule it unaware.
func (r *round[R, Q]) remembers(q question) bool {
	if r.guarded.Policy().KeepResult > 0 {
		return q.kind != ""
	}
	terms := cmp.Or(q.terms, new(parked.Terms))
	return q.kind == journal.Approve && (terms.GrantFor > 0 || terms.By != parked.ByCaller && r.Pages.Site().HasAllow())
}

// recallEarlier gives each confirmation what earlier calls got for an answer to it.
// If the store cannot say, it goes out as it is.
func (r *round[R, Q]) recallEarlier(ctx context.Context, d draft[R, Q]) {
	if !slices.ContainsFunc(d.questions, r.remembers) {
		return
	}
	w, doc := r.witness(ctx, nil), r.current.Journal(d.asked)
	for i := range d.questions {
		q := &d.questions[i]
		if !r.remembers(*q) {
			continue
		}
		asked := w.identical().Question(q.Key, doc.FormsBefore(q.Key), q.Message)
		earlier, round, _ := r.book().Earlier(ctx, asked)
		// The history of this call's own yes leads to this round, unless it has a gap.
		earlier.Own = !earlier.Time.IsZero() && r.current.HadAnswered(q.Key) && (round.ID == r.guarded.ID() || round.State == history.NotStarted)
		if q.answerID, q.earlier = asked.ID, earlier; !earlier.Own {
			report.IfUnknown(ctx, r.Guard, w.call, round, journal.DecisionID(earlier.Round, q.Key))
			q.notice = strings.TrimSpace(history.Notice(earlier, round, r.zone()) + " " + q.notice)
		}
	}
}

// tellEarlier returns what a model is told of the earlier answer that a person
// reads of in a notice, or "".
func (s *server[R, Q]) tellEarlier(ctx context.Context, earlier journal.Earlier, round history.Round) string {
	notice := history.Notice(earlier, round, s.zone())
	if notice == "" {
		return ""
	}
	return textEarlier + notice + textComment(earlier.Said.Comment) + s.quote(ctx, round)
}

// quote returns the start of another call's result, or "". Anonymous callers may
// be strangers to each other, except at pages that are on the user's own machine.
func (s *server[R, Q]) quote(ctx context.Context, round history.Round) string {
	caller := s.call(ctx).Principal
	var reply kept.Reply
	if caller == nil && !s.canPark(caller) || round.State == history.Paused || json.Unmarshal(round.Reply, &reply) != nil {
		return ""
	}
	return textQuote(reply.Text())
}

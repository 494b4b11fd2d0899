package serve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// A draft is a pause before it is sealed.
type draft[R, Q any] struct {
	reply     Reply[R, Q]
	asked     []asking.Question // of package ask, as the handler asked them
	questions []question        // all of the pause

	// watched is set if the client may refuse it unseen, and a page could then take it.
	watched bool
}

// A question is one input request, as the policy sees it.
type question struct {
	Elicitation // with only a Key if it is no elicitation, and with no notice
	needs       Capabilities
	kind        journal.Kind
	terms       *parked.Terms
	notice      string

	// again says why the last answer did not count, and problem is the part of notice that does.
	again   kept.Again
	problem string

	// indented, if set, is the message with its arguments as a tree.
	indented string

	// For a confirmation, with Policy.KeepResult.
	answerID string
	earlier  journal.Earlier
}

func (q question) longRequire() bool {
	return q.kind.Required() && len(q.Message) > asking.MaxKeptMessage
}

// pauseFor drafts the pause for ask's questions. The handler's own state stays as it was.
func (r *round[R, Q]) pauseFor(pending []asking.Question) draft[R, Q] {
	// Another person may decide an approval, and must not get the caller's questions with it.
	if i := slices.IndexFunc(pending, func(q asking.Question) bool { return q.Kind == journal.Approve }); i >= 0 {
		pending = pending[i : i+1]
	}
	d := draft[R, Q]{reply: Reply[R, Q]{Paused: true, State: r.resumed.State}, asked: pending}
	for _, q := range pending {
		problem := problemOf(q.Misfit)
		d.questions = append(d.questions, question{
			Elicitation: Elicitation{Key: q.Key, Message: q.Message, URL: q.URL, Schema: q.Sent},
			needs:       URL.If(q.URL != "") | Form.If(q.URL == ""), kind: q.Kind, terms: q.Terms,
			again: q.Misfit.Why, problem: problem, notice: problem,
		})
	}
	return d
}

func (s *server[R, Q]) pauseByHand(reply Reply[R, Q]) draft[R, Q] {
	d := draft[R, Q]{reply: reply}
	for _, key := range slices.Sorted(maps.Keys(reply.Questions)) {
		var q question
		q.needs, q.Elicitation = s.exchange.Inspect(reply.Questions[key])
		q.Key = key
		d.questions = append(d.questions, q)
	}
	return d
}

// pause seals a draft, and returns the step that delivers it.
func (r *round[R, Q]) pause(ctx context.Context, d draft[R, Q]) step[R, Q] {
	client := r.exchange.Client(ctx)
	if err := r.checkDraft(ctx, client, d); err != nil {
		return r.end(err)
	}
	if err := r.checkTries(ctx, d.asked); err != nil {
		return r.end(err)
	}
	toPage, err := r.route(ctx, client, d)
	if err != nil {
		return r.end(err)
	}
	r.meetGuard(ctx)
	r.recallEarlier(ctx, d)
	if !toPage {
		r.indent(ctx, d)
	}
	// Only now is it known, with the notices, whether the client would cut a confirmation.
	cut := !toPage && slices.ContainsFunc(d.questions, client.cuts) && r.couldPark(ctx, d.questions)
	toPage = toPage || cut
	d.watched = !toPage && client.habits().refusesUnseen && r.couldPark(ctx, d.questions)
	// What the client turns out not to show moves to a page with no further run, if
	// it is a Require or hand-written. For that the token carries it, or it goes there now.
	whole := !toPage && (slices.ContainsFunc(d.questions, question.longRequire) || d.watched && d.asked == nil) && r.canPark(r.call(ctx).Principal)
	pause, err := r.toSeal(d, toPage, whole)
	if err == nil && whole && !r.guarded.Fits(ctx, pause) {
		toPage, d.watched = true, false
		pause, err = r.toSeal(d, toPage, false)
	}
	if err != nil {
		return r.end(r.bug(ctx, err))
	}
	if long, ok := r.current.LongAnswer(); ok && !r.guarded.Fits(ctx, pause) {
		return r.pause(ctx, r.pauseFor([]asking.Question{r.current.AskShorter(long)}))
	}
	token, err := r.guarded.Pause(ctx, pause)
	if err != nil {
		return r.end(Opaque(r.explain(ctx, err)))
	}
	switch {
	case cut:
		return r.park(ctx, token, d.questions, new(r.toClient(ctx, client, token, d)))
	case toPage:
		return r.park(ctx, token, d.questions, nil)
	}
	return r.toClient(ctx, client, token, d)
}

// checkDraft returns why the call must end instead of pausing.
func (s *server[R, Q]) checkDraft(ctx context.Context, client Client, d draft[R, Q]) error {
	if client.InTask && !s.couldPark(ctx, d.questions) {
		return s.bug(ctx, errors.New("the handler paused in a call that runs as a task, which can ask only on a page: set Options.Pages and ask with package ask, or do not offer this tool as a task"))
	}
	for _, q := range d.questions {
		if q.needs == 0 {
			return s.bug(ctx, fmt.Errorf("input request %.100q is empty or of no known kind", q.Key))
		}
	}
	if client.Old && len(d.questions) == 0 && d.reply.State == "" {
		// Such a pause sheds load, which running the handler again would undo.
		return &Error{Code: codeInternal, Message: "the server is busy, retry later"}
	}
	return nil
}

func (r *round[R, Q]) toSeal(d draft[R, Q], toPage, whole bool) (pause roundseal.Pause, err error) {
	doc := r.current.Journal(d.asked)
	pause = roundseal.Pause{State: d.reply.State, Asked: make(map[string]string, len(d.questions))}
	// A page's yes is for one run, also in the tokens that carry it on. So is a grant's use.
	pause.SingleUse = toPage || r.Pages != nil && r.claimed() || doc.Uses != nil
	doc.Followed = r.history != nil && r.history.Followed()
	open := make(map[string]question, len(d.questions))
	for _, q := range d.questions {
		pause.Asked[q.Key], open[q.Key] = q.needs.method(), q
		if r.Pages != nil && !toPage && q.needs == Form && hasField(q.Elicitation) {
			doc.Forms = append(doc.Forms, q.Key)
		}
		if d.watched && d.asked == nil {
			doc.ByHand = append(doc.ByHand, q.Elicitation)
		}
	}
	if d.watched {
		doc.SentAtMs = time.Now().UnixMilli()
	}
	for _, e := range doc.Entries {
		// One yes in a reusable token would run the action many times.
		pause.SingleUse = pause.SingleUse || e.Kind.Required()
		q := open[e.Key]
		e.Earlier = q.earlier
		if e.Earlier.Said = (kept.Said{}); whole && q.longRequire() {
			e.Message = q.Message
		}
	}
	pause.Journal, err = doc.Encode()
	return pause, err
}

// explain adds to a failed pause what only the journal knows.
func (r *round[R, Q]) explain(ctx context.Context, err error) error {
	var hint error
	if key, ok := r.current.Changed(); ok && errors.Is(err, roundseal.ErrRoundLimit) {
		hint = fmt.Errorf("question %.100q changed since it was shown, so its answer did not count: "+
			"keep a value that the action then uses, such as a price, in ask.Memo; "+
			"show the state of the world, such as a plan, as a preview of approve.Question, and never from a Memo", key)
	}
	if key, size := r.current.Largest(); size > 0 && errors.Is(err, roundseal.ErrTooLarge) {
		hint = fmt.Errorf("the journal's largest entry is %.100q, with %d bytes: keep a reference to large data, or limit the answer's length", key, size)
	}
	if hint != nil {
		_ = r.bug(ctx, hint)
	}
	return errors.Join(err, hint)
}

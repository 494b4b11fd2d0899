package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/form"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/text"
)

// maxMisfits is how many answers in a row may fail to fit before the call ends.
const maxMisfits = 3

// A draft is a pause before it is sealed.
type draft[R, Q any] struct {
	reply     Reply[R, Q]
	asked     []asking.Question // of package ask, as the handler asked them
	questions []question        // all of the pause
}

// A question is one input request, as the policy sees it.
type question struct {
	Elicitation // with only a Key if it is no elicitation, and with no notice
	needs       Capabilities
	kind        journal.Kind
	notice      string
	earlier     journal.Earlier
}

// pauseFor drafts the pause for ask's questions. The handler's own state stays as it was.
func (s *server[R, Q]) pauseFor(pending []asking.Question) draft[R, Q] {
	// Another person may decide an approval, and must not get the caller's questions with it.
	if i := slices.IndexFunc(pending, func(q asking.Question) bool { return q.Kind == journal.Approve }); i >= 0 {
		pending = pending[i : i+1]
	}
	d := draft[R, Q]{reply: Reply[R, Q]{Paused: true, State: s.in.resumed.State}, asked: pending}
	for _, q := range pending {
		d.questions = append(d.questions, question{
			Elicitation: Elicitation{Key: q.Key, Message: q.Message, URL: q.URL, Schema: q.Sent},
			needs:       URL.If(q.URL != "") | Form.If(q.URL == ""), kind: q.Kind, notice: q.Misfit.Notice,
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

// pause seals a draft and delivers it.
func (s *server[R, Q]) pause(ctx context.Context, d draft[R, Q]) (none Reply[R, Q], err error) {
	client := s.exchange.Client(ctx)
	if err := s.checkDraft(ctx, client, d); err != nil {
		return none, err
	}
	toPage, err := s.route(ctx, client, d)
	if err != nil {
		return none, err
	}
	if s.in.round == nil {
		s.in.round, _ = s.Guard.Begin(ctx, s.call(ctx)) // a call with no token is never refused
	}
	s.noticeEarlierYeses(ctx, d.questions)
	pause, err := s.toSeal(d, toPage)
	if err != nil {
		return none, s.bug(ctx, err)
	}
	if long, ok := s.in.current.LongAnswer(); ok && !s.in.round.Fits(ctx, pause) {
		return s.pause(ctx, s.pauseFor([]asking.Question{s.in.current.AskShorter(long)}))
	}
	token, err := s.in.round.Pause(ctx, pause)
	if err != nil {
		return none, Opaque(s.explain(ctx, err))
	}
	if toPage {
		return none, s.park(ctx, token, d.questions)
	}
	return s.deliver(ctx, client, token, d), nil
}

// checkDraft returns why the call must end instead of pausing.
func (s *server[R, Q]) checkDraft(ctx context.Context, client Client, d draft[R, Q]) error {
	if client.InTask {
		return s.bug(ctx, errors.New("the handler paused in a call that runs as a task, which cannot resume: do not offer this tool as a task"))
	}
	for _, q := range d.questions {
		if q.needs == 0 {
			return s.bug(ctx, fmt.Errorf("input request %.100q is empty or of no known kind", q.Key))
		}
	}
	for _, q := range d.asked {
		if q.Misfit.Notice != "" && q.Misfit.InARow >= maxMisfits {
			s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseCannotAsk,
				fmt.Errorf("roundseal: %d answers in a row did not fit question %.100q, fields %.100q, so the call was ended", maxMisfits, q.Key, q.Misfit.Fields))
			return tell(textMisfits(q), nil)
		}
	}
	if client.Old && len(d.questions) == 0 && d.reply.State == "" {
		// Such a pause sheds load, which running the handler again would undo.
		return &Error{Code: codeInternal, Message: "the server is busy, retry later"}
	}
	return nil
}

func (s *server[R, Q]) toSeal(d draft[R, Q], toPage bool) (pause roundseal.Pause, err error) {
	doc := s.in.current.Journal(d.asked)
	pause = roundseal.Pause{State: d.reply.State, Asked: make(map[string]string, len(d.questions))}
	// A page's yes is for one run, also in the tokens that carry it on.
	pause.SingleUse = toPage || s.Pages != nil && s.in.claimed()
	earlier := map[string]journal.Earlier{}
	for _, q := range d.questions {
		pause.Asked[q.Key] = q.needs.method()
		if q.earlier.Record != nil {
			earlier[q.Key] = q.earlier
		}
		if s.Pages != nil && !toPage && q.needs == Form && hasField(q.Elicitation) {
			doc.Forms = append(doc.Forms, q.Key)
		}
	}
	for _, e := range doc.Entries {
		// One yes in a reusable token would run the action many times.
		pause.SingleUse = pause.SingleUse || e.Kind.Required()
		e.Earlier = earlier[e.Key]
	}
	pause.Journal, err = doc.Encode()
	return pause, err
}

// deliver returns a sealed pause for the client.
func (s *server[R, Q]) deliver(ctx context.Context, client Client, token string, d draft[R, Q]) Reply[R, Q] {
	reply := d.reply
	reply.State, reply.Private = token, true
	if d.asked != nil {
		reply.Questions = make(map[string]Q, len(d.questions))
	}
	var order []string
	for _, q := range d.questions {
		if q.kind == "" {
			s.warnOfEmptyForm(ctx, s.call(ctx), q.needs, q.Elicitation)
		}
		if q.notice != "" {
			q.Message = q.notice + "\n\n" + q.Message
		}
		if d.asked != nil {
			reply.Questions[q.Key] = s.exchange.Question(q.Elicitation)
		}
		order = append(order, q.Key)
	}
	if client.Old {
		s.forClient = &sending{order: order}
		_, s.forClient.expiresAt = s.in.round.Next()
	}
	return reply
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

// explain adds to a failed pause what only the journal knows.
func (s *server[R, Q]) explain(ctx context.Context, err error) error {
	var hint error
	if key, ok := s.in.current.Changed(); ok && errors.Is(err, roundseal.ErrRoundLimit) {
		hint = fmt.Errorf("question %.100q changed since it was shown, so its answer did not count: keep what varies, such as a time, in ask.Memo", key)
	}
	if key, size := s.in.current.Largest(); size > 0 && errors.Is(err, roundseal.ErrTooLarge) {
		hint = fmt.Errorf("the journal's largest entry is %.100q, with %d bytes: keep a reference to large data, or limit the answer's length", key, size)
	}
	if hint != nil {
		_ = s.bug(ctx, hint)
	}
	return errors.Join(err, hint)
}

package asking

import (
	"maps"
	"slices"
	"time"

	"github.com/roundseal/roundseal/internal/format/journal"
)

// divert drops each answer that shows that nobody was asked, so that its question
// is asked again, on a page: an accept with nothing filled in, and a refusal that
// came unseen. It leaves that to a Require whose whole message the journal lacks,
// and so the call ends.
func (r *Run) divert(doc journal.Document) {
	tooSoon := doc.SentAtMs != 0 && r.input.Unseen != nil && r.input.Unseen(time.UnixMilli(doc.SentAtMs))
	if !tooSoon && doc.Forms == nil {
		return
	}
	r.answers = maps.Clone(r.answers)
	for key, raw := range r.answers {
		answer := journal.ParseAnswer(raw)
		unseen := tooSoon && answer.Refused()
		cut := func(e *journal.Entry) bool {
			return e.Key == key && e.Kind.Required() && confirmation(e.Kind, key, e.Message).fingerprint() != e.Shown
		}
		if (unseen || answer.Empty() && slices.Contains(doc.Forms, key)) && !slices.ContainsFunc(doc.Entries, cut) {
			delete(r.answers, key)
			if r.toPage = append(r.toPage, key); unseen {
				r.unseen = append(r.unseen, key)
			}
		}
	}
}

// moveToPage makes the first diverted Require the run's one question. Were the
// handler to run and ask it again, it might find no need to, and act with no yes.
func (r *Run) moveToPage() {
	at := slices.IndexFunc(r.entries, func(e *entry) bool { return e.Unanswered() && e.Kind.Required() && slices.Contains(r.toPage, e.Key) })
	if at < 0 {
		return
	}
	r.moving, r.used = true, map[string]bool{}
	for _, e := range r.entries {
		r.used[e.Key] = true // nothing is passed over, so the journal keeps all that is answered
	}
	open := r.entries[at]
	r.note(confirmation(open.Kind, open.Key, open.Message), Misfit{})
}

// Moving reports whether the run has its questions already, so that neither the gate
// nor the handler may run. They are pending, unless they are these of a hand-written
// pause, whose handler might take a missing answer for a yes.
func (r *Run) Moving() (byHand []journal.Elicitation, moving bool) { return r.resumed.ByHand, r.moving }

// Unseen returns the keys of the questions that the client refused without showing them.
func (r *Run) Unseen() []string { return r.unseen }

// NeedsPage reports whether the question with this key must be asked on a page:
// the client did not show it, or a page has just given an answer that did not count.
func (r *Run) NeedsPage(key string) bool {
	_, answered := r.input.Answers[key]
	return answered && r.input.FromPage || slices.Contains(r.toPage, key)
}

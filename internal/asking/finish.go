package asking

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/roundseal/roundseal/internal/format/journal"
)

// minTooLong is the least size of an answer that is worth shortening.
const minTooLong = 1024

// Pending returns the questions noted so far, or the run's fault: a misuse of a
// key, or [ErrUnrecorded].
func (r *Run) Pending() ([]Question, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pending, r.fault
}

// Abandon drops the questions noted so far, for a call that ends instead.
func (r *Run) Abandon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = nil
}

// Finish ends the run, and returns what Pending does.
func (r *Run) Finish() ([]Question, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	return r.pending, r.fault
}

func (r *Run) reached(e *entry) bool {
	_, used := r.used[e.Key]
	return used
}

// Journal returns the journal for the next round, in which asked are open. Those
// may be fewer than the run noted.
func (r *Run) Journal(asked []Question) journal.Document {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Say the handler asked for an IBAN and a yes, and now asks for a card without
	// coming to that yes. It has turned, and the IBAN that it passed over is dropped.
	turned := len(asked) > 0 && slices.ContainsFunc(r.entries, func(e *entry) bool {
		_, justAnswered := r.input.Answers[e.Key]
		return (e.Unanswered() || e.Refused() && justAnswered) && !r.reached(e)
	})
	open := make(map[string]bool, len(asked))
	for _, q := range asked {
		open[q.Key] = true
	}
	doc := journal.Document{Uses: r.uses, Scope: r.resumed.Scope}
	for _, e := range r.entries {
		kept := e.Entry
		switch {
		case e.Unanswered() && !open[e.Key]: // if it has an answer, that was never checked
			continue
		case turned && !r.reached(e) && !e.Refused():
			continue
		case !e.Unanswered():
			kept.Message, kept.Misfits, kept.Earlier = "", 0, journal.Earlier{}
		}
		doc.Entries = append(doc.Entries, &kept)
	}
	for _, key := range r.answered {
		if !slices.Contains(doc.Discarded, key) && !slices.ContainsFunc(doc.Entries, func(e *journal.Entry) bool { return e.Key == key && e.Decision != "" }) {
			doc.Discarded = append(doc.Discarded, key)
		}
	}
	if len(asked) > 0 {
		doc.Carried = r.answers
	}
	return doc
}

// PastAYes reports whether the call has gone on from a yes: from an earlier round's
// or, if the handler was entered, from this one's.
func (r *Run) PastAYes(entered bool) bool {
	return r.resumed.HadAYes() || entered && r.Journal(nil).HadAYes()
}

// Unread returns the keys of the refusals, also unseen ones, and filled-in forms that the run never came to.
func (r *Run) Unread() (keys []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		answer := journal.Answer{Action: e.Action, Content: e.Value}
		if e.Unanswered() && e.arrived != nil {
			answer = *e.arrived
		}
		filledIn := e.Shown != "" && e.Kind == "" && answer.Action == journal.Accept && !answer.Empty()
		if !r.reached(e) && (e.Refused() || filledIn || slices.Contains(r.unseen, e.Key)) {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

// ReadRefusal reports whether the run was handed a refusal.
func (r *Run) ReadRefusal() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.entries, func(e *entry) bool { return e.Refused() && r.reached(e) })
}

// LongAnswer returns the longest form answer that this run recorded, if that is
// long enough to be why a pause does not fit.
func (r *Run) LongAnswer() (q Question, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := minTooLong
	for _, e := range r.entries {
		if e.filled != nil && len(e.Value) >= size {
			q, ok, size = *e.filled, true, len(e.Value)
		}
	}
	return q, ok
}

// AskShorter drops the answer to q and all that followed it, and returns q to be asked again.
func (r *Run) AskShorter(q Question) Question {
	r.mu.Lock()
	defer r.mu.Unlock()
	var values map[string]json.RawMessage
	_ = json.Unmarshal(r.byKey[q.Key].Value, &values) // a form's content is an object
	longest := ""
	for name, value := range values {
		if len(value) > len(values[longest]) {
			longest = name
		}
	}
	r.note(q, Unfit(fmt.Sprintf("%q is too long, and needs a shorter value.", longest), longest))
	return r.pending[len(r.pending)-1]
}

// Changed returns the first key whose question differed from the one shown.
func (r *Run) Changed() (key string, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.changed) == 0 {
		return "", false
	}
	return r.changed[0], true
}

// Largest returns the key and size of the largest answer or memo.
func (r *Run) Largest() (key string, size int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		if len(e.Value) > size {
			key, size = e.Key, len(e.Value)
		}
	}
	for carriedKey, answer := range r.answers {
		if len(r.pending) > 0 && len(answer) > size {
			key, size = carriedKey, len(answer)
		}
	}
	return key, size
}

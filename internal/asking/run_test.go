package asking

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/roundseal/roundseal/internal/format/journal"
)

const yes = `{"action":"accept","content":{"confirm":true}}`

// A ledger is a Witness.
type ledger []string

func (l *ledger) Decided(_ context.Context, e journal.Entry, _ string) error {
	*l = append(*l, e.Key+"="+e.Action)
	return nil
}

func (*ledger) Inherit(_ context.Context, yes, _ string) (string, error) { return yes, nil }

func start(t *testing.T, input Input) *Run {
	t.Helper()
	if input.Witness == nil {
		input.Witness = new(ledger)
	}
	r, stop, err := Start(t.Context(), input)
	if stop != nil || err != nil {
		t.Fatal(stop, err)
	}
	return r
}

// answer ends r, and returns the next run's input with this answer to each question.
func answer(r *Run, raw string, edit func(*journal.Entry)) Input {
	pending, _ := r.Finish()
	doc, next := r.Journal(pending), Input{Claimed: true, RoundID: "round", Answers: map[string]json.RawMessage{}}
	for _, e := range doc.Entries {
		if edit != nil {
			edit(e)
		}
	}
	for _, q := range pending {
		next.Answers[q.Key] = json.RawMessage(raw)
	}
	next.Journal, _ = doc.Encode()
	return next
}

// asReleased drops the members that the first release does not know.
func asReleased(e *journal.Entry) {
	*e = journal.Entry{Key: e.Key, Shown: e.Shown, Action: e.Action, Value: e.Value}
}

func TestOnlyAPageAnswersAnApproval(t *testing.T) {
	for _, tc := range []struct {
		asked    journal.Kind
		fromPage bool
		want     error
	}{{journal.Approve, true, nil}, {journal.Approve, false, ErrPaused}, {journal.Require, true, ErrPaused}, {journal.Confirm, true, ErrPaused}} {
		first := start(t, Input{})
		_ = Confirm(first.Context(t.Context()), tc.asked, "k", "?")
		next := answer(first, yes, nil)
		next.FromPage = tc.fromPage
		if err := Confirm(start(t, next).Context(t.Context()), journal.Approve, "k", "?"); !errors.Is(err, tc.want) {
			t.Errorf("%+v: %v", tc, err)
		}
	}
}

func TestNoYesDependsOnAMemberThatAnEarlierReleaseDrops(t *testing.T) {
	for raw, want := range map[string]error{
		yes: nil, `{"action":"decline"}`: ErrDeclined, `{"action":"accept","content":{"confirm":false}}`: ErrDeclined, `{"action":"accept"}`: ErrPaused,
	} {
		first := start(t, Input{})
		_ = Confirm(first.Context(t.Context()), journal.Require, "k", "?")
		next, heard := answer(first, raw, asReleased), new(ledger)
		next.Witness = heard
		if err := Confirm(start(t, next).Context(t.Context()), journal.Require, "k", "?"); !errors.Is(err, want) || (len(*heard) == 1) == errors.Is(want, ErrPaused) {
			t.Errorf("%s: %v, with decisions %q", raw, err, *heard)
		}
	}
}

func TestAMemoThatMayRestOnAVoidedAnswerIsNotKept(t *testing.T) {
	first := start(t, Input{})
	_ = Confirm(first.Context(t.Context()), journal.Confirm, "k", "old")
	r := start(t, answer(first, yes, nil))
	_, _ = r.Memo("quote", func() (json.RawMessage, error) {
		_ = Confirm(r.Context(t.Context()), journal.Confirm, "k", "new") // as another goroutine would
		return []byte("1"), nil
	})
	pending, _ := r.Finish()
	if entries := r.Journal(pending).Entries; len(entries) != 1 || entries[0].Key != "k" {
		t.Errorf("%+v", entries)
	}
}

func TestRestartFreesKeysOnlyWithNoQuestionPending(t *testing.T) {
	r := start(t, Input{})
	memo := func() error {
		_, err := r.Memo("m", func() (json.RawMessage, error) { return []byte("1"), nil })
		return err
	}
	_ = memo()
	r.Restart()
	if err := memo(); err != nil {
		t.Fatal(err)
	}
	_ = Confirm(r.Context(t.Context()), journal.Confirm, "k", "?")
	r.Restart()
	_ = memo()
	if _, fault := r.Finish(); fault == nil {
		t.Error("a handler went on past a pending question unnoticed")
	}
}

func TestAJournalOfALaterVersionIsRefused(t *testing.T) {
	for _, text := range []string{`{"v":2}`, `{"v":1,"entries":[null]}`, `[]`} {
		if _, _, err := Start(t.Context(), Input{Journal: []byte(text)}); err == nil {
			t.Errorf("%s was read", text)
		}
	}
}

func (*ledger) Granted(context.Context, Question, string) *Grant { return nil }

package asktest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/ask/asktest"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
)

func ExampleRun() {
	dropTable := func(ctx context.Context) error {
		return ask.Require(ctx, "drop", "Drop the table orders?")
	}

	asked, err := asktest.Run(context.Background(), dropTable, asktest.Decline("drop"))
	fmt.Println(asked[0].Message)
	fmt.Println(errors.Is(err, ask.ErrDeclined))
	// Output:
	// Drop the table orders?
	// true
}

func TestRunReportsAWrongScriptOrHandler(t *testing.T) {
	for phrase, handler := range map[string]func(context.Context) error{
		`without using the answer for "a"`: func(context.Context) error { return nil },
		`no answer is left for "b"`:        func(ctx context.Context) error { return ask.Confirm(ctx, "b", "?") },
		`"a" has no answer yet`:            func(ctx context.Context) error { _ = ask.Confirm(ctx, "a", "?"); return nil },
	} {
		if _, err := asktest.Run(t.Context(), handler, asktest.Confirm("a")); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}

func TestQuestionsOfOneRunShareARound(t *testing.T) {
	asked, err := asktest.Run(t.Context(), func(ctx context.Context) error {
		return errors.Join(ask.Confirm(ctx, "z", "?"), ask.Confirm(ctx, "a", "?"))
	}, asktest.Confirm("a"), asktest.Confirm("z"))
	if err != nil || len(asked) != 2 || asked[0].Key != "z" || asked[1].Round != 1 {
		t.Errorf("%+v, %v", asked, err)
	}
}

func TestAnApprovalTakesItsRoundOnAPage(t *testing.T) {
	handler := func(ctx context.Context) error {
		if err := ask.Confirm(ctx, "tip", "Tip?"); err != nil {
			return err
		}
		if err := asking.Confirm(ctx, journal.Approve, "pay", "Pay?"); err != nil { // approve.Require
			return err
		}
		_, err := ask.Form[struct {
			Note string `json:"note,omitempty"`
		}](ctx, "note", "A note?")
		return err
	}
	tip := asktest.Confirm("tip")
	asked, err := asktest.Run(t.Context(), handler, tip, asktest.Confirm("pay"), asktest.Accept("note", nil))
	if err != nil || len(asked) != 3 || asked[1].Round != 2 || asked[1].Message != "Pay?" || asked[1].Schema == nil || asked[2].Round != 3 {
		t.Errorf("%+v, %v", asked, err)
	}
	for answer, want := range map[asktest.Answer]error{asktest.Decline("pay"): ask.ErrDeclined, asktest.Cancel("pay"): ask.ErrCanceled, asktest.Accept("pay", nil): ask.ErrCanceled} {
		if _, err := asktest.Run(t.Context(), handler, tip, answer); !errors.Is(err, want) {
			t.Errorf("%v: %v", answer, err)
		}
	}
	if _, err := asktest.Run(t.Context(), handler, tip); err == nil || !strings.Contains(err.Error(), `no answer is left for "pay"`) {
		t.Error(err)
	}
	if _, err := asktest.Run(t.Context(), handler, asktest.Decline("tip")); err == nil || err.Error() != ask.ErrDeclined.Error() {
		t.Errorf("the handler's own error became %v", err)
	}
}

func TestTheHandlerSeesACanceledContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	gaveUp := errors.New("gave up")
	_, err := asktest.Run(ctx, func(ctx context.Context) error { return map[error]error{context.Canceled: gaveUp}[ctx.Err()] })
	if !errors.Is(err, gaveUp) {
		t.Error(err)
	}
}

func TestAQuestionIsAnsweredWhoeverItIsFor(t *testing.T) {
	for _, by := range []approve.By{approve.ByAllow, approve.ByCaller, approve.BySecondPerson} {
		question := approve.Question{Key: "k", Message: "Sure?", Previews: []approve.Preview{{Title: "Plan", Text: "1 to add"}}, By: by}
		asked, err := asktest.Run(t.Context(), question.Require, asktest.Confirm("k"))
		if err != nil || len(asked) != 1 || asked[0].By != by || !slices.Equal(asked[0].Previews, question.Previews) {
			t.Errorf("%+v: %v", asked, err)
		}
		if _, err := asktest.Run(t.Context(), question.Require, asktest.Decline("k")); !errors.Is(err, ask.ErrDeclined) {
			t.Errorf("a no gave %v", err)
		}
	}
}

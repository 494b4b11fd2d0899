package serve

import (
	"context"
	"fmt"
	"strings"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/kept"
)

// maxTries is how many answers in a row may fail to count before the call ends.
const maxTries = 3

// problemOf tells a person why they are asked again, and if that is for the last time.
func problemOf(misfit asking.Misfit) string {
	notice := misfit.Notice
	if notice == "" || misfit.InARow < maxTries-1 {
		return notice
	}
	if !strings.HasSuffix(notice, ".") { // as an error of ask.Validate has none
		notice += "."
	}
	if misfit.Why == kept.Changed {
		return notice + textLastChange
	}
	return notice + textLastTry
}

// checkTries notes which answers did not count, and returns why the call must end
// if that was once too often.
func (r *round[R, Q]) checkTries(ctx context.Context, asked []asking.Question) error {
	for _, q := range asked {
		if q.Misfit.Why == "" {
			continue
		}
		if r.again == nil {
			r.again = map[string]kept.Again{}
		}
		r.again[q.Key] = q.Misfit.Why
	}
	for _, q := range asked {
		switch {
		case q.Misfit.Notice == "" || q.Misfit.InARow < maxTries:
		case q.Misfit.Why == kept.Changed:
			r.Guard.Fail(ctx, r.call(ctx), roundseal.CauseRoundLimit, fmt.Errorf("roundseal: question %.100q changed after each of %d yeses in a row, so the call was ended: "+
				"leave out of its message and previews what differs in every run, such as a time or a random order, but do not keep them in ask.Memo", q.Key, maxTries))
			return tell(textKeptChanging, nil)
		default:
			r.Guard.Fail(ctx, r.call(ctx), roundseal.CauseCannotAsk,
				fmt.Errorf("roundseal: %d answers in a row did not fit question %.100q, fields %.100q, so the call was ended", maxTries, q.Key, q.Misfit.Fields))
			return tell(textMisfits(q), nil)
		}
	}
	return nil
}

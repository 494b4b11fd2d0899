package approval

import (
	"context"
	"net/url"
	"time"

	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/storehint"
)

// draftLife is how long a reload or the Back button still shows a draft.
const draftLife = 10 * time.Minute

// KeepDraft stores what was posted to a request's form and did not fit, in the place
// of any earlier draft. A draft decides nothing.
func (l *Lot) KeepDraft(ctx context.Context, r *Request, posted url.Values) error {
	value, err := parked.Encode(&parked.Draft{Posted: posted.Encode()})
	if err != nil {
		return err
	}
	_, err = shelf.Update(storehint.For(ctx, (*storehint.Who)(r.Caller), storehint.Expendable), l.drafts, l.id(r.Link), nil,
		func(shelf.Record) ([]byte, time.Duration, error) { return value, draftLife, nil })
	return err
}

// Draft returns what KeepDraft stored, or nil if that cannot be had.
func (l *Lot) Draft(ctx context.Context, r *Request) url.Values {
	ctx, cancel := context.WithTimeout(ctx, shelf.Timeout)
	defer cancel()
	stored, _ := l.drafts.Get(ctx, l.id(r.Link))
	draft := parked.Decode[parked.Draft](stored.Value)
	if draft == nil {
		return nil
	}
	posted, _ := url.ParseQuery(draft.Posted) // Encode wrote it
	return posted
}

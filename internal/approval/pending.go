package approval

import (
	"context"
	"errors"
	"slices"

	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/shelf"
)

// Pending returns the open requests that Allow decides, oldest first.
func (l *Lot) Pending(ctx context.Context) ([]*Request, error) {
	items, err := l.Shared(ctx)
	if err != nil {
		return nil, err
	}
	return l.OpenAmong(ctx, items)
}

// OpenAmong returns the requests of those items that are open. It fails if the store cannot say.
func (l *Lot) OpenAmong(ctx context.Context, items []parked.Item) ([]*Request, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	requests := Each(items, func(item parked.Item) *Request {
		if ctx.Err() != nil {
			return nil
		}
		var status Status
		r, err := l.Open(ctx, item.Link)
		if err == nil {
			status, err = l.Show(ctx, r)
		}
		if err != nil && !errors.Is(err, ErrUnknownLink) && !errors.Is(err, ErrUnreadable) {
			fail(err)
		}
		if err != nil || status.State != Open {
			return nil
		}
		r.stored = shelf.Record{} // which would hold its bytes a second time
		return r
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return slices.DeleteFunc(requests, func(r *Request) bool { return r == nil }), nil
}

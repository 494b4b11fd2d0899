package approval

import (
	"context"
	"errors"
	"slices"

	"github.com/roundseal/roundseal/internal/format/parked"
)

// Pending returns the open requests that Allow decides, oldest first.
func (l *Lot) Pending(ctx context.Context) ([]*Request, error) {
	items, err := l.Shared(ctx)
	if err != nil {
		return nil, err
	}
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
		return r
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return slices.DeleteFunc(requests, func(r *Request) bool { return r == nil }), nil
}

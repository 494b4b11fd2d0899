package approval

import (
	"context"
	"slices"
	"sync"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// A caller with no scope has a second index, for each approve.Question. A signpost
// in the first says when that is worth a read.

func isSignpost(e parked.Entry) bool { return e.Operation == parked.Signpost }

// Find returns the place of call, in one read unless there is a signpost. An error
// means that the store cannot say whether the call is parked.
func (l *Lot) Find(ctx context.Context, scope string, call roundseal.Call) (*Place, error) {
	arguments := sync.OnceValue(func() string { return arghash.Sum(call.Arguments) })
	x := l.indexOf(l.wingFor(scope), scope, call)
	entries, err := x.read(ctx)
	if err != nil {
		return nil, err
	}
	first := x.placeIn(entries, arguments)
	if !slices.ContainsFunc(entries, isSignpost) {
		return first, nil
	}
	x = l.indexOf(&l.scoped, scope, call)
	if entries, err = x.read(ctx); err != nil {
		return nil, err
	}
	second := x.placeIn(entries, arguments)
	first.Others = first.Others || second.Others
	if second.Others = first.Others; second.Link != "" {
		return second, nil
	}
	return first, nil
}

// setSignpost sees that Find reads the second index for as long as that may list request.
func (l *Lot) setSignpost(ctx context.Context, request *Request) error {
	if request.Scope != "" || request.index.wing == &l.plain {
		return nil
	}
	// As it is Answered, no release counts it among the caller's open requests.
	own := parked.Entry{Operation: parked.Signpost, Link: parked.Signpost, ExpiresAt: request.goneAt(), Answered: true}
	return l.indexOf(&l.plain, "", request.index.call).edit(ctx, func(entries []parked.Entry) ([]parked.Entry, bool, error) {
		if slices.ContainsFunc(entries, func(e parked.Entry) bool { return isSignpost(e) && !e.ExpiresAt.Before(own.ExpiresAt) }) {
			return nil, false, nil
		}
		return append(slices.DeleteFunc(entries, isSignpost), own), true, nil
	})
}

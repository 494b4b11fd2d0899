package approval

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/report"
	"github.com/roundseal/roundseal/internal/shelf"
)

// An index is one caller's list of requests in one scope, as one call or click sees it.
type index struct {
	lot   *Lot
	shelf shelf.Shelf
	id    string
	call  roundseal.Call

	mu   sync.Mutex
	seen *shelf.Record // when it was last read or written; nil if it has not been
}

func (l *Lot) indexOf(scope string, call roundseal.Call) *index {
	of := (*parked.Person)(call.Principal).ID()
	if scope != "" {
		of = record.Digest(of, scope)
	}
	return &index{lot: l, shelf: l.wingFor(scope != "").indexes, id: l.id(of), call: call}
}

// entriesIn returns the entries that have not expired. An index that does not
// open counts as empty, or a revoked key would block its callers.
func entriesIn(stored shelf.Record) ([]parked.Entry, error) {
	list, err := decode[parked.Index](stored)
	switch {
	case list != nil:
		return slices.DeleteFunc(list.Entries, func(e parked.Entry) bool { return !time.Now().Before(e.ExpiresAt) }), nil
	case errors.Is(err, ErrUnreadable):
		return nil, nil
	}
	return nil, err
}

func (x *index) noteIfSealed(ctx context.Context, stored shelf.Record, consequence string) {
	if unreadable(stored) {
		report.Log(ctx, x.lot.guard, slog.LevelWarn, x.call, "roundseal: a caller's list of approval requests is damaged, or under a key that this replica lacks, so "+consequence+
			": unless that key was revoked, give every replica the newest keyring")
	}
}

func (x *index) lastSeen() (_ []parked.Entry, ok bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.seen == nil {
		return nil, false
	}
	entries, err := entriesIn(*x.seen)
	return entries, err == nil
}

// edit replaces the entries by what change makes of them, if that says so.
func (x *index) edit(ctx context.Context, change func([]parked.Entry) (_ []parked.Entry, changed bool, _ error)) error {
	return x.lot.callers.inTurn(ctx, x.id, func(t *turn) error {
		x.mu.Lock()
		defer x.mu.Unlock()
		var replaced shelf.Record
		stored, err := shelf.Update(ctx, x.shelf, x.id, cmp.Or(t.written, x.seen), func(old shelf.Record) (value []byte, ttl time.Duration, _ error) {
			entries, err := entriesIn(old)
			changed := false
			if replaced = (shelf.Record{}); err == nil {
				entries, changed, err = change(entries)
			}
			if !changed || err != nil {
				return nil, 0, err
			}
			for _, entry := range entries {
				ttl = max(ttl, time.Until(entry.ExpiresAt))
			}
			value, err = parked.Encode(&parked.Index{Entries: entries})
			replaced = old
			return value, max(ttl, time.Second), err
		})
		if err == nil {
			t.written, x.seen = &stored, &stored
			x.noteIfSealed(ctx, replaced, "it was replaced, and its requests and their answers are lost")
		}
		return err
	})
}

func linksTo(link string) func(parked.Entry) bool {
	return func(e parked.Entry) bool { return e.Link == link }
}

func operationIn(e parked.Entry) string { return strings.TrimPrefix(e.Operation, parked.WithTerms) }

func sameCallAs(own parked.Entry) func(parked.Entry) bool {
	return func(e parked.Entry) bool { return operationIn(e) == operationIn(own) && e.Arguments == own.Arguments }
}

// A Place is what its caller's index says of a call. It has no Link if the call is not parked.
type Place struct {
	parked.Entry

	// Parked is the request, if that was parked just now.
	Parked *Request

	index    *index
	siblings []string // the links of the caller's requests for this operation with other arguments
}

func operationOf(call roundseal.Call) string {
	return record.Digest(call.Method, call.ProtocolVersion, call.Target)
}

// placeIn finds the call, whose arguments it hashes only if it must.
func (x *index) placeIn(entries []parked.Entry, arguments func() string) *Place {
	place, operation := &Place{index: x}, operationOf(x.call)
	for _, entry := range entries {
		switch {
		case operationIn(entry) != operation:
		case entry.Arguments == arguments():
			if place.Link == "" { // there are two only if an earlier release has parked the call again
				place.Entry = entry
			}
		case !entry.Taken:
			place.siblings = append(place.siblings, entry.Link)
		}
	}
	return place
}

// Find returns the place of call, in one read. An error means that the store
// cannot say whether the call is parked.
func (l *Lot) Find(ctx context.Context, scope string, call roundseal.Call) (*Place, error) {
	x := l.indexOf(scope, call)
	stored, err := x.shelf.Get(ctx, x.id)
	if err != nil {
		return nil, err
	}
	x.seen = &stored
	x.noteIfSealed(ctx, stored, "its requests and their answers are not found")
	entries, err := entriesIn(stored)
	if err != nil {
		return nil, err
	}
	return x.placeIn(entries, sync.OnceValue(func() string { return arghash.Sum(call.Arguments) })), nil
}

// Approved returns the arguments of the caller's other requests for this operation that have
// a yes which no call has come for, latest first. It leaves out what the store cannot say in time.
func (p *Place) Approved(ctx context.Context, limit int) (arguments [][]byte) {
	if p.siblings == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	l := p.index.lot
	items, _ := l.Listed(ctx, p.index.call.Principal) // which spares a read for each that is open
	for _, item := range items {
		if item.AnsweredAt == 0 || !slices.Contains(p.siblings, item.Link) || len(arguments) == limit {
			continue
		}
		stored, _ := l.decisions.Get(ctx, l.id(item.Link))
		if d := parked.Decode[parked.Decision](stored.Value); d == nil || !d.Accepted || !d.TakenAt.IsZero() {
			continue
		}
		if r, err := l.Open(ctx, item.Link); err == nil && !r.Trimmed {
			arguments = append(arguments, r.Arguments)
		}
	}
	return arguments
}

// Forget takes the place out of its index, and reports whether it was there. A failure is logged.
func (p *Place) Forget(ctx context.Context) (listed bool) {
	p.logFailure(ctx, p.edit(ctx, func(entries []parked.Entry) ([]parked.Entry, bool) {
		here := slices.ContainsFunc(entries, linksTo(p.Link))
		listed = listed || here // also if that was a try whose outcome the store did not tell
		return slices.DeleteFunc(entries, linksTo(p.Link)), here
	}))
	return listed
}

// edit changes the place's index, in one step of store work.
func (p *Place) edit(ctx context.Context, change func([]parked.Entry) (_ []parked.Entry, changed bool)) error {
	ctx, cancel := writing(ctx, p.index.call.Principal)
	defer cancel()
	return p.index.edit(ctx, func(entries []parked.Entry) ([]parked.Entry, bool, error) {
		entries, changed := change(entries)
		return entries, changed, nil
	})
}

// editEntry changes the place's entry, if it is still listed and change returns true.
func (p *Place) editEntry(ctx context.Context, change func(*parked.Entry) bool) error {
	return p.edit(ctx, func(entries []parked.Entry) ([]parked.Entry, bool) {
		i := slices.IndexFunc(entries, linksTo(p.Link))
		return entries, i >= 0 && change(&entries[i])
	})
}

func (p *Place) logFailure(ctx context.Context, err error) {
	if err != nil {
		p.index.lot.guard.Fail(context.WithoutCancel(ctx), p.index.call, roundseal.CauseStore, err)
	}
}

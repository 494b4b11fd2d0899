package approval

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/storehint"
)

const (
	maxOpen        = 32
	maxListed      = 8 * maxOpen // with those that are answered and not yet collected
	maxRequestSize = 1 << 20
	maxEncodedSize = 2<<20 - 128<<10 // what a store takes, less the record's wrapped key
)

// The errors of [Lot.Park] whose text is fit for the client.
var (
	ErrTooMany  = fmt.Errorf("the caller already has %d approval requests open, or %d that no call has collected", maxOpen, maxListed)
	ErrTooLarge = errors.New("its arguments and questions are over the 1 MiB that an approval page takes")
)

// CallerID returns a digest that tells callers apart.
func CallerID(caller *roundseal.Principal) string {
	if caller == nil {
		return record.Digest()
	}
	return record.Digest(caller.Issuer, caller.Subject, caller.Client)
}

func operationOf(call roundseal.Call) string {
	return record.Digest(call.Method, call.ProtocolVersion, call.Target)
}

// Admits reports whether caller may park. Under a public address the anonymous
// caller may not, or strangers would get each other's yes and result.
func (l *Lot) Admits(caller *roundseal.Principal) bool {
	return caller == nil && l.terms.Local || caller != nil && caller.Subject != ""
}

// A Place is a call's entry in its caller's index.
type Place struct {
	parked.Entry

	// New is set if the request was parked just now.
	New bool

	// Others is set if the caller has a request for this operation with other arguments.
	Others bool
}

// placeIn returns the place of call, which has no Link if the call is not parked.
func placeIn(entries []parked.Entry, call roundseal.Call) (place Place) {
	operation, arguments := operationOf(call), ""
	for _, entry := range entries {
		if entry.Operation != operation || !time.Now().Before(entry.ExpiresAt) {
			continue
		}
		if arguments == "" {
			arguments = arghash.Sum(call.Arguments)
		}
		if entry.Arguments == arguments {
			place.Entry = entry
		} else {
			place.Others = true
		}
	}
	return place
}

// Find returns the place of call, or nil if it is not parked. It reads the store once.
func (l *Lot) Find(ctx context.Context, call roundseal.Call) (*Place, error) {
	stored, err := l.indexes.Get(ctx, l.id(CallerID(call.Principal)))
	if err != nil || stored.Value == nil {
		return nil, err
	}
	if index := parked.Decode[parked.Index](stored.Value); index != nil {
		if place := placeIn(index.Entries, call); place.Link != "" {
			return &place, nil
		}
	}
	return nil, nil
}

// Park stores the pause that a round of call has just sealed. Its request takes the
// place of the one with the link previous, which that round came from. If the
// call is parked under any other link, Park returns that place instead.
func (l *Lot) Park(ctx context.Context, call roundseal.Call, round *roundseal.Round, token string, questions []parked.Question, previous string) (*Place, error) {
	request := newRequest(call, round, token, questions)
	value, err := encodeRequest(request)
	if err != nil {
		return nil, err
	}
	own := parked.Entry{
		Operation: operationOf(call), Arguments: arghash.Sum(call.Arguments),
		Link: strings.ToLower(rand.Text()), ExpiresAt: request.ExpiresAt,
	}
	if l.terms.Announces {
		own.AnnounceAt = time.Unix(1, 0).UTC() // at once, whatever a replica's clock says
	}

	var place Place
	var stored roundseal.Record
	err = l.editIndex(ctx, call.Principal, func(entries []parked.Entry) (_ []parked.Entry, changed bool, err error) {
		entries = slices.DeleteFunc(entries, func(e parked.Entry) bool { return e.Link == previous })
		if place = placeIn(entries, call); place.Link != "" {
			return nil, false, nil
		}
		if isFull(entries) {
			return nil, false, ErrTooMany
		}
		if stored.Version == nil { // before the index, so that no link leads nowhere
			stored, _, err = l.requests.Swap(storehint.For(ctx, call.Principal, storehint.NewPage), l.id(own.Link), roundseal.Record{}, value, time.Until(own.ExpiresAt)+linger)
		}
		place.Entry, place.New = own, true
		return append(entries, own), true, err
	})
	if stored.Version != nil && (errors.Is(err, ErrTooMany) || err == nil && !place.New) {
		// Another call won the race, so give the room back.
		_, _, _ = l.requests.Swap(ctx, l.id(own.Link), stored, []byte("{}"), time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	return &place, nil
}

func isFull(entries []parked.Entry) bool {
	open := 0
	for _, entry := range entries {
		if !entry.Answered {
			open++
		}
	}
	return open >= maxOpen || len(entries) >= maxListed
}

func encodeRequest(request *parked.Request) ([]byte, error) {
	size := len(request.Arguments) + len(request.Token) + len(request.Target)
	for _, q := range request.Questions {
		size += len(q.Message) + len(q.Notice) + len(q.URL) + len(q.Schema) + len(q.Typed)
	}
	if size > maxRequestSize {
		return nil, ErrTooLarge
	}
	value, err := parked.Encode(request)
	if len(value) > maxEncodedSize {
		return nil, ErrTooLarge
	}
	return value, err
}

// Forget takes a link out of its caller's index, so that the same call starts anew.
func (l *Lot) Forget(ctx context.Context, caller *roundseal.Principal, link string) error {
	return l.editIndex(ctx, caller, func(entries []parked.Entry) ([]parked.Entry, bool, error) {
		before := len(entries)
		entries = slices.DeleteFunc(entries, func(e parked.Entry) bool { return e.Link == link })
		return entries, len(entries) < before, nil
	})
}

// editEntry changes the entry of a link, if it is still listed and edit returns true.
func (l *Lot) editEntry(ctx context.Context, caller *roundseal.Principal, link string, edit func(*parked.Entry) bool) error {
	return l.editIndex(ctx, caller, func(entries []parked.Entry) ([]parked.Entry, bool, error) {
		i := slices.IndexFunc(entries, func(e parked.Entry) bool { return e.Link == link })
		return entries, i >= 0 && edit(&entries[i]), nil
	})
}

// editIndex gives edit the entries that have not expired.
func (l *Lot) editIndex(ctx context.Context, caller *roundseal.Principal, edit func([]parked.Entry) (_ []parked.Entry, changed bool, _ error)) error {
	return update(storehint.For(ctx, caller, storehint.Vital), l.indexes, l.id(CallerID(caller)), func(index *parked.Index) (*parked.Index, time.Duration, error) {
		var entries []parked.Entry
		if index != nil {
			entries = slices.DeleteFunc(index.Entries, func(e parked.Entry) bool { return !time.Now().Before(e.ExpiresAt) })
		}
		entries, changed, err := edit(entries)
		if !changed || err != nil {
			return nil, 0, err
		}
		var ttl time.Duration
		for _, entry := range entries {
			ttl = max(ttl, time.Until(entry.ExpiresAt))
		}
		return &parked.Index{Entries: entries}, ttl, nil
	})
}

package roundseal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/panics"
	"github.com/roundseal/roundseal/replay"
)

// Records are sealed values of one purpose in a guard's store, for adapters. A
// record opens only for its purpose, its id and the guard's audience, and only
// while the key that sealed it does.
type Records struct {
	guard   *Guard
	store   replay.RecordStore
	purpose string
}

// A Record is what an id holds. The zero Record stands for nothing.
type Record struct {
	// Value is also nil for a record that exists but is damaged, from a later
	// release, or under a key that no longer opens.
	Value []byte

	// Version is opaque, and is all that [Records.Swap] needs of an old record. It
	// is nil only if there is no record.
	Version []byte
}

var errNoRecordStore = errors.New("Config.Replay is not a replay.RecordStore, which Policy.KeepResult and approval pages need: " +
	"use replay.Memory, redisstore or pgstore, or give your store Get and Swap")

// Records is for adapters. It returns the records of a purpose, which is a word in
// lower-case ASCII. Those that start with "roundseal" are reserved, which is not
// checked. It fails if the guard's store is not a [replay.RecordStore].
func (g *Guard) Records(purpose string) (*Records, error) {
	if purpose == "" || strings.Trim(purpose, "abcdefghijklmnopqrstuvwxyz-") != "" {
		return nil, fmt.Errorf("roundseal: %.40q cannot be the purpose of records: use a to z and hyphens", purpose)
	}
	store, ok := g.config.Replay.(replay.RecordStore)
	if !ok {
		return nil, fmt.Errorf("roundseal: %w", errNoRecordStore)
	}
	return &Records{guard: g, store: store, purpose: purpose}, nil
}

// locate returns the store's id for id, and the record's aad.
func (r *Records) locate(id string) (storeID, aad string) {
	storeID = record.Digest(r.guard.config.Audience, r.purpose, id)
	return storeID, record.AAD(r.purpose, storeID)
}

// Get returns the record of id, within five seconds. An error means "could not tell".
func (r *Records) Get(ctx context.Context, id string) (Record, error) {
	ctx, cancel := r.guard.storeContext(ctx)
	defer cancel()
	storeID, aad := r.locate(id)
	sealed, err := panics.Call("Get", func() ([]byte, error) { return r.store.Get(ctx, storeID) })
	if err != nil {
		return Record{}, storeFailure(ctx, err)
	}
	if sealed == nil {
		return Record{}, nil
	}
	value, err := record.Open(sealed, aad, func(wrapped string) (key []byte, err error) {
		state, err := r.guard.config.Codec.Unseal(ctx, wrapped, aad, nil)
		if errors.Is(err, ErrRejected) || err == nil && json.Unmarshal(state.Continuation, &key) != nil {
			return nil, record.ErrUnreadable
		}
		return key, err
	})
	if err != nil && !errors.Is(err, record.ErrUnreadable) {
		return Record{}, failure{CauseCodec, fmt.Errorf("roundseal: the codec could not judge a record: %w", err)}
	}
	return Record{Value: value, Version: sealed}, nil
}

// Swap makes id hold value, which is not empty, for ttl if it now holds old. It
// returns the new record and true if that was stored. Of all racers, at most
// one gets true. After an error, the record may or may not be there.
func (r *Records) Swap(ctx context.Context, id string, old Record, value []byte, ttl time.Duration) (Record, bool, error) {
	ctx, cancel := r.guard.storeContext(ctx)
	defer cancel()
	storeID, aad := r.locate(id)
	sealed, err := record.Seal(value, aad, func(key []byte) (string, error) {
		quoted, _ := json.Marshal(key) // bytes cannot fail
		return r.guard.config.Codec.Seal(ctx, State{
			Continuation: quoted, Method: "record", Round: 1, ExpiresAt: time.Now().Add(ttl), ID: newTokenID(),
		}, aad, nil)
	})
	if err != nil {
		return Record{}, false, failure{CauseCodec, err}
	}
	swapped, err := panics.Call("Swap", func() (bool, error) { return r.store.Swap(ctx, storeID, old.Version, sealed, ttl) })
	switch {
	case err != nil:
		return Record{}, false, storeFailure(ctx, err)
	case !swapped:
		return Record{}, false, nil
	}
	return Record{Value: value, Version: sealed}, true, nil
}

//go:build unix

package bench

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/roundseal/roundseal/replay"
)

// A farStore is a memory store whose every operation holds a connection for a round trip.
type farStore struct {
	replay.Memory
	trip  time.Duration
	pool  chan struct{}
	trips atomic.Int64
}

func newFarStore(trip time.Duration, connections int) *farStore {
	return &farStore{trip: trip, pool: make(chan struct{}, connections)}
}

// over runs operation halfway through its trip.
func over[T any](ctx context.Context, s *farStore, operation func() (T, error)) (none T, _ error) {
	s.trips.Add(1)
	select {
	case s.pool <- struct{}{}:
		defer func() { <-s.pool }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	time.Sleep(s.trip / 2)
	defer time.Sleep(s.trip / 2)
	return operation()
}

func (s *farStore) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	return over(ctx, s, func() (bool, error) { return s.Memory.Claim(ctx, id, ttl) })
}

func (s *farStore) Get(ctx context.Context, id string) ([]byte, error) {
	return over(ctx, s, func() ([]byte, error) { return s.Memory.Get(ctx, id) })
}

func (s *farStore) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (bool, error) {
	return over(ctx, s, func() (bool, error) { return s.Memory.Swap(ctx, id, old, value, ttl) })
}

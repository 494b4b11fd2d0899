// Package redisstore keeps claims in Redis 7 or later, or in Valkey: alone,
// behind Sentinel or as a cluster.
//
// A claim that the server loses lets its token resume again. Redis can lose one
// by eviction, in a restart or in a failover; [Store.Check] says which apply.
package redisstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal/internal/deadline"
)

// Options configure [New]. A nil *Options means the defaults.
type Options struct {
	// Prefix starts every key, and must be the same on all replicas. The
	// default is "roundseal:".
	Prefix string
}

// A Store is a replay.Store. Each claim is one key, which the server expires.
type Store struct {
	client redis.UniversalClient
	prefix string
}

// New returns a store that uses client, which stays the caller's to close. It
// does not connect, and panics if client is nil.
func New(client redis.UniversalClient, opts *Options) *Store {
	if client == nil {
		panic("redisstore: New needs a client, such as redis.NewClient's")
	}
	return &Store{client: client, prefix: cmp.Or(cmp.Or(opts, new(Options)).Prefix, "roundseal:")}
}

// Claim implements replay.Store. It returns when ctx ends, whatever the
// client's own timeouts are.
func (s *Store) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	if ttl <= 0 {
		return false, errors.New("redisstore: a claim's ttl must be positive")
	}
	// The client retries after a lost reply. Finding our own value shows that
	// the first try won.
	own := rand.Text()
	holder, err := deadline.Enforce(ctx, func() (string, error) {
		// Relative, because a time in the server's past would be set and gone at once.
		return s.client.Do(ctx, "set", s.prefix+id, own, "nx", "get", "px", ttl.Milliseconds()+1).Text()
	})
	switch {
	case errors.Is(err, redis.Nil):
		return true, nil
	case err == nil:
		return holder == own, nil
	case redis.HasErrorPrefix(err, "syntax error"):
		return false, fmt.Errorf("redisstore: the server refuses SET with NX and GET, so upgrade it to Redis 7 or Valkey: %w", err)
	}
	return false, fmt.Errorf("redisstore: %w", err)
}

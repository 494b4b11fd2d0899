package redisstore

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal/internal/deadline"
)

const (
	// Under go-redis's default read timeout, and a guard's patience.
	replicaWait = 2 * time.Second

	// Watch does not resend after a lost reply, or wait for a slot that is moving.
	watchTries = 4
	watchPause = 50 * time.Millisecond
)

// write runs a script that returns 1 if it wrote key and 0 if it lost, and waits
// for the replicas. The script must be safe to send again, and must then write
// again: WAIT covers only what its own connection wrote, and a resend has a new one.
//
// Scripts go by EVAL, because EVALSHA can take a second round trip, and needs
// SHA-1, which FIPS 140-only mode refuses.
func (s *Store) write(ctx context.Context, script, key string, args ...any) (bool, error) {
	won, err := deadline.Enforce(ctx, func() (bool, error) {
		if s.replicas == 0 {
			return s.client.Eval(ctx, script, []string{key}, args...).Bool()
		}
		var wrote, copies *redis.Cmd
		err := s.onPrimary(ctx, key, func(pipe redis.Pipeliner) error {
			wrote = pipe.Eval(ctx, script, []string{key}, args...)
			copies = pipe.Do(ctx, "wait", s.replicas, replicaWait.Milliseconds())
			return nil
		})
		if err != nil {
			return false, err
		}
		if won, err := wrote.Bool(); !won {
			return false, err
		}
		if count, _ := copies.Int(); count < s.replicas {
			return false, fmt.Errorf("%d of %d replicas confirmed a write within %v: bring the others back, or lower Options.Replicas", count, s.replicas, replicaWait)
		}
		return true, nil
	})
	return won, explain(err)
}

// onPrimary sends the commands that queue adds over one connection to key's primary.
func (s *Store) onPrimary(ctx context.Context, key string, queue func(redis.Pipeliner) error) error {
	if single, ok := s.client.(*redis.Client); ok {
		_, err := single.Pipelined(ctx, queue)
		return err
	}
	// A sharded client's pipeline would send WAIT, which has no key, to any node.
	for try := 1; ; try++ {
		err := s.client.Watch(ctx, func(conn *redis.Tx) error {
			_, err := conn.Pipelined(ctx, queue)
			return err
		}, key)
		if err == nil || try == watchTries || ctx.Err() != nil {
			return err
		}
		time.Sleep(watchPause)
	}
}

// milliseconds rounds up. Lifetimes are relative, because a time in the server's
// past would be set and gone at once.
func milliseconds(ttl time.Duration) int64 { return ttl.Milliseconds() + 1 }

// explain adds the package's name, and the mend if the error has a known one.
func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case redis.HasErrorPrefix(err, "syntax error"):
		return fmt.Errorf("redisstore: the server refuses SET with NX and GET, so upgrade it to Redis 7 or Valkey: %w", err)
	case redis.HasErrorPrefix(err, "unknown command"):
		return fmt.Errorf("redisstore: use a server that has GETEX and EVAL for records, and EVAL and WAIT for Options.Replicas: %w", err)
	case redis.HasErrorPrefix(err, "NOPERM"):
		return fmt.Errorf("redisstore: allow this user SET, GET, GETEX and EVAL on the keys under Options.Prefix, and for Options.Replicas also WAIT, WATCH and UNWATCH: %w", err)
	}
	return fmt.Errorf("redisstore: %w", err)
}

package redisstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal/internal/storehint"
)

// tryCommands returns an error if the server refuses a command that the store needs.
// A program that only claims needs no script, so those of records are tried only for
// a guard, which logs the error and goes on.
func (s *Store) tryCommands(ctx context.Context) error {
	if s.replicas > 0 {
		key := s.prefix + "check"
		if refusal := refusalIn(s.onPrimary(ctx, key, func(pipe redis.Pipeliner) error {
			pipe.Eval(ctx, "#!lua\nreturn 0", []string{key})
			pipe.Do(ctx, "wait", 0, 1)
			return nil
		})); refusal != nil {
			return fmt.Errorf("redisstore: %w, so every claim fails: Options.Replicas needs EVAL and WAIT, and in a cluster WATCH and UNWATCH; "+
				"allow them, use a service that has them, or set Options.Replicas to 0 and accept that a failover can lose claims: %w", storehint.ErrRefused, refusal)
		}
	}
	if !storehint.AsksAboutRecords(ctx) {
		return nil
	}
	id := rand.Text() // of no record, so the swap loses and writes nothing
	_, err := s.Get(ctx, id)
	if err == nil {
		_, err = s.client.Eval(ctx, swapScript, []string{s.recordKey(id)}, id, milliseconds(time.Second), id, id).Result()
	}
	if refusal := refusalIn(err); refusal != nil {
		return fmt.Errorf("redisstore: %w, so Policy.KeepResult and approval pages cannot work, although single use does: they need GET, GETEX and EVAL; "+
			"if you use either, allow those, or use a service that has them or pgstore: %w", storehint.ErrRefused, refusal)
	}
	return nil
}

// refusalIn returns the reply with which a server refuses a command for good, or nil.
// A state that passes, such as READONLY, OOM or LOADING, has a code of its own.
func refusalIn(err error) error {
	reply, ok := errors.AsType[redis.Error](err)
	if !ok {
		return nil
	}
	if code, _, _ := strings.Cut(reply.Error(), " "); code != "ERR" && code != "NOPERM" {
		return nil
	}
	return reply
}

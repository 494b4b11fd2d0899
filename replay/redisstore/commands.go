package redisstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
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
		err := s.onPrimary(ctx, key, func(pipe redis.Pipeliner) error {
			pipe.Eval(ctx, "#!lua\nreturn 0", []string{key})
			pipe.Do(ctx, "wait", 0, 1)
			return nil
		})
		if err := explainTry(err, "every claim fails: Options.Replicas needs EVAL and WAIT, and in a cluster WATCH and UNWATCH; "+
			"allow them, use a service that has them, or set Options.Replicas to 0 and accept that a failover can lose claims"); err != nil {
			return err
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
	return explainTry(err, "Policy.KeepResult and approval pages cannot work, although single use does: they need GET, GETEX and EVAL; "+
		"if you use either, allow those, or use a service that has them or pgstore")
}

// refusal matches the replies with which a server refuses a command for good. A state that
// passes, such as READONLY, LOADING or too many clients, is none.
var refusal = regexp.MustCompile(`^NOPERM|^ERR (?i).*(unknown|not allowed|not supported|unsupported|disabled|permission|can't run)`)

// explainTry returns nil for any other reply, which shows that the server has the command.
func explainTry(err error, ifRefused string) error {
	reply, replied := errors.AsType[redis.Error](err)
	switch {
	case !replied:
		return err
	case refusal.MatchString(reply.Error()):
		return fmt.Errorf("redisstore: %w, so %s: %w", storehint.ErrRefused, ifRefused, reply)
	}
	return nil
}

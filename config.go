package roundseal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"time"

	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

// Config configures a [Guard]. The zero Config is complete for one process: it
// means an ephemeral key and single use in memory.
//
// With Keys or Codec, tokens can reach other processes. Then Audience is
// required, and so is Replay or Policy.Reusable, so that adding a replica never
// weakens the promise silently.
//
// A panic in Keys, Codec, Replay, Adjust or Audit is logged and counts as its
// failure. One in Observe is only logged.
type Config struct {
	// Keys are the keys that all replicas share.
	Keys keys.Provider

	// Codec replaces the [AEADCodec]. Set it instead of Keys.
	Codec Codec

	// Replay is the store that all replicas share. Policy.KeepResult and approval
	// pages need a [replay.RecordStore], as all the stores of this module are. If
	// it has a Check method like redisstore's, the guard calls that in the
	// background and logs how the store could lose claims.
	Replay replay.Store

	// Audience names the service, and tells apart services that share keys.
	Audience string

	// Policy holds for every call, unless Adjust changes it.
	Policy Policy

	// Adjust returns the policy for one call, given Policy with its defaults
	// filled in. It runs when a call pauses or resumes, or when a grant covers it,
	// and sees no Token.
	Adjust func(Call, Policy) Policy

	// Logger gets each rejection and failure or, past 100 of one kind in a minute,
	// their count. The default is [slog.Default].
	Logger *slog.Logger

	// Observe gets an event for each [Outcome]; a handler's misuse of package ask
	// is only logged. It runs on the request's goroutine and must not block. See
	// package otelseal.
	Observe func(context.Context, Event)

	// Audit gets each decision on a Confirm or Require, of package ask or approve.
	// A yes is reported once, in the round that uses it first, and counts only if
	// Audit returns nil. So one that no call uses is not reported. A no is reported
	// when it is given, and stands either way; after an error, a page's comes again.
	// Errors go to the log alone. The context ends after ten seconds, and not when
	// the client hangs up.
	Audit func(context.Context, Decision) error
}

// A Policy sets the limits of a paused call.
type Policy struct {
	TTL       time.Duration // for each pause; zero means 10 minutes
	MaxRounds int           // pauses in one call; zero means 10
	Reusable  bool          // a token may resume more than once, if this was also set when it was sealed

	// KeepResult is how long the reply of a resumed round is kept, so that a retry
	// gets it instead of a rejection. For as long after a yes or a no, the same
	// question says so, and ask.IdempotencyKey can be inherited. Zero means not at all.
	KeepResult time.Duration
}

func (p Policy) withDefaults() Policy {
	p.TTL = cmp.Or(p.TTL, 10*time.Minute)
	p.MaxRounds = cmp.Or(p.MaxRounds, 10)
	return p
}

func (p Policy) check() error {
	if p.TTL != 0 && p.TTL < time.Millisecond {
		return fmt.Errorf("Policy.TTL is %v: give a positive duration with its unit, such as 5*time.Minute, or zero for the default", p.TTL)
	}
	if p.KeepResult != 0 && p.KeepResult < time.Millisecond {
		return fmt.Errorf("Policy.KeepResult is %v: give a positive duration with its unit, such as time.Hour, or zero to keep nothing", p.KeepResult)
	}
	if p.MaxRounds < 0 {
		return fmt.Errorf("Policy.MaxRounds is %d: give a positive number, or zero for the default", p.MaxRounds)
	}
	return nil
}

func (c Config) sharesKeys() bool { return c.Keys != nil || c.Codec != nil }

// check reports every mistake at once.
func (c Config) check() error {
	mistakes := []error{c.Policy.check()}
	note := func(wrong bool, mend string) {
		if wrong {
			mistakes = append(mistakes, errors.New(mend))
		}
	}
	note(holdsNil(c.Keys), "Config.Keys holds a nil value: check the error from where it was made")
	note(holdsNil(c.Codec), "Config.Codec holds a nil value: check the error from where it was made")
	note(holdsNil(c.Replay), "Config.Replay holds a nil value: check the error from where it was made")
	note(c.Keys != nil && c.Codec != nil,
		"Config.Keys and Config.Codec are both set: keep Keys, or give the keys to your codec")
	note(c.sharesKeys() && strings.TrimSpace(c.Audience) == "",
		"Config.Audience is blank: set it to this service's name, the same on every replica")
	note(c.sharesKeys() && c.Replay == nil && !c.Policy.Reusable,
		"Config.Replay is not set, so each replica would accept the same token: set it to a shared store (redisstore, pgstore), or set Policy.Reusable if running twice does no harm")
	note(!c.sharesKeys() && c.Replay != nil,
		"Config.Replay is set without keys, so no other replica could open a token: set Config.Keys too (keys.Ephemeral() for one process), or leave both out")
	_, keepsRecords := c.Replay.(replay.RecordStore)
	note(c.Policy.KeepResult != 0 && c.sharesKeys() && !keepsRecords, errNoRecordStore.Error())
	return errors.Join(mistakes...)
}

func (c Config) warn(logger *slog.Logger) {
	if _, inMemory := c.Replay.(*replay.Memory); inMemory && c.sharesKeys() {
		logger.Warn("roundseal: Config.Keys or Codec is set with a memory store: if the keys outlive this process or reach a second replica, a used token works again; use redisstore or pgstore")
	}
	if c.Replay != nil && c.Policy.Reusable && c.Adjust == nil {
		logger.Warn("roundseal: Config.Replay is never used for new tokens but those of a Require, because Policy.Reusable is set: unset it to make all tokens single-use")
	}
}

// holdsNil reports whether a non-nil interface holds a nil pointer or function.
func holdsNil(v any) bool {
	value := reflect.ValueOf(v)
	return (value.Kind() == reflect.Pointer || value.Kind() == reflect.Func) && value.IsNil()
}

package storetest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal/replay"
	"github.com/roundseal/roundseal/replay/storetest"
)

func ExampleCheck() {
	fmt.Println(storetest.Check(context.Background(), replay.NewMemory(0)))
	// Output: <nil>
}

type storeFunc func(context.Context, string, time.Duration) (bool, error)

func (f storeFunc) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	return f(ctx, id, ttl)
}

func TestCheckCatchesBrokenStores(t *testing.T) {
	var sound *replay.Memory
	var seen sync.Map
	var claims atomic.Int64
	for name, c := range map[string]struct {
		rule  string
		store storeFunc
	}{
		"always yes": {"claimed once", func(context.Context, string, time.Duration) (bool, error) { return true, nil }},
		"always no":  {"claimed once", func(context.Context, string, time.Duration) (bool, error) { return false, nil }},
		"a duplicate is an error": {"claimed once", func(ctx context.Context, id string, ttl time.Duration) (bool, error) {
			if won, err := sound.Claim(ctx, id, ttl); won || err != nil {
				return won, err
			}
			return false, errors.New("duplicate key")
		}},
		"ignores case": {"different ids", func(ctx context.Context, id string, ttl time.Duration) (bool, error) {
			return sound.Claim(ctx, strings.ToLower(id), ttl)
		}},
		"reads, then writes": {"simultaneous", func(_ context.Context, id string, _ time.Duration) (bool, error) {
			_, taken := seen.Load(id)
			time.Sleep(time.Microsecond)
			seen.Store(id, time.Time{})
			return !taken, nil
		}},
		"rounds down to seconds": {"lasts its ttl", func(ctx context.Context, id string, ttl time.Duration) (bool, error) {
			return sound.Claim(ctx, id, max(ttl.Truncate(time.Second), time.Second))
		}},
		"always sets the expiry": {"does not shorten", func(_ context.Context, id string, ttl time.Duration) (bool, error) {
			expiry, taken := seen.Swap(id, time.Now().Add(ttl))
			return !taken || time.Now().After(expiry.(time.Time)), nil
		}},
		"evicts": {"push a claim out", func(ctx context.Context, id string, ttl time.Duration) (bool, error) {
			return sound.Claim(ctx, fmt.Sprint(claims.Add(1)/1500, id), ttl)
		}},
		"fails open": {"ended context", func(ctx context.Context, id string, ttl time.Duration) (bool, error) {
			won, err := sound.Claim(ctx, id, ttl)
			return won || err != nil, nil
		}},
		"hides errors": {"ended context", func(ctx context.Context, id string, ttl time.Duration) (bool, error) {
			won, _ := sound.Claim(ctx, id, ttl)
			return won, nil
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			sound = replay.NewMemory(0)
			if err := storetest.Check(t.Context(), c.store); err == nil || !strings.Contains(err.Error(), c.rule) {
				t.Errorf("%s: got %v, want the rule %q", name, err, c.rule)
			}
		})
	}
}

func TestCheckCatchesReplicasThatShareNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if storetest.Check(t.Context(), replay.NewMemory(0), replay.NewMemory(0)) == nil {
			t.Error("two memory stores passed for one")
		}
	})
}

package roundseal_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

const modelTTL, modelRounds = 10 * time.Minute, 3

// A facet is one thing that a token is bound to.
type facet int

const (
	whoCalls facet = iota
	whichMethod
	whichVersion
	whichTarget
	whichArguments
	whichService
	facets
)

// A situation picks one of three values for each facet.
type situation [facets]int

// An issued token is what the model knows of one.
type issued struct {
	situation
	token, state, key string
	round             int
	expires           time.Time
	spent             bool
}

// A model is a fleet, and a plain account of what the promise allows in it.
type model struct {
	*testing.T
	random *rand.Rand
	ring   []keys.Key // the last seals
	guards [3][2]*roundseal.Guard
	tokens []*issued
	outage bool
	seen   map[error]int
}

var errOutage = errors.New("outage")

func newModel(t *testing.T, seed uint64, seen map[error]int) *model {
	m := &model{T: t, random: rand.New(rand.NewPCG(seed, 0)), seen: seen}
	m.rotate()
	ring := provider{
		current: func() (keys.Key, error) { return m.ring[len(m.ring)-1], nil },
		resolve: func(id string) (keys.Key, bool) { return must(keys.Static(m.ring[0], m.ring[1:]...)).Resolve(id) },
	}
	memory := replay.NewMemory(0)
	store := storeFunc(func(ctx context.Context, id string, ttl time.Duration) (bool, error) {
		if m.outage {
			return false, errOutage
		}
		return memory.Claim(ctx, id, ttl)
	})
	for service := range m.guards {
		for replica := range m.guards[service] {
			m.guards[service][replica] = must(roundseal.NewGuard(roundseal.Config{
				Keys: keys.Derived(ring), Replay: store, Audience: fmt.Sprint("service ", service),
				Policy: roundseal.Policy{TTL: modelTTL, MaxRounds: modelRounds}, Logger: slog.New(slog.DiscardHandler),
			}))
		}
	}
	return m
}

// rotate adds a key, and keeps the last three.
func (m *model) rotate() {
	m.ring = append(m.ring, must(keys.New(fmt.Sprint(m.random.Uint64()), fmt.Appendf(nil, "%032d", m.random.Uint64()))))
	m.ring = m.ring[max(0, len(m.ring)-3):]
}

func (m *model) begin(s situation, token string) (*roundseal.Round, error) {
	spelling := []string{`{"a":%d,"b":"x"}`, `{ "b":"\u0078", "a":%d.0 }`}[m.random.IntN(2)]
	return m.guards[s[whichService]][m.random.IntN(2)].Begin(m.Context(), roundseal.Call{
		Principal:       []*roundseal.Principal{nil, alice, {Issuer: alice.Issuer, Subject: "bob"}}[s[whoCalls]],
		Method:          []string{"tools/call", "prompts/get", "resources/read"}[s[whichMethod]],
		ProtocolVersion: []string{"2026-07-28", "2025-11-25", ""}[s[whichVersion]],
		Target:          []string{"a", "a\x00", ""}[s[whichTarget]],
		Arguments:       fmt.Appendf(nil, spelling, s[whichArguments]),
		Token:           token,
	})
}

func (m *model) pause(round *roundseal.Round, s situation, number int) {
	state := fmt.Sprint(m.random.Uint64())
	token, err := round.Pause(m.Context(), roundseal.Pause{State: state})
	if (err != nil) != (number > modelRounds) {
		m.Fatalf("pause %d: %v", number, err)
	}
	if err != nil {
		m.seen[roundseal.ErrRoundLimit]++
		return
	}
	m.tokens = append(m.tokens, &issued{
		situation: s, token: token, state: state, key: m.ring[len(m.ring)-1].ID(), round: number, expires: time.Now().Add(modelTTL),
	})
}

// verdict returns the error that the promise calls for.
func (m *model) verdict(t *issued, s situation) error {
	switch {
	case !slices.ContainsFunc(m.ring, func(k keys.Key) bool { return k.ID() == t.key }):
		return roundseal.ReasonUnknownKey
	case !slices.Equal(s[:whichArguments], t.situation[:whichArguments]):
		return roundseal.ReasonUnauthentic
	case !time.Now().Before(t.expires):
		return roundseal.ReasonExpired
	case s[whichService] != t.situation[whichService]:
		return roundseal.ReasonAudience
	case s != t.situation:
		return roundseal.ReasonArguments
	case m.outage:
		return errOutage
	case t.spent:
		return roundseal.ReasonReplayed
	}
	return nil
}

func (m *model) resume() {
	t := m.tokens[len(m.tokens)-1-m.random.IntN(min(len(m.tokens), 12))]
	s := t.situation
	if m.random.IntN(2) == 0 {
		s[m.random.IntN(len(s))] = m.random.IntN(3)
	}
	want := m.verdict(t, s)
	m.seen[want]++
	round, err := m.begin(s, t.token)
	if !errors.Is(err, want) {
		m.Fatalf("got %v, want %v", err, want)
	}
	if err == nil {
		t.spent = true
		if pause, resumed := round.Resumed(); !resumed || pause.State != t.state {
			m.Fatalf("resumed %+v, want %s", pause, t.state)
		}
		m.pause(round, s, t.round+1)
	}
}

func (m *model) step() {
	m.outage = m.random.IntN(20) == 0
	switch choice := m.random.IntN(20); {
	case choice < 3 || len(m.tokens) == 0:
		var s situation
		for i := range s {
			s[i] = m.random.IntN(3)
		}
		m.pause(must(m.begin(s, "")), s, 1)
	case choice < 6:
		time.Sleep(time.Duration(m.random.IntN(4)) * time.Minute) // so that it often lands on an expiry
	case choice < 7:
		m.rotate()
	default:
		m.resume()
	}
}

func TestAFleetAgreesWithTheModel(t *testing.T) {
	seen := map[error]int{}
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newModel(t, seed, seen)
				for range 1000 {
					m.step()
				}
			})
		})
	}
	if len(seen) != 9 {
		t.Errorf("not every outcome was reached: %v", seen)
	}
}

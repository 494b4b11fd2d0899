package replay

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

const (
	defaultCapacity = 1 << 20
	// More than one, so that expired claims leave faster than new ones come.
	releasesPerClaim = 4
)

// A digest stands for an id of any length. A collision would refuse a fresh
// token, never admit a used one.
type digest [16]byte

// Memory is a [Store] for one process. A claim takes constant time and gives
// back the room of a few expired ones, so there is no goroutine to stop.
// The zero Memory has the default capacity.
type Memory struct {
	mu       sync.Mutex
	capacity int
	start    time.Time                // times below count from here, on the monotonic clock
	expiries map[digest]time.Duration // of each claim
	schedule schedule
}

// NewMemory returns a store for capacity live claims; zero means 2^20. When
// it is full, Claim fails: it never forgets a live claim. NewMemory panics if
// capacity is negative.
func NewMemory(capacity int) *Memory {
	if capacity < 0 {
		panic("replay: negative capacity: pass 0 for the default")
	}
	return &Memory{capacity: capacity}
}

// Claim implements [Store].
func (m *Memory) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	if ttl <= 0 {
		return false, errors.New("replay: a claim's ttl must be positive")
	}
	if err := ctx.Err(); err != nil {
		return false, err
	}
	sum := sha256.Sum256([]byte(id))
	claim := digest(sum[:len(digest{})])

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.expiries == nil {
		m.start, m.expiries = time.Now(), map[digest]time.Duration{}
	}
	capacity := m.capacity
	if capacity == 0 {
		capacity = defaultCapacity
	}
	now := time.Since(m.start)
	for released := 0; released < releasesPerClaim || len(m.expiries) >= capacity; released++ {
		if !m.releaseOne(now) {
			break
		}
	}

	expiry, known := m.expiries[claim]
	if known && now < expiry {
		return false, nil
	}
	if !known && len(m.expiries) >= capacity {
		return false, fmt.Errorf("replay: the memory store is full with %d live claims: shorten Policy.TTL, or set Config.Replay to a larger NewMemory or a shared store", capacity)
	}
	ttl = min(ttl, math.MaxInt64/2) // 146 years, so that sums cannot overflow
	m.expiries[claim] = now + ttl
	m.schedule.add(claim, now, ttl)
	return true, nil
}

// releaseOne drops the first scheduled claim, unless that is still live.
func (m *Memory) releaseOne(now time.Duration) bool {
	claim, due, ok := m.schedule.first()
	if !ok {
		return false
	}
	switch expiry := m.expiries[claim]; {
	case expiry <= now:
		delete(m.expiries, claim)
	case expiry <= due:
		return false
	default: // claimed again after it expired, and scheduled anew
	}
	m.schedule.dropFirst()
	return true
}

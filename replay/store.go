// Package replay makes tokens single-use: a guard claims a token's id in a
// [Store] before it lets the call resume.
//
// [Memory] serves one process. Replicas must share a store: see the packages
// redisstore and pgstore, and storetest for checking your own.
package replay

import (
	"context"
	"time"
)

// A Store remembers which ids have been used. It is safe for concurrent use.
type Store interface {
	// Claim is true for at most one of all calls with this id within ttl, which
	// is positive. False means that the id is taken. A store that cannot tell,
	// as in an outage, returns an error, and does so by the time ctx ends.
	//
	// A guard's ids are at most 64 characters of ASCII, and their case matters.
	Claim(ctx context.Context, id string, ttl time.Duration) (bool, error)
}

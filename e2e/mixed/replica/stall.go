package main

import (
	"context"
	"net/http"
	"time"
)

// atClaim is the context's key for a func(when string).
type atClaim struct{}

// stalling holds a request with ?before=USER or ?after=USER at that side of its token's claim.
func (b bank) stalling(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), atClaim{}, func(when string) {
			if user := r.URL.Query().Get(when); user != "" {
				_ = b.hold(r.Context(), user)
			}
		})))
	})
}

func (s watchedStore) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	if stall, ok := ctx.Value(atClaim{}).(func(string)); ok {
		stall("before")
		defer stall("after")
	}
	return s.Store.Claim(ctx, id, ttl)
}

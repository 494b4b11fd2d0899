package main

import (
	"context"
	"net/http"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal/replay/redisstore"
)

// onRead is the context's key for a func(id string).
type onRead struct{}

// watching adds "waiting" to events:USER once a request with ?watch=USER is
// polling, which shows as a third read of one record.
func watching(books *redis.Client, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if user := r.URL.Query().Get("watch"); user != "" {
			var mu sync.Mutex
			reads, report := map[string]int{}, sync.OnceFunc(func() { books.RPush(r.Context(), "events:"+user, "waiting") })
			ctx = context.WithValue(ctx, onRead{}, func(id string) {
				mu.Lock()
				defer mu.Unlock()
				if reads[id]++; reads[id] == 3 {
					report()
				}
			})
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

type watchedStore struct{ *redisstore.Store }

func (s watchedStore) Get(ctx context.Context, id string) ([]byte, error) {
	if count, ok := ctx.Value(onRead{}).(func(string)); ok {
		defer count(id)
	}
	return s.Store.Get(ctx, id)
}

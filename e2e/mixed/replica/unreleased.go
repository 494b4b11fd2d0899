package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
)

// This file is left out of the build against the last release.

func init() {
	previewed = func(ctx context.Context, key, preview string) error {
		return approve.Question{Key: key, Message: "Pay the " + key + "?", Previews: []approve.Preview{{Text: preview}}}.Require(ctx)
	}
	grantable = func(ctx context.Context, key string) error {
		return approve.Question{Key: key, Message: "Pay the " + key + "?", By: approve.ByCaller, GrantFor: time.Hour}.Require(ctx)
	}
	verdictOf = func(d roundseal.Decision) string {
		if d.GrantID != "" {
			return "granted"
		}
		return string(d.Verdict)
	}
	pending = func(pages *approve.Pages) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for _, request := range must(pages.Pending(r.Context())) {
				_, _ = fmt.Fprintln(w, request.URL)
			}
		})
	}
}

package main

import (
	"context"

	"github.com/roundseal/roundseal/approve"
)

// This file is left out of the build against the last release.

func init() {
	previewed = func(ctx context.Context, key, preview string) error {
		return approve.Question{Key: key, Message: "Pay the " + key + "?", Previews: []approve.Preview{{Text: preview}}}.Require(ctx)
	}
}

package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/storehint"
)

// maxUses is how many identical calls can be under way and each keep its key.
const maxUses = 32

// Inherit returns the id that a call's idempotency key is made from: that of the
// last identical call with these forms, or the call's own yes if that one finished.
// Before it returns, it stores what the next call would inherit. Round is the id
// of the round that asks.
func (b *Book) Inherit(ctx context.Context, call Call, forms, yes, round string) (id string, err error) {
	ctx, cancel := context.WithTimeout(storehint.For(ctx, (*storehint.Who)(call.Caller), storehint.NewPage), shelf.Timeout)
	defer cancel()
	recordID := record.Digest(call.Caller.ID(), call.Scope, call.Method, call.Target, call.Arguments, forms)
	_, err = shelf.Update(ctx, b.actions, recordID, nil, func(old shelf.Record) ([]byte, time.Duration, error) {
		action, readable := kept.DecodeAction(old.Value)
		if old.Version != nil && !readable {
			return nil, 0, errors.New("the last call's key is damaged, from a later release, or under a key that this replica lacks")
		}
		if own := slices.IndexFunc(action.Uses, func(use kept.Use) bool { return use.Yes == yes }); own >= 0 {
			// It is written again even if unchanged, since the last write may have reached only the primary.
			id, action.Uses[own].Round = action.Uses[own].ID, round
			return action.Encode(), call.KeepFor, nil
		}
		if id = yes; readable {
			last := action.Uses[len(action.Uses)-1]
			outcome, err := b.Follow(ctx, last.Round, Hearsay{})
			if err != nil {
				return nil, 0, err
			}
			if outcome.State != Finished {
				id = last.ID
			}
		}
		action.Uses = append(action.Uses[max(0, len(action.Uses)-maxUses+1):], kept.Use{Yes: yes, ID: id, Round: round})
		return action.Encode(), call.KeepFor, nil
	})
	return id, err
}

package ask

import (
	"context"

	"github.com/roundseal/roundseal/internal/asking"
)

// IdempotencyKey returns a key for the action that this call's yes allows, for a
// unique column or a provider's Idempotency-Key header. It fails if the run has
// passed no yes, the gate's included.
//
// The key is 32 hexadecimal digits. It is made from the call's first yes to a
// Require, or else to a Confirm, and from the forms answered so far. So call it
// after the last question, and add to it whatever else picks the action, such as
// which of two payments this is.
//
// With Policy.KeepResult, a call that is started anew inherits the key of the last
// identical call that took one, unless that call has finished by now. So a second yes
// after a crash or a timeout acts once, and a repeat of a finished call acts again.
// A provider may answer an inherited key by repeating the earlier call's failure.
//
// If the store cannot say what the last call did, IdempotencyKey fails. Without
// KeepResult, each call has a key of its own. So has a call whose only yes is a grant.
func IdempotencyKey(ctx context.Context) (string, error) {
	current, err := asking.From(ctx)
	if err != nil {
		return "", err
	}
	return current.IdempotencyKey(ctx)
}

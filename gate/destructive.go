package gate

import (
	"context"

	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/describe"
)

// Destructive is the [Rule] that asks before each destructive tool, and lets any
// other run. It calls [ask.Require] with [Call.Describe], under the key
// "gate.Destructive". For exceptions and thresholds, write a rule that ends in it.
//
// It refuses arguments that are too large both for a client and for a page.
func Destructive(ctx context.Context, call Call) error {
	if !call.Destructive || call.ReadOnly {
		return nil
	}
	if describe.TooLarge(call.Arguments, asking.MaxShownMessage) {
		return asking.ErrTooLarge
	}
	return ask.Require(ctx, "gate.Destructive", call.Describe())
}

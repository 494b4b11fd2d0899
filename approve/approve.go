// Package approve asks the user on a web page, where the client cannot be asked
// or must not be trusted to.
//
// Make [Pages] and give them to Options.Pages of package gosdk or mcpgo. Handlers
// stay as they are: a question that the client cannot show goes to a page, and
// the call goes on once a person has answered there.
//
// # On the user's own machine
//
// For a stdio server, use [Local]. It needs no address and no sign-in. It opens
// the user's browser, and the call waits for the click. Defer [Pages.Close].
//
// # On a server
//
// Use [New], with the address at which you mount the pages and a way to sign
// people in, such as package approve/oidc. The client gets a link to show to the
// user, and makes the same call again afterwards. The link is not a credential:
// the page opens only for the caller, signed in with the same issuer and subject.
// Any replica can serve any step, since requests live in the guard's store.
//
// # When the client's word is not enough
//
// A client can answer a question without showing it to anyone. [Require] is a
// confirmation that only a page can answer. With [Options.Allow] and
// [Options.Notify], a second person answers it. [Options.Always] sends every
// question to a page.
//
// # When the arguments say too little
//
// Nobody can judge "apply run-CZ3k". A [Question] also shows what the action would
// do, and its yes counts only while that stays the same.
//
// # When there are many
//
// Each person has an inbox, in which they answer several requests at once and follow
// their own. With [Question.GrantFor], one yes can also allow a tool for a while.
package approve

import (
	"context"

	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
)

// Require is ask.Require that only a page can answer, whatever the client can do.
// It fails without Pages. It has its page to itself, so other questions of the
// same run come in a later round.
func Require(ctx context.Context, key, message string) error {
	return asking.Confirm(ctx, journal.Approve, key, message)
}

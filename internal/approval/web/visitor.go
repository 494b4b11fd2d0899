package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/roundseal/roundseal"
)

// A Visitor is what the pages and package approve/oidc tell each other about the
// person at the browser. It travels in the request's context, because a SignIn
// returns only a principal.
type Visitor struct {
	// The pages set these before they call SignIn.
	Guard   *roundseal.Guard
	BaseURL string // with no slash at its end
	// Tell answers the request with a page that says what happened, and has ways on.
	Tell func(w http.ResponseWriter, status int, title, advice string, ways ...Anchor)

	// SignIn may set these. The addresses are below BaseURL.
	RetryURL   string            // where a failed sign-in starts over, if not at the page that was asked for
	Name       string            // how the person would know the account, such as by its email address
	Aliases    map[string]string // what else the provider calls the person, in lower case, and in which claim
	SwitchURL  string            // signs in with another account and comes back
	SignOutURL string            // takes a POST
	Claims     json.RawMessage   // of the verified ID token
}

// ErrStore is in an error of SignIn's that is the store's fault.
var ErrStore = errors.New("the store failed")

// TryAgain leads from a failed sign-in to a page, where it starts over.
func TryAgain(page string) Anchor { return Anchor{page, "Try again"} }

type visitorKey struct{}

// WithVisitor returns a context that carries v.
func WithVisitor(ctx context.Context, v *Visitor) context.Context {
	return context.WithValue(ctx, visitorKey{}, v)
}

// VisitorIn returns the visitor in ctx, or nil.
func VisitorIn(ctx context.Context) *Visitor {
	v, _ := ctx.Value(visitorKey{}).(*Visitor)
	return v
}

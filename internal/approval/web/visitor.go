package web

import (
	"context"
	"encoding/json"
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
	// Problem answers the request with a page that says what happened and what to do next.
	Problem func(w http.ResponseWriter, status int, title, advice string)

	// SignIn may set these.
	Name      string          // how the person would know the account, such as by its email address
	SwitchURL string          // below BaseURL; it signs in with another account and comes back
	Claims    json.RawMessage // of the verified ID token
}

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

package gosdk

import (
	"context"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/panics"
	"github.com/roundseal/roundseal/internal/serve"
)

// A caller is who sent a request by default, read before a handler can edit the
// token info in its context.
type caller struct {
	principal roundseal.Principal
	known     bool   // false for the anonymous one
	unbound   string // a claim that names the OAuth client, where client_id does not
}

func verifiedCaller(ctx context.Context, req mcp.Request) (c caller) {
	// The SSE transport has token info only in the context.
	info, extra := auth.TokenInfoFromContext(ctx), req.GetExtra()
	if extra != nil && extra.TokenInfo != nil {
		info = extra.TokenInfo
	}
	if info == nil {
		return caller{known: extra != nil && serve.PrincipalOf(extra.Header) != nil}
	}
	c.known, c.principal.Subject = true, info.UserID
	if c.principal.Subject == "" {
		c.principal.Subject, _ = info.Extra["sub"].(string)
	}
	c.principal.Issuer, _ = info.Extra["iss"].(string)
	c.principal.Client, _ = info.Extra["client_id"].(string)
	for _, claim := range [...]string{"azp", "cid", "appid"} {
		if c.principal.Client == "" && info.Extra[claim] != nil {
			c.unbound = claim
		}
	}
	return c
}

func (x *exchange) findPrincipal(ctx context.Context) (_ *roundseal.Principal, err error) {
	if x.principal != nil {
		defer panics.Catch(&err, "it")
		return x.principal(ctx, x.request)
	}
	if x.caller.unbound != "" {
		x.WarnOnce(ctx, `roundseal: the token info names the OAuth client in another claim than client_id, so a pause is not tied to the client: have the verifier copy that claim to Extra["client_id"]`,
			slog.String("claim", x.caller.unbound))
	}
	if !x.caller.known {
		return nil, nil
	}
	return new(x.caller.principal), nil
}

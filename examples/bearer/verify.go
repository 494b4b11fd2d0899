// Package bearer shows how a verified bearer token becomes a guard's principal,
// on both SDKs. It is code to copy, and exports nothing.
package bearer

import (
	"cmp"
	"context"
	"net/http"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/auth"
)

// verifier accepts the JWT access tokens that issuer signed for this server.
func verifier(issuer, audience string, issuerKey jwt.Keyfunc) auth.TokenVerifier {
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256", "ES256"}),
		jwt.WithIssuer(issuer), jwt.WithAudience(audience), jwt.WithExpirationRequired())
	return func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		claims := jwt.MapClaims{}
		if _, err := parser.ParseWithClaims(token, claims, issuerKey); err != nil {
			return nil, auth.ErrInvalidToken
		}
		text := func(name string) string { s, _ := claims[name].(string); return s }
		subject := text("sub")
		switch {
		case text("cid") != "" && text("uid") != "": // Okta, whose sub is the login
			subject = text("uid")
		case text("tid") != "" && text("oid") != "": // Entra ID, whose sub is pairwise
			subject = text("oid")
		}
		client := cmp.Or(text("client_id"), text("azp"), text("cid"), text("appid"))
		if text("org_id") != "" {
			client += " in " + text("org_id") // a tenant that the issuer does not name
		}
		expiry, _ := claims.GetExpirationTime() // the parser has required it
		return &auth.TokenInfo{
			UserID:     subject,
			Expiration: expiry.Time,
			Extra:      map[string]any{"iss": issuer, "client_id": client},
		}, nil
	}
}

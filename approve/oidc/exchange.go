package oidc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/oauth2"

	"github.com/roundseal/roundseal/internal/text"
)

// authStyles returns the ways to send a secret that discovery lists. If that lists no
// methods at all, it means Basic.
func authStyles(methods []string) (styles []oauth2.AuthStyle) {
	if len(methods) == 0 || slices.Contains(methods, "client_secret_basic") {
		styles = append(styles, oauth2.AuthStyleInHeader)
	}
	if slices.Contains(methods, "client_secret_post") {
		styles = append(styles, oauth2.AuthStyleInParams)
	}
	return styles
}

// exchange trades a code for tokens. A provider that lists two ways to send the secret
// may hold each client to one, and discovery does not say which. So until a sign-in has
// shown that, a refusal of the client, and no other failure, is tried the second way.
func (p *provider) exchange(ctx context.Context, code string, params ...oauth2.AuthCodeOption) (*oauth2.Token, error) {
	var refusal error
	for _, style := range *p.authStyles.Load() {
		config := p.oauth
		config.Endpoint.AuthStyle = style
		tokens, err := config.Exchange(ctx, code, params...)
		if err == nil {
			p.authStyles.Store(&[]oauth2.AuthStyle{style})
		}
		if !refusesClient(err) {
			return tokens, err
		}
		refusal = cmp.Or(refusal, err)
	}
	return nil, refusal
}

// refusesClient reports whether the token endpoint did not accept the client, and so has not looked at the code.
func refusesClient(err error) bool {
	r, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && (r.ErrorCode == "invalid_client" || r.ErrorCode == "unauthorized_client" ||
		r.Response.StatusCode == http.StatusUnauthorized && r.ErrorCode != "invalid_grant")
}

// exchangeFault leaves out the provider's own words, which may quote the request.
func exchangeFault(err error) error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return because(providerFailed, "the token endpoint gave no tokens: %s", text.Printable(err.Error()))
	}
	answered := fmt.Sprintf("the token endpoint answered %d with %s", refusal.Response.StatusCode, nameError(refusal.ErrorCode))
	switch {
	case refusesClient(err):
		return because(providerFailed, "%s: check Options.ClientID and Options.ClientSecret, and that the client may send its secret as discovery lists, which by default is client_secret_basic", answered)
	case refusal.Response.StatusCode >= http.StatusInternalServerError:
		return because(providerFailed, "%s: see the provider's log", answered)
	}
	return because(providerFailed.unproven(), "%s: unless the code was old, used or made up, see the provider's log", answered)
}

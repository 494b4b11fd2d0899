package oidc

import (
	"context"
	"log/slog"
	"net/url"
	"slices"
	"sync/atomic"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/roundseal/roundseal/internal/text"
)

// A provider is what discovery found.
type provider struct {
	*gooidc.Provider
	oauth    oauth2.Config
	verifier *gooidc.IDTokenVerifier

	authStyles   atomic.Pointer[[]oauth2.AuthStyle] // the ways to send the client's secret that may be right
	prompts      map[prompt]string
	namesItself  bool   // in each answer, as RFC 9207 has it
	signOutThere string // the address of its own sign-out, if it has one
}

func (v *visit) providerContext() context.Context {
	return gooidc.ClientContext(v.r.Context(), v.options.HTTPClient)
}

// provider looks the provider up, unless an earlier request has. It holds no
// lock, so that requests do not queue behind a provider that hangs.
func (v *visit) provider() (*provider, error) {
	if p := v.found.Load(); p != nil {
		return p, nil
	}
	var metadata struct {
		Keys         string   `json:"jwks_uri"`
		SubjectTypes []string `json:"subject_types_supported"`
		Prompts      []string `json:"prompt_values_supported"`
		AuthMethods  []string `json:"token_endpoint_auth_methods_supported"`
		NamesItself  bool     `json:"authorization_response_iss_parameter_supported"`
		EndSession   string   `json:"end_session_endpoint"`
	}
	found, err := gooidc.NewProvider(v.providerContext(), v.options.Issuer)
	if err == nil {
		err = found.Claims(&metadata)
	}
	if err != nil {
		return nil, because(providerFailed, "discovery failed, so the provider is down or Options.Issuer is wrong: %s", text.Printable(err.Error()))
	}
	endpoint, userInfo := found.Endpoint(), found.UserInfoEndpoint()
	if !isSafeURL(endpoint.AuthURL) || !isSafeURL(endpoint.TokenURL) || !isSafeURL(metadata.Keys) || userInfo != "" && !isSafeURL(userInfo) {
		return nil, because(providerFailed, "the discovery document lacks an endpoint, or has one that is not https: set the provider's public address")
	}
	styles := authStyles(metadata.AuthMethods)
	if styles == nil {
		return nil, because(providerFailed, "the provider takes neither client_secret_basic nor client_secret_post: turn one of them on")
	}
	p := &provider{
		Provider:    found,
		oauth:       oauth2.Config{ClientID: v.options.ClientID, ClientSecret: v.options.ClientSecret, Endpoint: endpoint, Scopes: v.options.Scopes},
		verifier:    found.Verifier(&gooidc.Config{ClientID: v.options.ClientID}),
		prompts:     map[prompt]string{askForAccount: "login", askAgain: "login"},
		namesItself: metadata.NamesItself,
	}
	p.authStyles.Store(&styles)
	// A provider may refuse a prompt that it does not know.
	if slices.Contains(metadata.Prompts, "select_account") {
		p.prompts[askForAccount] = "select_account"
	}
	if v.options.Issuer == "https://accounts.google.com" { // it knows only this one of the two, and does not list it
		p.prompts = map[prompt]string{askForAccount: "select_account", askAgain: "select_account"}
	}
	if address, err := url.Parse(metadata.EndSession); err == nil && isSafeURL(metadata.EndSession) {
		query := address.Query()
		query.Set("client_id", v.options.ClientID)
		address.RawQuery = query.Encode()
		p.signOutThere = address.String()
	}
	if v.found.CompareAndSwap(nil, p) && v.options.SubjectClaim == "sub" && slices.Equal(metadata.SubjectTypes, []string{"pairwise"}) {
		v.log(slog.LevelWarn, "pairwise", "roundseal: this provider has only pairwise subjects, so sub may differ between a person's bearer token and their ID token: "+
			"a caller then cannot answer their own request, and passes for a second person; if so, set oidc.Options.SubjectClaim to a claim that both tokens have, and have the token verifier use it too")
	}
	return p, nil
}

package oidc

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/roundseal/roundseal/internal/text"
)

// clockSkew is how far the provider's clock may be ahead of ours.
const clockSkew = time.Minute

// identify trades a code for the person's identity, and makes the checks of
// OpenID Connect Core, section 3.1.3.7.
func (v *visit) identify(p *provider, code string, a attempt) (*session, error) {
	tokens, err := p.exchange(v.providerContext(), code, v.redirectURI(), oauth2.VerifierOption(a.verifier))
	if err != nil {
		return nil, exchangeFault(err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	if raw == "" {
		return nil, because(unverified, "the provider sent no ID token: allow this client the scope openid")
	}
	var signed claims
	token, err := p.verifier.Verify(v.providerContext(), raw)
	if err == nil {
		err = token.Claims(&signed)
	}
	if err != nil {
		return nil, because(unverified, "the ID token was refused: %s", text.Printable(err.Error()))
	}
	if err := v.checkToken(token, signed, a); err != nil {
		return nil, err
	}
	expiresAt, err := v.expiry(signed)
	if err != nil {
		return nil, err
	}

	all := v.userInfo(p, tokens, token.Subject)
	// A claim and the word that it is verified must come from the same place.
	source := signed
	if !signed.has(v.options.SubjectClaim) {
		source = all
	}
	subject, err := source.subject(v.options.SubjectClaim)
	if err != nil {
		return nil, err
	}
	maps.Copy(all, signed)
	if all.has("_claim_names") {
		v.log(slog.LevelWarn, "distributed", "roundseal: the provider sent only a reference to some of a person's claims, as it may for long lists of groups, "+
			"and oidc.HasClaim does not see those: have it send only the groups that matter here")
	}
	encoded, err := json.Marshal(all)
	name := cmp.Or(all.text("email"), all.text("preferred_username"), all.text("name"), subject)
	return &session{Subject: subject, Name: name, Claims: encoded, ExpiresAt: expiresAt}, err
}

// checkToken does what the verifier leaves to its caller.
func (v *visit) checkToken(token *gooidc.IDToken, signed claims, a attempt) error {
	switch kind := signed[v.options.ACRClaim]; {
	case token.Nonce != a.nonce():
		return because(unverified, "the ID token's nonce is not that of this sign-in")
	case token.Subject == "":
		return because(unverified, "the ID token has no sub")
	case (len(token.Audience) > 1 || signed.has("azp")) && signed.text("azp") != v.options.ClientID:
		return because(unverified, "the ID token has several audiences or an azp, and its azp is not Options.ClientID")
	case len(v.options.ACRValues) != 0 && !slices.ContainsFunc(v.options.ACRValues, func(value string) bool { return holds(kind, value) }):
		return because(weak, "the ID token's %s is %.100s, and Options.ACRValues are %q: list every value that is strong enough, and have the provider send one, "+
			"which on Entra ID and Google takes Options.ACRClaim and Options.AuthParams", v.options.ACRClaim, quoted(kind), v.options.ACRValues)
	}
	return nil
}

// expiry returns when the session must end, which with MaxAge depends on auth_time.
func (v *visit) expiry(signed claims) (time.Time, error) {
	now, maxAge := time.Now(), v.options.MaxAge
	if maxAge == 0 {
		return now.Add(sessionLife), nil
	}
	var seconds float64
	if json.Unmarshal(signed["auth_time"], &seconds) != nil || seconds <= 0 {
		return now, because(unverified, "the ID token has no auth_time, which Options.MaxAge needs: have the provider send that claim, which some do only if Options.AuthParams has \"claims\" that ask for it")
	}
	if seconds > float64(now.Add(clockSkew).Unix()) {
		return now, because(unverified, "the ID token's auth_time is in the future: set the clocks of this server and the provider")
	}
	age := max(now.Sub(time.UnixMilli(int64(seconds*1000))), 0)
	// A sign-in that is about to run out would do so while the person reads the page.
	if maxAge-age < min(maxAge/4, time.Minute) {
		return now, because(stale, "the ID token's auth_time is %v old and Options.MaxAge is %v: the provider ignores max_age and prompt=login, or a clock is wrong", age.Round(time.Second), maxAge)
	}
	return now.Add(min(maxAge-age, sessionLife)), nil
}

// userInfo returns the claims of the UserInfo endpoint, where the code flow may
// put even the person's name (section 5.4). A sign-in can do without them.
func (v *visit) userInfo(p *provider, tokens *oauth2.Token, sub string) claims {
	if p.UserInfoEndpoint() == "" {
		return claims{}
	}
	var found claims
	info, err := p.UserInfo(v.providerContext(), oauth2.StaticTokenSource(tokens))
	if err != nil || info.Subject != sub || info.Claims(&found) != nil {
		// The error is left out, because it quotes the response.
		v.log(slog.LevelWarn, "userinfo", "roundseal: the provider's UserInfo endpoint failed or described someone else, so only the ID token's claims count for this sign-in")
		return claims{}
	}
	return found
}

package oidc_test

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"
)

const (
	issuer       = "https://id.test"
	clientID     = "pages"
	clientSecret = "the-client-secret"
)

type object = map[string]any

// with returns base with changes. A nil value takes a member out.
func with(base, changes object) object {
	maps.Copy(base, changes)
	maps.DeleteFunc(base, func(_ string, v any) bool { return v == nil })
	return base
}

// A mockProvider signs in whoever comes, at once, and misbehaves as it is told.
// The tests of examples/fleet and e2e/browser use real providers.
type mockProvider struct {
	key, signingKey ed25519.PrivateKey

	metadata, claims, userInfo object     // changes to what it sends
	answer                     url.Values // changes to its redirect
	signedInAt                 time.Time  // zero means now
	ignoresPrompt, ignoresPKCE bool
	down                       string // a path that fails
	takesOnly                  string // "basic" or "post", if the client is held to one

	requests  []*http.Request // to authorize
	exchanges []string        // how each request for tokens sent the secret
	codes     map[string]url.Values
	secrets   []string // every code and token
}

func newMockProvider() *mockProvider {
	_, key, _ := ed25519.GenerateKey(nil)
	return &mockProvider{key: key, signingKey: key, codes: map[string]url.Values{}}
}

func (p *mockProvider) lastRequest() url.Values { return p.requests[len(p.requests)-1].URL.Query() }

func (p *mockProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	send := func(v object) { _ = json.NewEncoder(w).Encode(v) }
	switch r.URL.Path {
	case p.down:
		http.Error(w, "down", http.StatusServiceUnavailable)
	case "/.well-known/openid-configuration":
		send(with(object{
			"issuer": issuer, "authorization_endpoint": issuer + "/authorize", "token_endpoint": issuer + "/token",
			"jwks_uri": issuer + "/keys", "userinfo_endpoint": issuer + "/userinfo",
			"id_token_signing_alg_values_supported": []string{gooidc.EdDSA}, "subject_types_supported": []string{"public"},
		}, p.metadata))
	case "/keys":
		(&oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "1", Algorithm: gooidc.EdDSA}}}).ServeHTTP(w, r)
	case "/authorize":
		p.authorize(w, r)
	case "/token":
		send(p.token(w, r))
	case "/userinfo":
		send(with(object{"sub": "subject-1"}, p.userInfo))
	}
}

func (p *mockProvider) authorize(w http.ResponseWriter, r *http.Request) {
	request, code := r.URL.Query(), rand.Text()
	p.requests, p.codes[code], p.secrets = append(p.requests, r), request, append(p.secrets, code)
	if request.Get("prompt") == "login" && !p.ignoresPrompt {
		p.signedInAt = time.Time{}
	}
	answer := url.Values{"code": {code}, "state": {request.Get("state")}, "iss": {issuer}}
	maps.Copy(answer, p.answer)
	http.Redirect(w, r, request.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (p *mockProvider) token(w http.ResponseWriter, r *http.Request) object {
	request := p.codes[r.FormValue("code")]
	refuse := func(code string) object {
		w.WriteHeader(http.StatusBadRequest)
		return object{"error": code, "error_description": fmt.Sprint("you sent ", r.Form)}
	}
	id, secret, basic := r.BasicAuth()
	style := map[bool]string{true: "basic", false: "post"}[basic]
	if p.exchanges = append(p.exchanges, style); cmp.Or(p.takesOnly, style) != style || cmp.Or(id, r.FormValue("client_id")) != clientID || cmp.Or(secret, r.FormValue("client_secret")) != clientSecret {
		return refuse("invalid_client")
	}
	if request.Get("redirect_uri") != r.FormValue("redirect_uri") ||
		!p.ignoresPKCE && request.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		return refuse("invalid_grant")
	}
	delete(p.codes, r.FormValue("code"))
	claims := must(json.Marshal(with(object{
		"iss": issuer, "sub": "subject-1", "aud": clientID, "nonce": request.Get("nonce"),
		"exp": time.Now().Add(time.Minute).Unix(), "auth_time": cmp.Or(p.signedInAt, time.Now()).Unix(),
	}, p.claims)))
	access, signed := rand.Text(), oidctest.SignIDToken(p.signingKey, "1", gooidc.EdDSA, string(claims))
	p.secrets = append(p.secrets, access, signed)
	return object{"access_token": access, "token_type": "Bearer", "id_token": signed}
}

// Package oidc signs people in to approval pages with OpenID Connect.
//
// Register a web client at your provider, whose redirect URI is the pages'
// BaseURL followed by /oidc/callback. Give its id and secret to [New], and the
// result to approve.Options.SignIn. There is nothing else to mount, and each
// step of a sign-in may reach a different replica.
//
// By default only the caller may answer a page, so the bearer token and the ID
// token must name a person by the same issuer and subject. If they do not, a
// caller passes for someone else: see [Options.SubjectClaim]. To let a group
// approve, call [HasClaim] in approve.Options.Allow.
package oidc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
)

// Options configure [New]. The first three are required.
type Options struct {
	// Issuer is the provider's address, spelled exactly as in its tokens. It is
	// https, or http on loopback.
	Issuer string

	// ClientID and ClientSecret are those of a client that you registered for the
	// pages. Do not share it with an agent.
	ClientID, ClientSecret string

	// Scopes are requested beside "openid". Nil means "profile" and "email", which
	// let a page say which account is signed in.
	Scopes []string

	// SubjectClaim is the claim that holds what the caller's bearer token has as
	// its subject. The default is "sub". Choose one that people cannot edit. Its
	// value is a string or a whole number. The claims "email" and "phone_number"
	// count only if the provider says that they are verified.
	SubjectClaim string

	// MaxAge, if set, is how long ago the person may have last proved who they are
	// to the provider. It is checked against the ID token's auth_time when a page
	// is shown, and again when it is answered. It is at least five seconds.
	MaxAge time.Duration

	// ACRValues, if set, are the kinds of sign-in that count, best first, by the
	// provider's names for them. The ID token's ACRClaim must hold one of them.
	ACRValues []string

	// ACRClaim is the claim, a string or a list, in which the provider names the kind
	// of sign-in. The default is "acr", and only that is asked for with acr_values.
	// Ask for another, such as Entra ID's "acrs" or Google's "amr", in AuthParams.
	ACRClaim string

	// AuthParams are added to the authorization request, such as "claims" or
	// "domain_hint". They only ask: a person can take them out of the address, so
	// check what matters with MaxAge, ACRValues or [HasClaim].
	AuthParams map[string]string

	// HTTPClient reaches the provider. The default is [http.DefaultClient]. A client
	// with no Timeout gets one of ten seconds.
	HTTPClient *http.Client
}

const (
	minMaxAge       = 5 * time.Second
	providerTimeout = 10 * time.Second
)

// ownParams are the parameters of an authorization request that users may not set.
var ownParams = []string{
	"client_id", "client_secret", "redirect_uri", "response_type", "response_mode", "scope", "state", "nonce",
	"code_challenge", "code_challenge_method", "max_age", "acr_values", "request", "request_uri",
}

// New returns a SignIn for approve.Options, or an error that names each mistake
// in options. It does not reach the provider, so a server starts while that is
// down. The provider is looked up at the first sign-in, and again until it answers.
//
// A sign-in lasts for 15 minutes at most. It is kept, sealed, in the store of the
// pages' guard.
func New(options Options) (func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error), error) {
	if err := options.check(); err != nil {
		return nil, fmt.Errorf("oidc: %w", err)
	}
	c := &client{options: options.withDefaults()}
	return c.signIn, nil
}

func (o Options) check() error {
	var mistakes []error
	note := func(wrong bool, mend string) {
		if wrong {
			mistakes = append(mistakes, errors.New(mend))
		}
	}
	notAWord := func(s string) bool { return s == "" || strings.ContainsAny(s, " \t\r\n") }
	note(!isSafeURL(o.Issuer) || strings.ContainsAny(o.Issuer, "?#"),
		"Options.Issuer must be an https URL, or http on loopback, with no query: copy the iss claim of the provider's tokens")
	note(strings.Contains(o.Issuer, "/.well-known/"), "Options.Issuer is the address of a discovery document: leave out /.well-known/ and what follows")
	note(o.ClientID == "", "Options.ClientID is empty: register a web client at the provider, and copy its id")
	note(o.ClientSecret == "", "Options.ClientSecret is empty: copy the secret of that client")
	note(slices.ContainsFunc(o.Scopes, notAWord), "Options.Scopes has an entry that is empty or holds a space: give one scope an entry")
	note(slices.ContainsFunc(o.ACRValues, notAWord), "Options.ACRValues has an entry that is empty or holds a space: give one value an entry")
	note(o.ACRClaim != "" && len(o.ACRValues) == 0, "Options.ACRClaim is set, and nothing is required of it: list the values that count in Options.ACRValues")
	for _, name := range ownParams {
		_, set := o.AuthParams[name]
		note(set, fmt.Sprintf("Options.AuthParams has %q, which the sign-in decides from the other options: take it out", name))
	}
	claims, set := o.AuthParams["claims"]
	note(set && !json.Valid([]byte(claims)), `Options.AuthParams has "claims" that are not JSON: write them as in {"id_token":{"auth_time":{"essential":true}}}, with no URL encoding`)
	note(o.MaxAge != 0 && o.MaxAge < minMaxAge,
		fmt.Sprintf("Options.MaxAge is %v, too short to read a page: give a duration with its unit, such as 5*time.Minute, or zero for no limit", o.MaxAge))
	return errors.Join(mistakes...)
}

func (o Options) withDefaults() Options {
	if o.Scopes == nil {
		o.Scopes = []string{"profile", "email"}
	}
	o.Scopes = slices.Clone(o.Scopes)
	if !slices.Contains(o.Scopes, "openid") {
		o.Scopes = slices.Insert(o.Scopes, 0, "openid")
	}
	o.SubjectClaim = cmp.Or(o.SubjectClaim, "sub")
	o.ACRValues, o.ACRClaim = slices.Clone(o.ACRValues), cmp.Or(o.ACRClaim, "acr")
	o.AuthParams = maps.Clone(o.AuthParams)
	o.HTTPClient = new(*cmp.Or(o.HTTPClient, http.DefaultClient))
	o.HTTPClient.Timeout = cmp.Or(o.HTTPClient.Timeout, providerTimeout)
	return o
}

// isSafeURL reports whether a secret may be sent to address.
func isSafeURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || ip.IsLoopback())
}

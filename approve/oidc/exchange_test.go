package oidc_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/approve/oidc"
)

func TestTheSecretIsSentAsDiscoverySays(t *testing.T) {
	const basic, post = "client_secret_basic", "client_secret_post"
	for _, c := range []struct {
		methods         any
		takesOnly, want string
	}{
		{nil, "basic", "basic basic"},
		{[]string{basic}, "basic", "basic basic"},
		{[]string{post, "private_key_jwt"}, "post", "post post"},
		{[]string{post, basic}, "basic", "basic basic"},
		{[]string{post, basic}, "post", "basic post post"},
	} {
		inWorld(t, oidc.Options{}, func(w *world) {
			w.replicas[1] = w.replicas[0]
			w.provider.metadata, w.provider.takesOnly = object{"token_endpoint_auth_methods_supported": c.methods}, c.takesOnly
			for range 2 {
				w.browser = w.newBrowser()
				w.sees("GET", link, signedIn)
			}
			if got := strings.Join(w.provider.exchanges, " "); got != c.want {
				w.Errorf("with %v the secret went as %q, want %q", c.methods, got, c.want)
			}
		})
	}
}

func TestAFailedExchangeIsSentOnceAndItsErrorIsLogged(t *testing.T) {
	for _, methods := range []any{nil, []string{"client_secret_basic", "client_secret_post"}} {
		inWorld(t, oidc.Options{}, func(w *world) {
			w.provider.metadata, w.provider.takesOnly = object{"token_endpoint_auth_methods_supported": methods}, "basic"
			w.provider.answer = url.Values{"code": {"used"}}
			if w.refused(link, "not possible", "invalid_grant"); len(w.provider.exchanges) != 1 {
				w.Errorf("the exchanges were %v", w.provider.exchanges)
			}
		})
	}
}

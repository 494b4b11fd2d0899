package oidc_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/internal/approval/web"
)

func TestWhichTokensSignIn(t *testing.T) {
	const unverified, weak, unknown = "could not be verified", "stronger sign-in", "could not be identified"
	var (
		fresh   = oidc.Options{MaxAge: 5 * time.Minute}
		strong  = oidc.Options{ACRValues: []string{"key", "mfa"}}
		byID    = oidc.Options{SubjectClaim: "id"}
		byEmail = oidc.Options{SubjectClaim: "email"}
		several = []string{clientID, "other"}
	)
	for name, c := range map[string]struct {
		options          oidc.Options
		claims, userInfo object
		shown, logged    string // a refusal has both
	}{
		"another issuer":         {claims: object{"iss": "https://other.test"}, shown: unverified, logged: "different provider"},
		"another audience":       {claims: object{"aud": "other"}, shown: unverified, logged: "expected audience"},
		"expired":                {claims: object{"exp": 1}, shown: unverified, logged: "expired"},
		"no nonce":               {claims: object{"nonce": nil}, shown: unverified, logged: "nonce"},
		"no sub":                 {options: byID, claims: object{"sub": nil, "id": "7"}, shown: unverified, logged: "no sub"},
		"a number as sub":        {claims: object{"sub": 7}, shown: unverified, logged: "sub of type string"},
		"audiences and no azp":   {claims: object{"aud": several}, shown: unverified, logged: "azp"},
		"another azp":            {claims: object{"azp": "other"}, shown: unverified, logged: "azp"},
		"audiences and our azp":  {claims: object{"aud": several, "azp": clientID}, shown: signedIn},
		"no auth_time":           {options: fresh, claims: object{"auth_time": nil}, userInfo: object{"auth_time": 946684800}, shown: unverified, logged: "no auth_time"},
		"auth_time to come":      {options: fresh, claims: object{"auth_time": 1e30}, shown: unverified, logged: "future"},
		"no acr":                 {options: strong, userInfo: object{"acr": "mfa"}, shown: weak, logged: "reason=acr"},
		"a weak acr":             {options: strong, claims: object{"acr": "password", "ACR": "mfa"}, shown: weak, logged: `acr is \"password\", and`},
		"the second acr":         {options: strong, claims: object{"acr": "mfa"}, shown: signedIn},
		"a long number":          {options: byID, claims: object{"id": json.Number("9007199254740993")}, shown: "by 9007199254740993 "},
		"a rounded number":       {options: byID, claims: object{"id": json.Number("9.007e15")}, shown: unknown, logged: "whole number"},
		"a list as subject":      {options: byID, claims: object{"id": []string{"7"}}, shown: unknown, logged: "SubjectClaim"},
		"no such claim":          {options: byID, shown: unknown, logged: "SubjectClaim"},
		"the token wins":         {options: byID, claims: object{"id": "7", "name": "a"}, userInfo: object{"id": "8", "name": "b"}, shown: "by 7 of " + issuer + ", named a."},
		"UserInfo of another":    {options: byID, userInfo: object{"sub": "other", "id": "8"}, shown: unknown, logged: "UserInfo"},
		"a verified email":       {options: byEmail, claims: object{"email": "a@bank.test", "email_verified": "true"}, shown: "by a@bank.test "},
		"an email in UserInfo":   {options: byEmail, userInfo: object{"email": "a@bank.test", "email_verified": true}, shown: "by a@bank.test "},
		"an unverified email":    {options: byEmail, claims: object{"email": "a@bank.test", "email_verified": false}, shown: unknown, logged: "email_verified"},
		"another email verified": {options: byEmail, claims: object{"email": "a@bank.test"}, userInfo: object{"email": "b@bank.test", "email_verified": true}, shown: unknown, logged: "email_verified"},
		"an unverified phone":    {options: oidc.Options{SubjectClaim: "phone_number"}, claims: object{"phone_number": "1"}, shown: unknown, logged: "phone_number_verified"},
		"a name in UserInfo":     {userInfo: object{"email": "a@bank.test", "name": "a"}, shown: "named a@bank.test."},
		"no name":                {shown: "named subject-1."},
		"too many claims":        {claims: object{"groups": strings.Repeat("g", 256<<10)}, shown: "not kept", logged: "only the groups that matter"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, c.options, func(w *world) {
				w.provider.claims, w.provider.userInfo = c.claims, c.userInfo
				if c.logged == "" {
					w.sees("GET", link, c.shown)
				} else {
					w.refused(link, c.shown, c.logged)
				}
				if got := w.provider.lastRequest().Get("acr_values"); len(w.provider.requests) != 1 || got != strings.Join(c.options.ACRValues, " ") {
					w.Errorf("%d requests to the provider, with acr_values %q", len(w.provider.requests), got)
				}
			})
		})
	}
	inWorld(t, oidc.Options{}, func(w *world) {
		w.provider.signingKey = newMockProvider().key
		w.refused(link, unverified, "signature")
	})
}

func TestAnOldSignInIsRepeatedOnce(t *testing.T) {
	for _, age := range []time.Duration{time.Hour, 5*time.Minute - time.Second} {
		for _, ignoresPrompt := range []bool{false, true} {
			inWorld(t, oidc.Options{MaxAge: 5 * time.Minute}, func(w *world) {
				w.provider.signedInAt, w.provider.ignoresPrompt = time.Now().Add(-age), ignoresPrompt
				if ignoresPrompt {
					w.refused(link, "fresh sign-in", "ignores max_age")
				} else {
					w.sees("GET", link, signedIn)
				}
				if last := w.provider.lastRequest(); len(w.provider.requests) != 2 || last.Get("max_age") != "300" || last.Get("prompt") != "login" {
					w.Errorf("%d requests, the last with %v", len(w.provider.requests), last)
				}
			})
		}
	}
}

func TestAnotherClaimMayNameTheKindOfSignIn(t *testing.T) {
	const request = `{"id_token":{"acrs":{"essential":true,"value":"c1"}}}`
	options := oidc.Options{ACRValues: []string{"c1"}, ACRClaim: "acrs", AuthParams: map[string]string{"claims": request, "prompt": "consent"}}
	inWorld(t, options, func(w *world) {
		w.provider.claims, w.provider.userInfo = object{"acr": "c1", "acrs": []string{"c10"}}, object{"acrs": []string{"c1"}}
		w.refused(link, "stronger sign-in", "ID token's acrs is")
		if sent := w.provider.lastRequest(); sent.Get("claims") != request || sent.Get("prompt") != "consent" || sent.Has("acr_values") {
			w.Errorf("the provider got %v", sent)
		}
		w.provider.claims = object{"acrs": []string{"c2", "c1"}}
		if w.sees("GET", w.ways["Use another account"], signedIn); w.provider.lastRequest().Get("prompt") != "login" {
			w.Errorf("the provider got %v", w.provider.lastRequest())
		}

		time.Sleep(time.Minute)
		w.deploy(oidc.Options{ACRValues: []string{"c1"}})
		w.sees("POST", link, "not recorded")
	})
}

func TestThePagesLearnAPersonsOtherNames(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		w.provider.claims = object{"oid": "the-oid", "name": "A. Name", "manager": "b@bank.test", "email": ""}
		w.provider.userInfo = object{"preferred_username": "A@bank.test"}
		w.sees("GET", link, signedIn)
		want := map[string]string{"subject-1": "sub", "the-oid": "oid", "a@bank.test": "preferred_username"}
		if got := web.VisitorIn(w.allowed).Aliases; !maps.Equal(got, want) {
			w.Errorf("the names are %v", got)
		}
	})
}

func TestHasClaim(t *testing.T) {
	inWorld(t, oidc.Options{}, func(w *world) {
		groups := []any{object{}, 1}
		for i := range 2000 {
			groups = append(groups, fmt.Sprintf("group-%030d", i))
		}
		w.provider.userInfo = object{"team": "payments", "groups": []string{"admins"}}
		w.provider.claims = object{"groups": append(groups, "approvers"), "realm": object{"roles": []string{"clerk"}}, "https://bank.test/roles": []string{"teller"},
			"resource_access":          object{"bank": object{"example": object{}}, "bank.example": object{"roles": []string{"auditor"}}},
			"https://id.example/attrs": object{"role": "owner"}, "a.b": "whole", "a": object{"b": "nested"}}
		w.sees("GET", link, signedIn)
		for claim, want := range map[[2]string]bool{
			{"groups", "approvers"}: true, {"team", "payments"}: true, {"realm.roles", "clerk"}: true, {"https://bank.test/roles", "teller"}: true,
			{"resource_access.bank.example.roles", "auditor"}: true, {"https://id.example/attrs.role", "owner"}: true, {"a.b", "whole"}: true,
			{"a.b", "nested"}: false, {"resource_access.bank.roles", "auditor"}: false, {"realm.", "clerk"}: false,
			{"groups", "admins"}: false, {"groups", "approver"}: false, {"Groups", "approvers"}: false, {"groups", "1"}: false,
			{"team", "pay"}: false, {"realm", "roles"}: false, {"team.x", "payments"}: false, {"absent", ""}: false,
		} {
			if got := oidc.HasClaim(w.allowed, claim[0], claim[1]); got != want || oidc.HasClaim(w.Context(), claim[0], claim[1]) {
				w.Errorf("%q: got %v", claim, got)
			}
		}
		if cookie := w.cookies[len(w.cookies)-1].String(); len(cookie) > 200 {
			w.Errorf("the cookie has %d bytes", len(cookie))
		}
	})
}

func TestWarningsThatStopNoSignIn(t *testing.T) {
	for logged, change := range map[string]func(*mockProvider){
		"pairwise subjects": func(p *mockProvider) { p.metadata = object{"subject_types_supported": []string{"pairwise"}} },
		"UserInfo":          func(p *mockProvider) { p.down = "/userinfo" },
		"only a reference": func(p *mockProvider) {
			p.claims = object{"_claim_names": object{"groups": "a"}, "_claim_sources": object{"a": object{"endpoint": issuer}}}
		},
	} {
		inWorld(t, oidc.Options{}, func(w *world) {
			change(w.provider)
			w.sees("GET", link, signedIn)
			w.logged(logged)
		})
	}
}

// The sample is a sign-in as it was first stored, at the start of synctest's clock.
func TestTheFrozenSignInOpens(t *testing.T) {
	var sample struct {
		Cookie, Purpose, ID string
		Record              json.RawMessage
	}
	if err := json.Unmarshal(must(os.ReadFile("../../testdata/frozen/sign-in.json")), &sample); err != nil {
		t.Fatal(err)
	}
	inWorld(t, oidc.Options{}, func(w *world) {
		guard := must(roundseal.NewGuard(roundseal.Config{Keys: w.keys, Replay: w.store, Audience: "bank"}))
		if _, _, err := must(guard.Records(sample.Purpose)).Swap(w.Context(), sample.ID, roundseal.Record{}, sample.Record, time.Hour); err != nil {
			w.Fatal(err)
		}
		w.browser.Jar.SetCookies(must(url.Parse(link)), []*http.Cookie{must(http.ParseSetCookie(sample.Cookie))})
		w.sees("POST", link, "POST by subject-1 of "+issuer+", named a@bank.test.")
		if !oidc.HasClaim(w.allowed, "groups", "approvers") {
			w.Error("the claims are lost")
		}
	})
}

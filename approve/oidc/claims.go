package oidc

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/roundseal/roundseal/internal/approval/web"
)

// HasClaim reports whether the person at the page has a claim of this name that
// is the string value, or a list that holds it. Call it in approve.Options.Allow,
// with the context given there:
//
//	oidc.HasClaim(ctx, "groups", "approvers")
//
// Claims are those of the ID token, and those that only the provider's UserInfo
// endpoint has, as they were at sign-in. If no claim has the whole name, dots
// lead into objects, as in "realm_access.roles". The names on the way may hold
// dots themselves, as in "resource_access.bank.example.roles".
//
// It is false for a claim that the provider did not send, so use it to let people
// in, and never to keep them out.
func HasClaim(ctx context.Context, name, value string) bool {
	v := web.VisitorIn(ctx)
	return v != nil && holds(lookUp(v.Claims, name), value)
}

// holds reports whether claim is the string value, or a list that has it.
func holds(claim json.RawMessage, value string) bool {
	var decoded any
	_ = json.Unmarshal(claim, &decoded) // one that is missing holds nothing
	list, _ := decoded.([]any)
	return decoded == value || slices.Contains(list, any(value))
}

// lookUp tries the whole path as a name, and then each of its dots from the left as a step.
func lookUp(object json.RawMessage, path string) json.RawMessage {
	var members claims
	if json.Unmarshal(object, &members) != nil {
		return nil
	}
	if members.has(path) {
		return members[path]
	}
	for i := range len(path) {
		if path[i] == '.' && members.has(path[:i]) {
			if found := lookUp(members[path[:i]], path[i+1:]); found != nil {
				return found
			}
		}
	}
	return nil
}

// claims is a map because a struct would also match names in another case.
type claims map[string]json.RawMessage

func (c claims) has(name string) bool { return c[name] != nil && string(c[name]) != "null" }

// text returns "" for a claim that is absent or not a string.
func (c claims) text(name string) (s string) {
	_ = json.Unmarshal(c[name], &s)
	return s
}

var wholeNumber = regexp.MustCompile(`^-?[0-9]+$`)

// subject returns the claim that names the person. A number keeps all its digits.
func (c claims) subject(name string) (string, error) {
	subject := c.text(name)
	if wholeNumber.Match(c[name]) {
		subject = string(c[name])
	}
	if subject == "" {
		return "", because(noSubject, "Options.SubjectClaim is %q, and the provider sent no string or whole number of that name: check the name, and add the scope that brings it to Options.Scopes", name)
	}
	// Some providers send the truth value as a string.
	flag := name + "_verified"
	if (name == "email" || name == "phone_number") && string(c[flag]) != "true" && c.text(flag) != "true" {
		return "", because(noSubject, "Options.SubjectClaim is %q, and the provider did not send %s as true, so anyone could have entered that value: have it verified, or choose another claim", name, flag)
	}
	return subject, nil
}

// aliasClaims are those that a bearer token may have as its subject.
var aliasClaims = []string{"email", "preferred_username", "upn", "uid", "oid", "sub"}

// aliases returns what the provider calls the person, in lower case, and in which claim.
func aliases(encoded json.RawMessage) map[string]string {
	var c claims
	_ = json.Unmarshal(encoded, &c) // identify encoded them
	found := map[string]string{}
	for _, claim := range aliasClaims {
		if name := c.text(claim); name != "" {
			found[strings.ToLower(name)] = claim
		}
	}
	return found
}

// quoted returns a claim for the log, with its strings escaped.
func quoted(claim json.RawMessage) string {
	var decoded any
	if _ = json.Unmarshal(claim, &decoded); decoded == nil {
		return "missing"
	}
	return fmt.Sprintf("%q", decoded)
}

//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"sync"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/roundseal/roundseal"
)

const (
	pagesClient = "approval-pages"
	password    = "demo"
	staffACR    = "staff"
)

// accounts are the demonstration's, by user name and subject.
var accounts = map[string]struct {
	name   string
	groups []string
	acr    string // stands for how the account signs in; all use the same password
}{
	"clerk":   {"Payments clerk", []string{"tellers"}, staffACR},
	"trainee": {"Trainee teller", []string{"tellers"}, staffACR},
	"manager": {"Branch manager", []string{"tellers", "approvers"}, staffACR},
	"guest":   {"Visitor", nil, "guest"},
}

// displayName stands for a staff directory, in which nobody chooses their own name.
func displayName(_ context.Context, person roundseal.Principal) string {
	return accounts[person.Subject].name
}

// A provider is the example server of zitadel/oidc, which speaks the protocol
// and has the sign-in form. This type gives it accounts, groups and acr values.
type provider struct {
	*storage.Storage
	issuer, clientSecret string
	wantsACR             sync.Map // by the id of a request
}

func newProvider(issuer, redirectURI string) (*provider, http.Handler) {
	p := &provider{issuer: issuer, clientSecret: rand.Text()}
	p.Storage = storage.NewStorageWithClients(users{}, map[string]*storage.Client{
		pagesClient: storage.WebClient(pagesClient, p.clientSecret, redirectURI),
	})
	return p, exampleop.SetupServer(issuer, p, nil, false)
}

type users struct{}

func (users) ExampleClientID() string                       { return storage.ServiceUserID }
func (u users) GetUserByUsername(name string) *storage.User { return u.GetUserByID(name) }

func (users) GetUserByID(id string) *storage.User {
	if _, ok := accounts[id]; !ok {
		return nil
	}
	return &storage.User{ID: id, Username: id, Password: password, Email: id + "@bank.example", EmailVerified: true}
}

func (p *provider) SetUserinfoFromRequest(ctx context.Context, info *oidc.UserInfo, request op.IDTokenRequest, scopes []string) error {
	info.AppendClaims("groups", accounts[request.GetSubject()].groups)
	return p.Storage.SetUserinfoFromRequest(ctx, info, request, scopes)
}

func (p *provider) CreateAuthRequest(ctx context.Context, sent *oidc.AuthRequest, userID string) (op.AuthRequest, error) {
	request, err := p.Storage.CreateAuthRequest(ctx, sent, userID)
	if err == nil && slices.Contains(sent.ACRValues, staffACR) {
		p.wantsACR.Store(request.GetID(), true)
	}
	return request, err
}

func (p *provider) AuthRequestByCode(ctx context.Context, code string) (op.AuthRequest, error) {
	request, err := p.Storage.AuthRequestByCode(ctx, code)
	if err != nil {
		return nil, err
	}
	if _, wanted := p.wantsACR.LoadAndDelete(request.GetID()); wanted {
		return requestWithACR{request}, nil
	}
	return request, nil
}

type requestWithACR struct{ op.AuthRequest }

func (r requestWithACR) GetACR() string { return accounts[r.GetSubject()].acr }

// bearerToken is what an assistant would hold after its own OAuth flow.
func (p *provider) bearerToken(ctx context.Context, subject, audience string) (string, error) {
	request := &oidc.JWTTokenRequest{Subject: subject, Audience: []string{audience}}
	return op.CreateJWT(ctx, p.issuer, request, time.Now().Add(24*time.Hour), rand.Text(), storage.NativeClient("assistant"), p)
}

// verifier checks bearer tokens against the keys that the provider publishes.
func (p *provider) verifier(ctx context.Context, audience string) auth.TokenVerifier {
	jwts := gooidc.NewVerifier(p.issuer, gooidc.NewRemoteKeySet(ctx, p.issuer+"/keys"), &gooidc.Config{ClientID: audience})
	return func(ctx context.Context, bearer string, _ *http.Request) (*auth.TokenInfo, error) {
		var claims map[string]any
		token, err := jwts.Verify(ctx, bearer)
		if err != nil || token.Claims(&claims) != nil {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{UserID: token.Subject, Expiration: token.Expiry, Extra: claims}, nil
	}
}

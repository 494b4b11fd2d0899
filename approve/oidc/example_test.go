package oidc_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/approve/oidc"
)

func Example() {
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		log.Fatal(err)
	}
	signIn, err := oidc.New(oidc.Options{
		Issuer:       "https://id.example.com",
		ClientID:     "approval-pages",
		ClientSecret: os.Getenv("OIDC_CLIENT_SECRET"),
	})
	if err != nil {
		log.Fatal(err)
	}
	// The redirect URI is https://bank.example.com/approve/oidc/callback.
	pages, err := approve.New(guard, approve.Options{BaseURL: "https://bank.example.com/approve", SignIn: signIn})
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/approve/", pages)
}

// New names each mistake, without reaching the provider.
func ExampleNew() {
	_, err := oidc.New(oidc.Options{Issuer: "https://id.example.com", ClientID: "approval-pages", MaxAge: 5 * time.Minute})
	fmt.Println(err)
	// Output: oidc: Options.ClientSecret is empty: copy the secret of that client
}

// Entra ID names a person by oid, and a kind of sign-in by an authentication context.
func ExampleOptions() {
	_, err := oidc.New(oidc.Options{
		Issuer:       "https://login.microsoftonline.com/your-tenant-id/v2.0",
		ClientID:     "your-application-id",
		ClientSecret: "your-secret",
		SubjectClaim: "oid",
		ACRValues:    []string{"c1"},
		ACRClaim:     "acrs",
		AuthParams:   map[string]string{"claims": `{"id_token":{"acrs":{"essential":true,"value":"c1"}}}`},
	})
	fmt.Println(err)
	// Output: <nil>
}

func ExampleHasClaim() {
	options := approve.Options{
		Allow: func(ctx context.Context, _ approve.Request, _ roundseal.Principal) (bool, error) {
			return oidc.HasClaim(ctx, "groups", "approvers"), nil
		},
	}
	// Outside a page, nobody is signed in.
	fmt.Println(options.Allow(context.Background(), approve.Request{}, roundseal.Principal{}))
	// Output: false <nil>
}

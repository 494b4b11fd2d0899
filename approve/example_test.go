package approve_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask/asktest"
	"github.com/roundseal/roundseal/gate"
)

func ExampleLocal() {
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		log.Fatal(err)
	}
	pages, err := approve.Local(guard, nil)
	if err != nil {
		log.Fatal(err)
	}
	// Give them to the adapter, and run the server:
	//
	//	gosdk.Protect(server, guard, &gosdk.Options{Gate: gate.Destructive, Pages: pages})

	if err := pages.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
}

// sessions stands for your web application's own, by the value of their cookie.
var sessions = map[string]*roundseal.Principal{}

func signInWithSession(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
	if cookie, err := r.Cookie("session"); err == nil && sessions[cookie.Value] != nil {
		return sessions[cookie.Value], nil
	}
	http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.Path), http.StatusSeeOther)
	return nil, nil
}

func ExampleNew() {
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		log.Fatal(err)
	}
	pages, err := approve.New(guard, approve.Options{BaseURL: "https://bank.example/approve", SignIn: signInWithSession})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/approve/", pages)

	// Whoever is not signed in sees nothing.
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest("GET", "https://bank.example/approve/link", nil))
	fmt.Println(response.Code, response.Header().Get("Location"))
	// Output: 303 /login?next=%2Fapprove%2Flink
}

// A treasurer other than the caller approves each transfer, and has a day to do it.
func Example_secondPerson() {
	treasurers := map[string]bool{"user-17": true, "user-42": true}

	guard, err := roundseal.NewGuard(roundseal.Config{
		// A real server also sets Keys and Replay, so that requests outlive a restart.
		Adjust: func(call roundseal.Call, policy roundseal.Policy) roundseal.Policy {
			if call.Target == "transfer" {
				policy.TTL = 24 * time.Hour
			}
			return policy
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	pages, err := approve.New(guard, approve.Options{
		BaseURL: "https://bank.example/approve",
		SignIn:  signInWithSession,
		Allow: func(_ context.Context, request approve.Request, person roundseal.Principal) (bool, error) {
			return treasurers[person.Subject] && person.Issuer == request.Call.Principal.Issuer, nil
		},
		Notify: func(ctx context.Context, request approve.Request) error {
			if request.By == approve.ByCaller {
				return nil
			}
			return tellTreasurers(ctx, "A transfer waits for approval: "+request.URL)
		},
		Answered: func(ctx context.Context, request approve.Request, decision roundseal.Decision) {
			tell(ctx, request.Call.Principal.Subject, fmt.Sprintf("Your request was %s: %s", decision.Verdict, request.URL))
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/approve/", pages)

	// The adapter gets this rule as Options.Gate, and pages as Options.Pages.
	rule := func(ctx context.Context, call gate.Call) error {
		if call.Tool == "transfer" {
			return approve.Question{Key: "treasurer", Message: call.Describe(), By: approve.BySecondPerson}.Require(ctx)
		}
		return gate.Destructive(ctx, call)
	}

	// Package asktest stands in for the server and the treasurer.
	asked, err := asktest.Run(context.Background(), func(ctx context.Context) error {
		return rule(ctx, gate.Call{Tool: "transfer", Arguments: []byte(`{"euros":90000}`)})
	}, asktest.Confirm("treasurer"))
	fmt.Println(asked[0].Message)
	fmt.Println("approved:", err == nil)
	// Output:
	// Run transfer with this argument?
	// - euros: 90000
	// approved: true
}

// These stand for your chat or mail.
func tellTreasurers(context.Context, string) error { return nil }
func tell(context.Context, string, string)         {}

func ExampleQuestion() {
	destroys := []int{0, 14, 14} // at the first call, and after each yes
	apply := func(ctx context.Context) error {
		plan := fmt.Sprint(destroys[0], " to destroy") // computed afresh in every round
		destroys = destroys[1:]
		return approve.Question{Key: "apply", Message: "Apply this run?", Previews: []approve.Preview{{Title: "The plan", Text: plan}}}.Require(ctx)
	}
	asked, err := asktest.Run(context.Background(), apply, asktest.Confirm("apply"), asktest.Confirm("apply"))
	for _, question := range asked {
		fmt.Printf("%s\n  %s\n", question.Message, question.Previews[0].Text)
	}
	fmt.Println(err)
	// Output:
	// Apply this run?
	//   0 to destroy
	// What this would do has changed since it was approved, so that yes does not count. Check it again.
	// Apply this run?
	//   14 to destroy
	// <nil>
}

// One yes can allow every deletion of a branch for ten minutes, except that of main.
func ExampleQuestion_grant() {
	rule := func(ctx context.Context, call gate.Call) error {
		var in struct{ Branch string }
		if err := call.Decode(&in); err != nil {
			return err
		}
		question := approve.Question{Key: "delete", Message: call.Describe(), By: approve.ByCaller}
		if in.Branch != "main" {
			question.GrantFor = 10 * time.Minute
		}
		return question.Require(ctx)
	}
	for _, branch := range []string{"old-login", "main"} {
		asked, _ := asktest.Run(context.Background(), func(ctx context.Context) error {
			return rule(ctx, gate.Call{Tool: "delete_branch", Arguments: fmt.Appendf(nil, `{"Branch":%q}`, branch)})
		}, asktest.Confirm("delete"))
		fmt.Println(branch, asked[0].GrantFor)
	}
	// Output:
	// old-login 10m0s
	// main 0s
}

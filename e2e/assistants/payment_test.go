package assistants

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/e2e/assistants/internal/assistant"
	"github.com/roundseal/roundseal/e2e/assistants/internal/bank"
	"github.com/roundseal/roundseal/e2e/assistants/internal/model"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

var (
	fourArguments = bank.Payment{Amount: 1250, Currency: "EUR", Reference: "Invoice 88", To: "DE89370400440532013000"}
	twoArguments  = bank.Payment{Amount: 1250, To: "DE89370400440532013000"}
)

var (
	yesOnPage   = bank.Decision{Verdict: roundseal.VerdictApproved, OnPage: true}
	noOnPage    = bank.Decision{Verdict: roundseal.VerdictDeclined, OnPage: true}
	yesInClient = bank.Decision{Verdict: roundseal.VerdictApproved}
	noInClient  = bank.Decision{Verdict: roundseal.VerdictDeclined}
)

// A transport returns an assistant's entry for a bank.
type transport func(*testing.T, bank.Books) assistant.Server

func overStdio(t *testing.T, books bank.Books) assistant.Server {
	self, err := os.Executable()
	testserver.Require(t, err)
	return assistant.Server{Name: bank.Name, Command: []string{self, serveBank, string(books)}}
}

func overHTTP(options *mcp.StreamableHTTPOptions) transport {
	return func(t *testing.T, books bank.Books) assistant.Server {
		server := httptest.NewUnstartedServer(nil)
		t.Cleanup(server.Close)
		handler, err := bank.Handler(books, "http://"+server.Listener.Addr().String(), options)
		testserver.Require(t, err)
		server.Config.Handler = handler
		server.Start()
		return assistant.Server{Name: bank.Name, URL: server.URL + bank.Path, Token: bank.Token}
	}
}

// A bankVisit is a visit to make one payment.
type bankVisit struct {
	*visit
	books   bank.Books
	payment bank.Payment
}

func visitBank(t *testing.T, over transport, payment bank.Payment) *bankVisit {
	books := bank.Books(t.TempDir())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the server's log:\n%s", books.Log())
		}
	})
	script := model.Script{Prompt: "Pay the invoice.", Tool: bank.Tool}
	arguments, err := json.Marshal(payment)
	testserver.Require(t, err)
	testserver.Require(t, json.Unmarshal(arguments, &script.Arguments))
	return &bankVisit{visit: newVisit(t, over(t, books), script), books: books, payment: payment}
}

// wantDecided checks that the audit log has just these decisions, and that each
// yes has paid once and given the model a receipt.
func (v *bankVisit) wantDecided(want ...bank.Decision) {
	v.t.Helper()
	if got, err := v.books.Decisions(); err != nil || !slices.Equal(got, want) {
		v.t.Errorf("the audit log has %+v, %v; want %+v", got, err, want)
	}
	var payments []bank.Payment
	for _, decision := range want {
		if decision.Verdict == roundseal.VerdictApproved {
			payments = append(payments, v.payment)
		}
	}
	if got, err := v.books.Payments(); err != nil || !slices.Equal(got, payments) {
		v.t.Errorf("the bank paid %+v, %v; want %+v", got, err, payments)
	}
	if got := strings.Count(strings.Join(v.model.Results(), "\n"), bank.Receipt); got != len(payments) {
		v.t.Errorf("the model got %d receipts, want %d", got, len(payments))
	}
}

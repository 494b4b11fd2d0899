//go:build unix

package bank_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/examples/fleet/bank"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
	"github.com/roundseal/roundseal/keys"
)

const (
	sent        = "Sent 40 euros"
	alreadySent = "An earlier call had already sent 40 euros"
)

func TestAPaymentThatCommitsAndThenTimesOutPaysOnce(t *testing.T) {
	t.Parallel()
	b := newBranch(t)
	for range 2 {
		b.afterCommit <- func(context.Context) error { return os.ErrDeadlineExceeded }
		b.confirm("may or may not have been made", 1)
	}
	b.confirm(alreadySent, 1)
	b.wasAsked("That call failed")
	b.confirm(sent, 2)
}

func TestAPaymentWhoseClientGivesUpPaysOnce(t *testing.T) {
	t.Parallel()
	b := newBranch(t)
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	canceled := make(chan bool, 1)
	b.afterCommit <- func(ctx context.Context) error {
		giveUp()
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
		canceled <- ctx.Err() != nil
		return ctx.Err()
	}
	if text, err := b.call(ctx); err == nil || ctx.Err() == nil {
		t.Fatalf("the client got %q and the error %v before it gave up", text, err)
	}
	if !<-canceled {
		t.Fatal("the tool was not told that its client had left")
	}
	b.confirm(alreadySent, 1)
}

func TestARepeatOfAFinishedPaymentPaysAgain(t *testing.T) {
	t.Parallel()
	b := newBranch(t)
	b.confirm(sent, 1)
	b.confirm(sent, 2)
	b.wasAsked("confirming again does it a second time")
}

// A branch is two replicas that take turns, and a user who always says yes.
type branch struct {
	t           *testing.T
	db          *sql.DB
	url         string
	afterCommit chan func(context.Context) error // one for the next payment, if any
	question    atomic.Value                     // the last one asked
}

func newBranch(t *testing.T) *branch {
	postgres, err := testserver.Postgres()
	testserver.Require(t, err)
	t.Cleanup(func() { _ = postgres.Close() })
	address, err := pgx.ParseConfig(postgres.URL)
	testserver.Require(t, err)
	b := &branch{t: t, afterCommit: make(chan func(context.Context) error, 1)}
	b.db = sql.OpenDB(connector{stdlib.GetConnector(*address), b})
	t.Cleanup(func() { _ = b.db.Close() })
	_, err = b.db.Exec(bank.Schema)
	testserver.Require(t, err)

	var replicas [2]http.Handler
	var turn atomic.Int64
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		replicas[turn.Add(1)%2].ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	b.url = "http://" + front.Listener.Addr().String()
	config := bank.Config{
		URL: b.url, Keys: keys.Derived(keys.Ephemeral()), DB: b.db, Logger: slog.New(slog.DiscardHandler),
		SignIn: oidc.Options{Issuer: b.url, ClientID: "unused", ClientSecret: "unused"}, // no page is opened, so nobody is named or told
		VerifyBearer: func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
			return &auth.TokenInfo{UserID: token, Expiration: time.Now().Add(time.Hour)}, nil
		},
	}
	for i := range replicas {
		replicas[i], err = bank.New(t.Context(), config)
		testserver.Require(t, err)
	}
	front.Start()
	return b
}

// call starts the same transfer anew.
func (b *branch) call(ctx context.Context) (string, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "assistant", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			b.question.Store(req.Params.Message)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
		},
	})
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint:   b.url + "/mcp",
		HTTPClient: &http.Client{Transport: &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "clerk"})}},
	}, nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = session.Close() }()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "transfer", Arguments: bank.Transfer{To: "account 4711", Euros: 40}})
	if err != nil {
		return "", err
	}
	return result.Content[0].(*mcp.TextContent).Text, nil
}

// confirm makes the call, and checks its result and the number of payments so far.
func (b *branch) confirm(wantText string, wantPayments int) {
	b.t.Helper()
	if text, err := b.call(b.t.Context()); err != nil || !strings.Contains(text, wantText) {
		b.t.Fatalf("got %q and the error %v, want %q", text, err, wantText)
	}
	var payments int
	if err := b.db.QueryRow("SELECT count(*) FROM transfers").Scan(&payments); err != nil || payments != wantPayments {
		b.t.Fatalf("there are %d payments, want %d: %v", payments, wantPayments, err)
	}
}

func (b *branch) wasAsked(want string) {
	b.t.Helper()
	if question, _ := b.question.Load().(string); !strings.Contains(question, want) {
		b.t.Errorf("the question lacks %q:\n%s", want, question)
	}
}

// A connector's connections can fail a payment that PostgreSQL has committed.
type connector struct {
	driver.Connector
	branch *branch
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	inner, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn{inner.(*stdlib.Conn), c.branch}, nil
}

type conn struct {
	*stdlib.Conn
	branch *branch
}

func (c conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.Conn.ExecContext(ctx, query, args)
	if err == nil && strings.HasPrefix(query, "INSERT INTO transfers") && len(c.branch.afterCommit) > 0 {
		err = (<-c.branch.afterCommit)(ctx)
	}
	return result, err
}

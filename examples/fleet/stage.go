//go:build unix

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/examples/fleet/bank"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
	"github.com/roundseal/roundseal/keys"
)

// times say how long a sign-in counts, and how long the caller and the approvers have to answer.
type times struct{ maxAge, caller, approver time.Duration }

var usualTimes = times{maxAge: 5 * time.Minute, caller: 10 * time.Minute, approver: 8 * time.Hour}

// A stage is PostgreSQL, a provider, and two replicas behind one address, all on
// loopback. The replicas share only what they would share across machines.
type stage struct {
	times
	logger  *slog.Logger
	tell    func(whom, text string)            // stands for a chat
	observe func(replica int, r *http.Request) // may be nil

	url      string
	db       *sql.DB
	provider *provider
	replicas [2]*bank.Replica
	closers  []func()
}

// start must be followed by close, even if it fails.
func (s *stage) start(ctx context.Context) error {
	postgres, err := testserver.Postgres()
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = postgres.Close() })
	if s.db, err = sql.Open("pgx", postgres.URL); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(16)
	s.closers = append(s.closers, func() { _ = s.db.Close() })
	if _, err := s.db.ExecContext(ctx, bank.Schema); err != nil {
		return err
	}

	front, signIn := s.listen(), s.listen()
	s.url = "http://" + front.Listener.Addr().String()
	// To a browser, localhost and 127.0.0.1 are two sites, as a real provider would be.
	issuer := fmt.Sprintf("http://localhost:%d", signIn.Listener.Addr().(*net.TCPAddr).Port)
	s.provider, signIn.Config.Handler = newProvider(issuer, s.url+"/approve/oidc/callback")
	signIn.Start()

	config := bank.Config{
		URL: s.url, Keys: keys.Derived(keys.Ephemeral()), DB: s.db, Logger: s.logger, DisplayName: displayName,
		CallerTTL: s.caller, ApproverTTL: s.approver,
		VerifyBearer: s.provider.verifier(ctx, s.url+"/mcp"),
		SignIn: oidc.Options{
			Issuer: issuer, ClientID: pagesClient, ClientSecret: s.provider.clientSecret,
			MaxAge: s.maxAge, ACRValues: []string{staffACR},
		},
		TellApprovers: func(_ context.Context, text string) error {
			s.tell("approvers", text)
			return nil
		},
		TellCaller: func(_ context.Context, caller roundseal.Principal, text string) error {
			s.tell(caller.Subject, text)
			return nil
		},
	}
	var replicas []*url.URL
	for i := range s.replicas {
		if s.replicas[i], err = bank.New(ctx, config); err != nil {
			return err
		}
		replica := s.listen()
		replica.Config.Handler = s.replicas[i]
		replica.Start()
		replicas = append(replicas, &url.URL{Scheme: "http", Host: replica.Listener.Addr().String()})
	}
	// Each route takes turns by itself, so that every step of a sign-in changes replica.
	routes := http.NewServeMux()
	routes.Handle("/mcp", s.roundRobin(replicas))
	routes.Handle("/approve/", s.roundRobin(replicas))
	front.Config.Handler = routes
	front.Start()
	return nil
}

func (s *stage) listen() *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	s.closers = append(s.closers, server.Close)
	return server
}

func (s *stage) roundRobin(replicas []*url.URL) http.Handler {
	var turn atomic.Int64
	return &httputil.ReverseProxy{
		ErrorLog: slog.NewLogLogger(s.logger.Handler(), slog.LevelDebug), // a client that hangs up is no news
		Rewrite: func(r *httputil.ProxyRequest) {
			replica := int(turn.Add(1)) % len(replicas)
			if s.observe != nil {
				s.observe(replica, r.In)
			}
			r.SetURL(replicas[replica])
		},
	}
}

func (s *stage) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

// decisionSince returns the newest row that Audit wrote after start. A request
// that expires has none.
func (s *stage) decisionSince(ctx context.Context, start time.Time) (row string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT format('%s by %s, for %s', verdict, approver, caller)
		FROM decisions WHERE at > $1 ORDER BY at DESC`, start).Scan(&row)
	if errors.Is(err, sql.ErrNoRows) {
		return "nothing on this request", nil
	}
	return row, err
}

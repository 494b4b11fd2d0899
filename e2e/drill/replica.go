//go:build unix

package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
	"github.com/roundseal/roundseal/keyring"
	"github.com/roundseal/roundseal/replay"
	"github.com/roundseal/roundseal/replay/pgstore"
	"github.com/roundseal/roundseal/replay/redisstore"
)

const (
	replicaCommand = "replica"
	pagesPath      = "/approve/"
	signInHeader   = "Signed-In-As"
	dropOneIn      = 10

	// A reply that took longWait is never dropped: its retry would only wait as long again.
	longWait = 20 * time.Second
)

// A replicaSetup is a replica's one argument, as JSON.
type replicaSetup struct {
	plan
	StoreAddr  string
	PublicHost string // that of the links, as a load balancer's would be
}

// runReplica serves on the socket that it inherits. It works in the fleet's
// directory, prints a line once it is ready, and ends when its standard input does.
func runReplica(argument string) error {
	debug.SetGCPercent(800) // the heap is so small that collecting it would be most of the work
	var setup replicaSetup
	file, errLedger := appendTo(ledgerFile)
	listener, errSocket := net.FileListener(os.NewFile(3, "socket"))
	if err := errors.Join(json.Unmarshal([]byte(argument), &setup), errLedger, errSocket); err != nil {
		return err
	}
	book := ledger{sharedFile{file}}
	guard, err := newGuard(context.Background(), setup, book)
	if err != nil {
		return err
	}
	pages, err := approve.New(guard, approve.Options{
		BaseURL: "http://" + setup.PublicHost + pagesPath,
		SignIn: func(_ http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
			return &roundseal.Principal{Subject: r.Header.Get(signInHeader)}, nil
		},
	})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle(pagesPath, pages)
	mux.Handle("/mcp", lossy(book, bank{setup.plan, book}.serve(guard, pages)))
	fmt.Println("ready")
	go func() { exit(http.Serve(listener, withFlow(mux))) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func newGuard(ctx context.Context, setup replicaSetup, book ledger) (*roundseal.Guard, error) {
	logger := slog.New(flowHandler{slog.NewJSONHandler(sharedFile{os.Stderr}, nil)})
	keys, errKeys := keyring.Watch(ctx, keyringFile, &keyring.Options{Interval: 200 * time.Millisecond, Logger: logger})
	store, errStore := openStore(ctx, setup)
	if err := errors.Join(errKeys, errStore); err != nil {
		return nil, err
	}
	return roundseal.NewGuard(roundseal.Config{
		Keys: keys, Replay: store, Audience: "drill", Logger: logger, Audit: book.audit, Observe: book.observe,
		Policy: roundseal.Policy{TTL: time.Hour, KeepResult: time.Hour, Reusable: setup.Without == singleUse},
	})
}

func openStore(ctx context.Context, setup replicaSetup) (replay.Store, error) {
	if setup.Store == "redis" {
		client, options := &redis.UniversalOptions{Addrs: []string{setup.StoreAddr}}, new(redisstore.Options)
		if setup.Failover {
			client.MasterName = testserver.SentinelName
		}
		if setup.Failover && setup.Without != replication {
			options.Replicas = 1
		}
		return redisstore.New(redis.NewUniversalClient(client), options), nil
	}
	db, err := sql.Open("pgx", setup.StoreAddr)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	store := pgstore.New(db, nil)
	return store, store.CreateTable(ctx)
}

// lossy serves every request in full, but breaks the connection in place of some replies.
func lossy(book ledger, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, reply := time.Now(), httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		if rand.N(dropOneIn) == 0 && time.Since(start) < longWait {
			book.count("dropped")
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
}

type flowKey struct{}

// withFlow puts in the context the flow that a request names.
func withFlow(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		flow, _ := strconv.ParseInt(r.URL.Query().Get("flow"), 10, 64)
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), flowKey{}, flow)))
	})
}

// A flowHandler adds to each line of the log the flow that it is about.
type flowHandler struct{ slog.Handler }

func (h flowHandler) Handle(ctx context.Context, record slog.Record) error {
	record.Add("flow", ctx.Value(flowKey{}))
	return h.Handler.Handle(ctx, record)
}

//go:build unix

package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/keyring"
	"github.com/roundseal/roundseal/replay"
	"github.com/roundseal/roundseal/replay/pgstore"
	"github.com/roundseal/roundseal/replay/redisstore"
)

const replicaCommand = "replica"

// runReplica takes an address, the store's URL and "true" for Reusable. It works
// in the fleet's directory, and ends when its standard input does.
func runReplica(args []string) error {
	ctx, logger := context.Background(), slog.New(slog.NewJSONHandler(os.Stderr, nil))
	keys, err := keyring.Watch(ctx, keyringFile, &keyring.Options{Interval: 200 * time.Millisecond, Logger: logger})
	if err != nil {
		return err
	}
	store, err := openStore(ctx, args[1])
	if err != nil {
		return err
	}
	guard, err := roundseal.NewGuard(roundseal.Config{
		Keys: keys, Replay: store, Audience: "drill", Policy: roundseal.Policy{Reusable: args[2] == "true"}, Logger: logger,
	})
	if err != nil {
		return err
	}
	ledger, err := os.OpenFile(ledgerFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	server := fixture.NewGoSDK(guard, map[string]fixture.Handler{
		"ping": func(context.Context, fixture.Input) (fixture.Output, error) { return fixture.Output{Text: "pong"}, nil },
		"transfer": func(ctx context.Context, in fixture.Input) (fixture.Output, error) {
			for _, key := range questions {
				if err := ask.Confirm(ctx, key, "Sure?"); err != nil {
					return fixture.Output{}, err
				}
			}
			_, err := fmt.Fprintf(ledger, "%s\n", in.Arguments) // one write, which outlives a kill
			return fixture.Output{Text: "sent"}, err
		},
	})
	listener, err := net.Listen("tcp", args[0])
	if err != nil {
		return err
	}
	fmt.Println("ready")
	go func() { exit(http.Serve(listener, server.HTTP(false))) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func openStore(ctx context.Context, url string) (replay.Store, error) {
	if address, ok := strings.CutPrefix(url, "redis://"); ok {
		return redisstore.New(redis.NewClient(&redis.Options{Addr: address}), nil), nil
	}
	db, err := sql.Open("pgx", url)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	store := pgstore.New(db, nil)
	return store, store.CreateTable(ctx)
}

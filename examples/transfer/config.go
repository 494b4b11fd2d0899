package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keyring"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
	"github.com/roundseal/roundseal/replay/pgstore"
	"github.com/roundseal/roundseal/replay/redisstore"
)

// sharedConfig returns what all replicas have in common. Without a keyring file
// and a store, that reaches only the replicas in this process.
func sharedConfig(ctx context.Context, keyringFile, storeURL string) (config roundseal.Config, err error) {
	config = roundseal.Config{Audience: "bank", Keys: keys.Derived(keys.Ephemeral()), Replay: replay.NewMemory(0)}
	if keyringFile != "" {
		if config.Keys, err = keyring.Watch(ctx, keyringFile, nil); err != nil {
			return config, err
		}
	}
	if storeURL == "" {
		return config, nil
	}
	switch scheme, _, _ := strings.Cut(storeURL, "://"); scheme {
	case "redis", "rediss":
		config.Replay, err = openRedis(ctx, storeURL)
	case "postgres", "postgresql":
		config.Replay, err = openPostgres(ctx, storeURL)
	default:
		err = errors.New("the store's URL must start with redis://, rediss:// or postgres://")
	}
	return config, err
}

func openRedis(ctx context.Context, url string) (replay.Store, error) {
	options, err := redis.ParseURL(url)
	if err != nil { // which would quote the password
		return nil, errors.New("the Redis URL does not parse: write redis://user:password@host:port/db")
	}
	store := redisstore.New(redis.NewClient(options), nil)
	risks, err := store.Check(ctx)
	if err != nil { // claims can work where INFO is not allowed
		slog.Warn("the store's set-up is unknown", "error", err)
	}
	for _, risk := range risks {
		slog.Warn("a used token could work again", "because", risk)
	}
	return store, nil
}

func openPostgres(ctx context.Context, url string) (replay.Store, error) {
	options, err := pgx.ParseConfig(url)
	if err != nil { // which may quote the password
		return nil, errors.New("the PostgreSQL URL does not parse: write postgres://user:password@host:port/db")
	}
	db := stdlib.OpenDB(*options)
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	store := pgstore.New(db, nil)
	return store, store.CreateTable(ctx)
}

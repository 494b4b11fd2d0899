// Package pgstore keeps claims in a PostgreSQL table, through database/sql and
// a driver of your choice.
//
// A claim is as durable as any commit of yours: a failover to an asynchronous
// standby, or a crash with synchronous_commit off, can lose the latest ones.
package pgstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/roundseal/roundseal/internal/deadline"
)

// One claim in sweepEvery also removes up to sweepLimit expired rows, so they
// leave faster than they come. Sweeping in every claim would walk the index's
// dead entries each time, until the next vacuum.
const (
	sweepEvery = 128
	sweepLimit = 4 * sweepEvery
)

// Every time is the database's, so replicas' clocks do not matter.
const claimSQL = `INSERT INTO %s AS claim (id, expires_at)
VALUES ($1, now() + $2::bigint * interval '1 millisecond')
ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at WHERE claim.expires_at <= now()`

// The sweep leaves out $1, because one statement must not touch a row twice.
const sweepSQL = `WITH swept AS (DELETE FROM %[1]s WHERE id = ANY (ARRAY(
	SELECT id FROM %[1]s WHERE expires_at <= now() AND id <> $1
	ORDER BY expires_at LIMIT %[2]d FOR UPDATE SKIP LOCKED)))
`

// Options configure [New]. A nil *Options means the defaults. Each name is taken
// as it is, with its case and any dots, and must be the same on all replicas.
type Options struct {
	// Table is the table's name. The default is "roundseal_claims".
	Table string

	// Schema is the table's schema, which must exist. The default is the
	// connection's search_path, so set it if replicas connect as different roles.
	Schema string
}

// A Store is a replay.Store. Each claim is one statement and one row. Claims
// also remove expired rows, so there is no goroutine to stop.
type Store struct {
	db     *sql.DB
	table  string // quoted
	err    error  // why there is no table
	claims atomic.Uint64

	claim, sweepAndClaim string
}

// New returns a store that uses db, which stays the caller's to close. It does
// not connect, and panics if db is nil. Make the table with [Store.CreateTable]
// or [Store.DDL]; both report a name that PostgreSQL cannot hold.
func New(db *sql.DB, opts *Options) *Store {
	if db == nil {
		panic("pgstore: New needs a database: check the error from sql.Open")
	}
	s := &Store{db: db}
	s.table, s.err = quoteTable(opts)
	s.claim = fmt.Sprintf(claimSQL, s.table)
	s.sweepAndClaim = fmt.Sprintf(sweepSQL, s.table, sweepLimit) + s.claim
	return s
}

// Claim implements replay.Store. It returns when ctx ends, whatever the driver does.
func (s *Store) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	if s.err != nil {
		return false, s.err
	}
	if ttl <= 0 {
		return false, errors.New("pgstore: a claim's ttl must be positive")
	}
	statement, args := s.claim, []any{[]byte(id), ttl.Milliseconds() + 1}
	if s.claims.Add(1)%sweepEvery == 1 { // the first too, for a process with a short life
		statement = s.sweepAndClaim
	}
	rows, err := deadline.Enforce(ctx, func() (int64, error) {
		result, err := s.db.ExecContext(ctx, statement, args...)
		// Above READ COMMITTED, the loser of a race is rolled back instead of refused.
		for retry := 0; retry < 3 && sqlState(err) == serializationFailure; retry++ {
			result, err = s.db.ExecContext(ctx, s.claim, args...)
		}
		if err != nil {
			return 0, err
		}
		return result.RowsAffected()
	})
	if sqlState(err) == undefinedTable {
		return false, fmt.Errorf("pgstore: the table is missing, so call CreateTable or apply DDL: %w", err)
	}
	if err != nil {
		return false, fmt.Errorf("pgstore: %w", err)
	}
	return rows == 1, nil
}

const undefinedTable, serializationFailure = "42P01", "40001"

func sqlState(err error) string {
	var coded interface{ SQLState() string }
	if !errors.As(err, &coded) {
		return ""
	}
	return coded.SQLState()
}

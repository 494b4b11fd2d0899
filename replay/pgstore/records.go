package pgstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"github.com/roundseal/roundseal/internal/deadline"
)

// Records can be large, so they are swept more often than claims, and fewer at once.
const (
	recordSweepEvery = 16
	recordSweepLimit = 4 * recordSweepEvery
)

const getSQL = `SELECT value FROM %s WHERE id = $1 AND expires_at > now()`

// The column marks has the random marks of the last eight writes, newest first and
// 26 characters each. A write that is sent again finds its mark, even if others have
// written since. It then writes the row back as it is, so that its commit waits for
// a synchronous standby as the first one would have.
const (
	resentSQL = `strpos(record.marks, $3::text) > 0`
	expirySQL = `now() + $2::bigint * interval '1 millisecond'`
	setSQL    = `SET
	expires_at = CASE WHEN ` + resentSQL + ` THEN record.expires_at ELSE ` + expirySQL + ` END,
	marks      = CASE WHEN ` + resentSQL + ` THEN record.marks ELSE left($3::text || record.marks, 8 * 26) END,
	value      = CASE WHEN ` + resentSQL + ` THEN record.value ELSE $4::bytea END`

	insertSQL = `INSERT INTO %s AS record (id, expires_at, marks, value) VALUES ($1, ` + expirySQL + `, $3::text, $4::bytea)
ON CONFLICT (id) DO UPDATE ` + setSQL + ` WHERE record.expires_at <= now() OR ` + resentSQL

	replaceSQL = `UPDATE %s AS record ` + setSQL + `
WHERE id = $1 AND (expires_at > now() AND value = $5::bytea OR ` + resentSQL + `)`
)

// Get implements replay.RecordStore, with one read by primary key.
func (s *Store) Get(ctx context.Context, id string) ([]byte, error) {
	if s.err != nil {
		return nil, s.err
	}
	value, err := deadline.Enforce(ctx, func() (value []byte, err error) {
		for retry := 0; ; retry++ {
			err = s.db.QueryRowContext(ctx, s.get, []byte(id)).Scan(&value)
			if retry == retries || sqlState(err) != serializationFailure {
				return value, err
			}
		}
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return value, explain(err, s.records)
}

// Swap implements replay.RecordStore. If the connection breaks, it tries once more.
func (s *Store) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (bool, error) {
	if s.err != nil {
		return false, s.err
	}
	if ttl <= 0 || len(value) == 0 {
		return false, errors.New("pgstore: a record needs a value and a positive ttl")
	}
	// Copies, because the driver may still be sending them when ctx has ended.
	statement, args := s.insert, []any{[]byte(id), ttl.Milliseconds() + 1, rand.Text(), bytes.Clone(value)}
	if len(old) > 0 {
		statement, args = s.replace, append(args, bytes.Clone(old))
	}
	sweep := s.swapCount.Add(1)%recordSweepEvery == 1
	won, err := deadline.Enforce(ctx, func() (bool, error) {
		won, err := s.write(ctx, statement, sweep, args...)
		if err != nil && sqlState(err) == "" {
			return s.write(ctx, statement, false, args...)
		}
		return won, err
	})
	return won, explain(err, s.records)
}

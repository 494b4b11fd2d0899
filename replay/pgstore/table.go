package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/deadline"
)

// The index is for the sweep. It must not be unique: ON CONFLICT watches only the
// primary key, so two claims in one microsecond would fail on it. It is named by a
// hash, because the table's name may leave no room for a suffix.
const tableSQL = `CREATE TABLE IF NOT EXISTS %[1]s (
    id         bytea       PRIMARY KEY,
    expires_at timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS roundseal_expiry_%08[2]x ON %[1]s (expires_at);`

// IF NOT EXISTS fails when two sessions race, so they take turns. The number is
// "roundsea" in ASCII.
const lockSQL = `SELECT pg_advisory_xact_lock(8245938559730804065)`

// maxName is the length past which PostgreSQL cuts a name short.
const maxName = 63

func quoteTable(opts *Options) (string, error) {
	opts = cmp.Or(opts, new(Options))
	var quoted []string
	for _, name := range []string{opts.Schema, cmp.Or(opts.Table, "roundseal_claims")} {
		if len(name) > maxName || strings.Contains(name, "\x00") || !utf8.ValidString(name) {
			return "", fmt.Errorf("pgstore: %.80q cannot be a name: use at most %d bytes of UTF-8, with no NUL", name, maxName)
		}
		if name != "" {
			quoted = append(quoted, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`)
		}
	}
	return strings.Join(quoted, "."), nil
}

// DDL returns the statements that make the table and its index, for a migration
// tool. Claims need SELECT, INSERT, UPDATE and DELETE on it.
func (s *Store) DDL() (string, error) {
	if s.err != nil {
		return "", s.err
	}
	return fmt.Sprintf(tableSQL, s.table, crc32.ChecksumIEEE([]byte(s.table))), nil
}

// CreateTable makes the table, unless a claim would already find it; then it
// needs no right to create one. All replicas may call it at once.
func (s *Store) CreateTable(ctx context.Context) error {
	ddl, err := s.DDL()
	if err != nil {
		return err
	}
	if _, err := deadline.Enforce(ctx, func() (any, error) { return nil, s.create(ctx, ddl) }); err != nil {
		return fmt.Errorf("pgstore: cannot create the table: %w", err)
	}
	return nil
}

func (s *Store) create(ctx context.Context, ddl string) error {
	// IF NOT EXISTS looks only in the first schema of the search_path, where a
	// new table would hide the claims in a later one.
	var found bool
	if err := s.db.QueryRowContext(ctx, `SELECT to_regclass($1) IS NOT NULL`, s.table).Scan(&found); err != nil || found {
		return err
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after Commit
	for _, statement := range []string{lockSQL, ddl} {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Package audit shows two functions for Config.Audit. It is code to copy, and
// exports nothing.
package audit

import (
	"context"
	"database/sql"
	"log/slog"

	"github.com/roundseal/roundseal"
)

// The text and JSON handlers of slog escape each value, so a comment cannot forge a line.
func toLog(ctx context.Context, d roundseal.Decision) error {
	slog.InfoContext(ctx, "decision", "id", d.ID, "verdict", d.Verdict, "tool", d.Call.Target,
		"caller", subject(d.Call.Principal), "approver", subject(d.Approver), "message", d.Message,
		"comment", d.Comment, "grant", d.GrantID)
	return nil
}

func subject(p *roundseal.Principal) string {
	if p == nil {
		return ""
	}
	return p.Subject
}

// What a client or a person chose is bytea, because text refuses a NUL and invalid UTF-8.
const table = `CREATE TABLE IF NOT EXISTS decisions (
	id        text NOT NULL,
	at        timestamptz NOT NULL,
	verdict   text NOT NULL,
	caller    text NOT NULL,
	approver  text NOT NULL,
	tool      bytea NOT NULL,
	arguments bytea,
	message   bytea NOT NULL,
	comment   bytea NOT NULL,
	grant_id  text NOT NULL,
	PRIMARY KEY (id, verdict)
)`

func toTable(db *sql.DB) func(context.Context, roundseal.Decision) error {
	return func(ctx context.Context, d roundseal.Decision) error {
		_, err := db.ExecContext(ctx, `INSERT INTO decisions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING`,
			d.ID, d.Time, string(d.Verdict), subject(d.Call.Principal), subject(d.Approver),
			[]byte(d.Call.Target), []byte(d.Call.Arguments), []byte(d.Message), []byte(d.Comment), d.GrantID)
		return err
	}
}

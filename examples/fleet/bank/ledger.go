package bank

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
)

// Schema creates the bank's own tables.
const Schema = `
CREATE TABLE transfers (id serial PRIMARY KEY, caller text NOT NULL, recipient text NOT NULL, euros bigint NOT NULL, idempotency_key text NOT NULL UNIQUE);
CREATE TABLE decisions (id text NOT NULL, at timestamptz NOT NULL, message text NOT NULL, verdict text NOT NULL, caller text NOT NULL, approver text)`

// A Transfer is the arguments of the tool.
type Transfer struct {
	To    string `json:"to" jsonschema:"The recipient's account"`
	Euros int64  `json:"euros" jsonschema:"How much to send"`
}

type ledger struct{ db *sql.DB }

// transfer is the tool. It asks nothing, since the gate already has its yes.
func (l ledger) transfer(ctx context.Context, req *mcp.CallToolRequest, t Transfer) (*mcp.CallToolResult, any, error) {
	if t.Euros <= 0 {
		return nil, nil, errors.New("the amount must be positive")
	}
	// After a crash or a timeout, the same transfer gets the same key when it is confirmed again.
	key, err := ask.IdempotencyKey(ctx)
	if err != nil {
		return nil, nil, err
	}
	paid, err := l.pay(ctx, key, req.Extra.TokenInfo.UserID, t)
	if err != nil {
		return nil, nil, fmt.Errorf("the transfer may or may not have been made: %w", err)
	}
	text := fmt.Sprintf("Sent %d euros to %s.", t.Euros, t.To)
	if !paid {
		text = fmt.Sprintf("An earlier call had already sent %d euros to %s. Nothing more was sent.", t.Euros, t.To)
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}

// pay returns false if the key has already paid. The key must commit with the
// payment: here they are one row, and anything more belongs in the same transaction.
func (l ledger) pay(ctx context.Context, key, caller string, t Transfer) (paid bool, _ error) {
	result, err := l.db.ExecContext(ctx, `INSERT INTO transfers (caller, recipient, euros, idempotency_key)
		VALUES ($1, $2, $3, $4) ON CONFLICT (idempotency_key) DO NOTHING`, caller, t.To, t.Euros, key)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows == 1, err
}

// audit records a decision. If it fails, a yes does not count.
func (l ledger) audit(ctx context.Context, d roundseal.Decision) error {
	var approver *string // nil if the answer came through the client
	if d.Approver != nil {
		approver = &d.Approver.Subject
	}
	_, err := l.db.ExecContext(ctx, `INSERT INTO decisions VALUES ($1, $2, $3, $4, $5, $6)`,
		d.ID, d.Time, d.Message, d.Verdict, d.Call.Principal.Subject, approver)
	return err
}

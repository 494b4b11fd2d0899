//go:build unix

package audit

import (
	"database/sql"
	"log/slog"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

var decision = roundseal.Decision{
	ID: "id", Time: time.Now(), Verdict: roundseal.VerdictDeclined, Message: "Drop\n\x00'); --?",
	Comment: "No.\n\x00\x1b[2J\u202e\" verdict=approved", GrantID: "first-yes", // no real decision has both
	Call: roundseal.Call{Target: "drop\x00", Arguments: []byte("{\"a\":\"\xff\"}"), Principal: &roundseal.Principal{Subject: "alice"}},
}

func TestToLog(t *testing.T) {
	var out strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&out, nil)))
	if err := toLog(t.Context(), decision); err != nil || strings.Count(out.String(), "\n") != 1 || !strings.Contains(out.String(), "verdict=declined") {
		t.Error(&out, err)
	}
	if want := ` comment="No.\n\x00\x1b[2J\u202e\" verdict=approved" grant=first-yes` + "\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q, want it to end in %q", &out, want)
	}
}

func TestToTable(t *testing.T) {
	db, err := sql.Open("pgx", testserver.Use(t)(testserver.Postgres()).URL)
	testserver.Require(t, err)
	defer func() { _ = db.Close() }()
	_, err = db.ExecContext(t.Context(), table)
	testserver.Require(t, err)
	for range 2 { // a reusable Confirm can be reported again
		testserver.Require(t, toTable(db)(t.Context(), decision))
	}
	var caller, message, comment, grant string
	err = db.QueryRowContext(t.Context(), `SELECT caller, message, comment, grant_id FROM decisions WHERE id = 'id'`).Scan(&caller, &message, &comment, &grant)
	if caller != "alice" || message != decision.Message || comment != decision.Comment || grant != decision.GrantID {
		t.Errorf("%q, %q, %q, %q, %v", caller, message, comment, grant, err)
	}
}

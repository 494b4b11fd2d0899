//go:build unix

package pgstore_test

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
	"github.com/roundseal/roundseal/replay/pgstore"
)

// A stallingConn is slow to return from one write, as on a busy machine.
type stallingConn struct {
	net.Conn
	stall *atomic.Pointer[func()]
}

func (c stallingConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if stall := c.stall.Swap(nil); stall != nil {
		(*stall)()
	}
	return n, err
}

// Before 5.12.0, pgx kept the timeout of such a read for the connection's next statement.
func TestAReadThatIsGivenUpDoesNotFailTheNextClaim(t *testing.T) {
	config, err := pgx.ParseConfig(testserver.Use(t)(testserver.Postgres()).URL)
	testserver.Require(t, err)
	var stall atomic.Pointer[func()]
	config.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return stallingConn{conn, &stall}, err
	}
	db := stdlib.OpenDB(*config)
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(1)
	store := pgstore.New(db, nil)
	testserver.Require(t, store.CreateTable(t.Context()))
	testserver.WantClaim(t, store, "first", true)
	testserver.WantRecord(t, store, "id", "") // so that both statements are prepared

	ctx, giveUp := context.WithCancel(t.Context())
	stall.Store(new(func() {
		time.Sleep(200 * time.Millisecond) // pgx now reads in the background, and has the reply
		giveUp()
		time.Sleep(50 * time.Millisecond)
	}))
	if _, err := store.Get(ctx, "id"); err == nil {
		t.Error("the read outlasted its context")
	}
	if won, err := store.Claim(t.Context(), "next", time.Hour); !won || err != nil {
		t.Errorf("the next claim is %v, %v", won, err)
	}
}

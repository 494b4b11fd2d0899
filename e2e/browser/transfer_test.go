package browser

import (
	"context"
	"errors"
	"flag"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/gosdk"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

var readme = flag.Bool("readme", false, "remake docs/images/approval.png")

func TestAGatedTransferRunsAfterTheClick(t *testing.T) {
	b := newTab(t)
	var sent atomic.Int32
	server := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "transfer", Title: "Send money"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
		time.Sleep(time.Second) // so that the page after the click says that it is running
		return nil, map[string]int32{"sent": sent.Add(1)}, nil
	})
	guard, err := roundseal.NewGuard(roundseal.Config{Audience: "Example Bank"})
	testserver.Require(t, err)
	opened := make(chan string, 1)
	pages, err := approve.Local(guard, &approve.LocalOptions{Open: func(url string) error {
		opened <- url
		return nil
	}})
	testserver.Require(t, err)
	defer func() { _ = pages.Close() }()
	gosdk.Protect(server, guard, &gosdk.Options{Gate: gate.Destructive, Pages: pages})

	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	_, err = server.Connect(t.Context(), serverEnd, nil)
	testserver.Require(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client", Version: "1"}, nil).Connect(t.Context(), clientEnd, nil)
	testserver.Require(t, err)
	defer func() { _ = session.Close() }()
	ended := make(chan error, 1)
	go func() {
		for {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "transfer", Arguments: map[string]any{
				"amount": 250, "currency": "EUR", "to": "DE89 3704 0044 0532 0130 00",
			}})
			if err != nil || !result.IsError || sent.Load() > 0 { // else its wait ran out
				ended <- errors.Join(err, pages.Close()) // as a server does whose client ends with the result
				return
			}
		}
	}()

	b.look(660, "light", 2)
	select {
	case url := <-opened:
		b.open(url)
	case err := <-ended:
		t.Fatalf("the call ended unasked: %v", err)
	}
	b.wantText("Example Bank", "Send money", "DE89 3704 0044 0532 0130 00")
	if *readme {
		b.save("../../docs/images/approval.png")
	}
	if sent.Load() != 0 {
		t.Error("it ran before the click")
	}
	b.press("accept")
	if err := <-ended; err != nil || sent.Load() != 1 {
		t.Errorf("it ran %d times: %v", sent.Load(), err)
	}
	b.awaitTitle("Approved, and the call has finished")
}

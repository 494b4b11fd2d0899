package roundseal_test

import (
	"context"
	"fmt"
	"log"

	"github.com/roundseal/roundseal"
)

// This is the part of an adapter's work that needs the guard. With go-sdk or
// mcp-go, package gosdk or mcpgo does it for you.
func Example() {
	ctx := context.Background()
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		log.Fatal(err)
	}
	call := roundseal.Call{
		Method: "tools/call", ProtocolVersion: "2026-07-28", Target: "transfer",
		Arguments: []byte(`{"amount": 25}`),
		Principal: &roundseal.Principal{Subject: "alice"},
	}

	// The first request pauses, and the client gets the token.
	round, err := guard.Begin(ctx, call)
	if err != nil {
		log.Fatal(err)
	}
	call.Token, err = round.Pause(ctx, roundseal.Pause{State: "quote 17"})
	if err != nil {
		log.Fatal(err)
	}

	// The retry resumes it, once.
	round, err = guard.Begin(ctx, call)
	if err != nil {
		log.Fatal(err)
	}
	pause, _ := round.Resumed()
	fmt.Println(pause.State)
	_, err = guard.Begin(ctx, call)
	fmt.Println(err)
	// Output:
	// quote 17
	// roundseal: requestState rejected: replayed
}

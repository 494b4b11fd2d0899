package roundseal_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/roundseal/roundseal"
)

// This is the part of an adapter's work that needs the guard. With go-sdk or
// mcp-go, package gosdk or mcpgo does it for you.
func ExampleGuard_Begin() {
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

// An adapter of your own keeps replies like this.
func ExampleGuard_Resume() {
	guard, err := roundseal.NewGuard(roundseal.Config{Policy: roundseal.Policy{KeepResult: time.Hour}})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	serve := func(call roundseal.Call, answers map[string]json.RawMessage) (reply string, err error) {
		round, err := guard.Resume(ctx, call, answers)
		if repeat, ok := errors.AsType[*roundseal.Repeat](err); ok {
			if repeat.Reply == nil {
				return "it has already run, and is " + string(repeat.Ending), nil
			}
			return string(repeat.Reply), nil
		}
		if err != nil {
			return "", err
		}
		if _, resumed := round.Resumed(); !resumed {
			return round.Pause(ctx, roundseal.Pause{Asked: map[string]string{"sure": "elicitation/create"}})
		}
		fmt.Println("paying")
		round.Keep(ctx, roundseal.EndingFinished, []byte("paid"))
		return "paid", nil
	}

	call := roundseal.Call{Method: "tools/call", Target: "pay"}
	if call.Token, err = serve(call, nil); err != nil {
		log.Fatal(err)
	}
	for range 2 {
		fmt.Println(serve(call, map[string]json.RawMessage{"sure": []byte(`{"action":"accept"}`)}))
	}
	// Output:
	// paying
	// paid <nil>
	// paid <nil>
}

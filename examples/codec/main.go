// Command codec uses the codec and a key provider alone, with no guard and no MCP SDK.
//
//	ROUNDSEAL_KEYS=$(go run ./cmd/roundseal secret) go run ./examples/codec
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keyring"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	alice, bob := &roundseal.Principal{Subject: "alice"}, &roundseal.Principal{Subject: "bob"}

	provider, err := keyring.Parse(os.Getenv("ROUNDSEAL_KEYS"))
	if err != nil {
		return err
	}
	codec := roundseal.NewAEADCodec(provider)
	token, err := codec.Seal(ctx, roundseal.State{Continuation: []byte(`{"quote":17}`)}, "transfer", alice)
	if err != nil {
		return err
	}
	state, err := codec.Unseal(ctx, token, "transfer", alice)
	if err != nil {
		return err
	}
	fmt.Printf("alice, for transfer: %s\n", state.Continuation)

	_, err = codec.Unseal(ctx, token, "transfer", bob)
	fmt.Println("bob, for transfer:", err)
	_, err = codec.Unseal(ctx, token, "delete", alice)
	fmt.Println("alice, for delete:", err)

	// A guard would refuse this. With the codec alone, set State.ExpiresAt and State.ID, and check them yourself.
	state, err = codec.Unseal(ctx, token, "transfer", alice)
	fmt.Printf("alice, once more: %s\n", state.Continuation)
	return err
}

package replay_test

import (
	"context"
	"fmt"
	"time"

	"github.com/roundseal/roundseal/replay"
)

func ExampleMemory() {
	store := replay.NewMemory(0)
	fmt.Println(store.Claim(context.Background(), "token-id", time.Minute))
	fmt.Println(store.Claim(context.Background(), "token-id", time.Minute))
	// Output:
	// true <nil>
	// false <nil>
}

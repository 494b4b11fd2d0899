//go:build !race

// Under the race detector a sync.Pool drops what it is given.

package roundseal_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keys"
)

func TestSealAndUnsealAllocateThreeTimes(t *testing.T) {
	const item = `{"é\n":[1.5,true]},`
	for _, codec := range []*roundseal.AEADCodec{testCodec, roundseal.NewAEADCodec(keys.Derived(testKeys))} {
		for _, size := range []int{64, 1 << 10, 32 << 10} {
			state := testState
			state.Continuation = fmt.Appendf(nil, "[%s0]", strings.Repeat(item, size/len(item)))
			if allocations := testing.AllocsPerRun(100, func() {
				must(codec.Unseal(t.Context(), must(codec.Seal(t.Context(), state, transferAAD, alice)), transferAAD, alice))
			}); allocations > 3 {
				t.Errorf("%v allocations for %d bytes", allocations, size)
			}
		}
	}
}

func TestAFirstCallAllocatesTheSameWhateverItsArguments(t *testing.T) {
	guard, call := watch(roundseal.Config{}), transfer
	call.Arguments = fmt.Appendf(nil, "[%s0]", strings.Repeat("0.5,", 1<<18))
	if allocations := testing.AllocsPerRun(10, func() { must(guard.Begin(t.Context(), call)) }); allocations > 2 {
		t.Errorf("%v allocations", allocations)
	}
}

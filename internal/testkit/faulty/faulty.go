// Package faulty plays a story on a fake clock, against replicas that share one
// store, and plays it again for each way in which each of its operations can fail.
//
// A subtest's name has the seed and the fault, so -run repeats it. FAULTY_SEED
// picks other seeds. A seed fixes all but the library's own jitter.
package faulty

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
)

// A Kind is what goes wrong at an operation.
type Kind string

// The kinds of fault.
const (
	ErrorBefore Kind = "error-before" // it fails, with nothing written
	ErrorAfter  Kind = "error-after"  // the write goes through, and its reply is lost
	Unsure      Kind = "unsure"       // as ErrorAfter, and the read that would clear that up fails too
	Stall       Kind = "stall"        // until the context ends, with nothing written
	Refused     Kind = "refused"      // a swap says no, as if the same value had been stored anew
	Overtaken   Kind = "overtaken"    // a write is held for half a second, while Run.Rival acts
	HangUp      Kind = "hang-up"      // the client leaves while the operation is on its way
	Death       Kind = "death"        // this operation fails, and so do all that its replica tries later
)

// A Fault strikes one operation. The zero Fault strikes none.
type Fault struct {
	Kind Kind
	At   int // the first operation is 1
}

// A Situation is something that a story is there to test. See [Run.Reach].
type Situation string

// The situations that a run notes by itself.
const (
	DeadWinner Situation = "a replica dies in a request that has won a claim"
	LostSwap   Situation = "a swap that was overtaken loses"
	LostClaim  Situation = "a claim loses to another's"
)

// Each plays story with no fault, and then once for each fault. It fails unless
// each of the situations comes up in some run.
//
// Under the race detector it plays only a sample, and does not ask for the situations.
func Each(t *testing.T, story func(*Run), situations ...Situation) {
	t.Helper()
	seed := firstSeed()
	clean := play(t, seed, Fault{}, story)
	runs := playSome(t, clean, thinned(len(clean.offered)), story)
	if len(runs) < len(clean.offered) || t.Failed() { // -run, too, leaves some out
		return
	}
	for _, s := range situations {
		if !slices.ContainsFunc(append(runs, clean), func(r *Run) bool { return r.reached[s] }) {
			t.Errorf("never reached in %d runs: %s", len(runs)+1, s)
		}
	}
}

// Random plays n stories that invent makes from seeds, each with no fault and with four.
func Random(t *testing.T, n int, invent func(*rand.Rand) func(*Run)) {
	t.Helper()
	for i := range thinned(n) {
		seed := firstSeed()*1000 + uint64(i)
		story := invent(rand.New(rand.NewPCG(seed, 3)))
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { playSome(t, play(t, seed, Fault{}, story), 4, story) })
	}
}

// playSome plays n of the faults that could have struck the clean run.
func playSome(t *testing.T, clean *Run, n int, story func(*Run)) (runs []*Run) {
	picks := rand.New(rand.NewPCG(clean.seed, 0)).Perm(len(clean.offered))
	for _, i := range slices.Sorted(slices.Values(picks[:min(n, len(picks))])) {
		fault := clean.offered[i]
		t.Run(fmt.Sprintf("seed=%d,%s@%d", clean.seed, fault.Kind, fault.At), func(t *testing.T) {
			runs = append(runs, play(t, clean.seed, fault, story))
		})
	}
	return runs
}

func firstSeed() uint64 {
	seed, _ := strconv.ParseUint(os.Getenv("FAULTY_SEED"), 10, 64) // zero if unset
	return seed
}

// thinned makes up for the race detector, under which a run takes ten times as long.
func thinned(n int) int {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return (n + 9) / 10
	}
	return n
}

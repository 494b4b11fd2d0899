//go:build unix

package bench

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/replay"
)

const oversize = 12e6

var oversizeShapes = []struct {
	name      string
	arguments func() string
}{
	{"string", func() string { return `{"text":"` + strings.Repeat("x", oversize) + `"}` }},
	{"members", func() string {
		text := []byte("{")
		for i := 0; len(text) < oversize; i++ {
			text = fmt.Appendf(text, `"m%d":1,`, i)
		}
		return string(text) + `"last":1}`
	}},
}

// BenchmarkOversize reports the bytes allocated to refuse 12 MB of arguments. MB-sdk is
// what the client and the SDK take for the same call with no guard. The others are what
// gate.Destructive adds to that, and what a rule adds that calls Describe itself.
func BenchmarkOversize(b *testing.B) {
	describing := func(ctx context.Context, call gate.Call) error { return ask.Require(ctx, "own", call.Describe()) }
	for _, sdk := range sdkNames {
		for _, shape := range oversizeShapes {
			b.Run(sdk+"/"+shape.name, func(b *testing.B) {
				call := newPageCall()
				call.Arguments = shape.arguments()
				bare := desk{tb: b, client: &http.Client{Transport: direct{toolbox{sdk: sdk}.serve()}}}
				refuse := func(rule gate.Rule) float64 {
					d := newDesk(b, new(replay.Memory), deskOptions{sdk: sdk, gate: rule})
					return allocatedMB(func() { d.call(call, "Split it into smaller calls") })
				}
				var base, destructive, own float64
				for b.Loop() {
					base = allocatedMB(func() { bare.call(call, "done") })
					destructive, own = refuse(gate.Destructive), refuse(describing)
				}
				b.ReportMetric(0, "ns/op") // it would be the sum of all
				b.ReportMetric(base, "MB-sdk")
				b.ReportMetric(destructive-base, "MB-Destructive")
				b.ReportMetric(own-base, "MB-Describe")
			})
		}
	}
}

func allocatedMB(do func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / 1e6
}

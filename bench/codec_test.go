package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/roundseal/roundseal/keys"
)

var sizes = []int{64, 1 << 10, 32 << 10}

var names = []string{"ours", "derived", "floor", "tink", "securecookie", "jose"}

func contenders(p *payload) []roundTrip {
	return []roundTrip{ours(staticKey(), p), ours(keys.Derived(staticKey()), p), floor(p), tink(p), cookie(p), jwe(p)}
}

func TestEveryContenderDoesTheWork(t *testing.T) {
	for _, size := range sizes {
		p := newPayload(size)
		for i, roundTrip := range contenders(p) {
			if got := roundTrip(); len(got) != size || !bytes.Equal(got, p.Continuation) {
				t.Errorf("%s returned %d of %d bytes", names[i], len(got), size)
			}
		}
	}
}

// BenchmarkSealUnseal reports our time, and each other's as a multiple of it.
func BenchmarkSealUnseal(b *testing.B) {
	for _, size := range sizes {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			var runs []func()
			for _, roundTrip := range contenders(newPayload(size)) {
				runs = append(runs, func() { roundTrip() })
			}
			// A turn is long enough to hold its share of garbage collection.
			times := race(b, median, 2<<20/(size+512), runs...)
			b.ReportMetric(times[0], "ns/op")
			b.ReportMetric(testing.AllocsPerRun(100, runs[0]), "allocs")
			for i := 1; i < len(times); i++ {
				b.ReportMetric(times[i]/times[0], "x-"+names[i])
			}
		})
	}
}

// BenchmarkTwoCores reports how many times as fast two cores are as one, with
// one shared codec and a derived key. The control shares and allocates nothing,
// and so shows what the machine allows.
func BenchmarkTwoCores(b *testing.B) {
	for _, size := range sizes {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
			total := 16 << 20 / (size + 512)
			on := func(cores int, shared roundTrip) func() {
				return func() {
					runtime.GOMAXPROCS(cores)
					var wg sync.WaitGroup
					for range cores {
						wg.Go(func() {
							for range total / cores {
								shared()
							}
						})
					}
					wg.Wait()
				}
			}
			p := newPayload(size)
			codec, bare := ours(keys.Derived(staticKey()), p), func() []byte {
				for range 2 { // to take about as long
					json.Valid(p.Continuation)
				}
				return nil
			}
			// A virtual machine does not always get its second core.
			times := race(b, fastest, 1, on(1, codec), on(2, codec), on(1, bare), on(2, bare))
			b.ReportMetric(times[0]/times[1], "x-ours")
			b.ReportMetric(times[2]/times[3], "x-control")
		})
	}
}

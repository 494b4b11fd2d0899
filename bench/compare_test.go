package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// The turn that stands for a contender, as a rank from 0 to 1.
const fastest, median = 0, 0.5

// race gives each contender a turn of batch runs, over and over, and returns the
// nanoseconds of one run. Taking turns puts the machine's noise on all alike.
func race(b *testing.B, rank float64, batch int, contenders ...func()) []float64 {
	turns, random := make([][]time.Duration, len(contenders)), rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		for _, i := range random.Perm(len(contenders)) {
			start := time.Now()
			for range batch {
				contenders[i]()
			}
			turns[i] = append(turns[i], time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op") // it would be the sum of all
	results := make([]float64, len(contenders))
	for i, times := range turns {
		slices.Sort(times)
		results[i] = float64(times[int(rank*float64(len(times)))]) / float64(batch)
	}
	return results
}

// variedJSON returns an object of exactly size bytes, with strings, escapes,
// numbers, booleans and nesting.
func variedJSON(size int) json.RawMessage {
	random := rand.New(rand.NewPCG(3, 4))
	words := []string{"invoice", "Zürich office", `the \"blue\" account`, "DE89370400440532013000", "paid in full on the third", "2026-12-25"}
	text := []byte(`{"step":2,"ok":true,"items":[`)
	for {
		item := fmt.Appendf(nil, `{"id":%d,"note":"%s","price":%.2f,"tags":["%s"],"paid":%t},`,
			random.IntN(1e6), words[random.IntN(len(words))], random.Float64()*1000, words[random.IntN(len(words))], random.IntN(2) == 0)
		if len(text)+len(item)+len(`null],"to":""}`) > size {
			break
		}
		text = append(text, item...)
	}
	text = append(text, `null],"to":"`...)
	return fmt.Appendf(text, `%0*d"}`, size-len(text)-len(`"}`), 0)
}

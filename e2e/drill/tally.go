//go:build unix

package main

import (
	"fmt"
	"slices"
)

// A tally counts flows for the report.
type tally struct {
	ends                       [endOther + 1]int
	flows, onPage              int
	ranTwice, paidTwice        int
	unknown, failed            int // and then tried again
	unwarned, unwarnedFinished int
}

func (t *tally) add(f *flow, e evidence) {
	count := func(counter *int, applies bool) {
		if applies {
			*counter++
		}
	}
	t.flows++
	t.ends[f.end]++
	count(&t.onPage, f.onPage)
	count(&t.ranTwice, e.runs[f.Flow] > f.attempts())
	count(&t.paidTwice, len(e.receipts[f.Flow]) > 1)
	count(&t.unknown, slices.Contains(f.earlier, endUnknown))
	count(&t.failed, slices.Contains(f.earlier, endFailed))
	count(&t.unwarned, f.unwarned)
	count(&t.unwarnedFinished, f.unwarned && f.end == endFinished)
}

// findings returns the report's lines. The first is all that a control needs.
func (t *tally) findings(e evidence) []string {
	return []string{
		fmt.Sprintf("%d flows, %d of them through a page; ran twice on one yes: %d; paid twice: %d", t.flows, t.onPage, t.ranTwice, t.paidTwice),
		fmt.Sprintf("has the result: %d; was quoted the receipt: %d; knows only that it finished: %d; did not run and was told so: %d",
			t.ends[endResult], t.ends[endQuoted], t.ends[endFinished], t.ends[endNotRun]),
		fmt.Sprintf("answered again: %d after an unknown outcome, %d after a failure; runs that found their key used: %d",
			t.unknown, t.failed, e.events[eventPaidEarlier]),
		fmt.Sprintf("got a new link that told of no earlier call: %d, of which %d had finished", t.unwarned, t.unwarnedFinished),
		fmt.Sprintf("replies dropped: %d; replies repeated: %d; failures of the store: %d; flows logged as unknown: %d",
			e.events["dropped"], e.events["repeated"], e.events["failed store"], len(e.unknown)),
	}
}

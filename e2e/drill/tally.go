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
	lasting                    lastingTally
}

func count(counter *int, applies bool) {
	if applies {
		*counter++
	}
}

func (t *tally) add(f *flow, e evidence) {
	t.lasting.add(f, e)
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
	return append([]string{
		fmt.Sprintf("%d flows, %d of them through a page; ran twice on one yes: %d; paid twice: %d", t.flows, t.onPage, t.ranTwice, t.paidTwice),
		fmt.Sprintf("has the result: %d; was quoted the receipt: %d; knows only that it finished: %d; did not run and was told so: %d",
			t.ends[endResult], t.ends[endQuoted], t.ends[endFinished], t.ends[endNotRun]+t.ends[endWithdrawn]),
		fmt.Sprintf("answered again: %d after an unknown outcome, %d after a failure; runs that found their key used: %d",
			t.unknown, t.failed, e.events[eventPaidEarlier]),
		fmt.Sprintf("got a new link that told of no earlier call: %d, of which %d had finished", t.unwarned, t.unwarnedFinished),
		fmt.Sprintf("replies dropped: %d; replies repeated: %d; failures of the store: %d; flows logged as unknown: %d",
			e.events["dropped"], e.events["repeated"], e.events["failed store"], len(e.unknown)),
	}, t.lasting.findings()...)
}

// A lastingTally counts the flows with a withdrawal, a grant or a batch.
type lastingTally struct {
	flows, struck                     int
	withdrawn                         [duringCall + 1]int
	tooLate                           int
	grants, uses, revoked             int
	lost, lostPaid                    int
	batches, ticked, untickedDeclined int
}

func (t *lastingTally) add(f *flow, e evidence) {
	if f.withdraws == never && f.leads == noGroup && f.leader == nil {
		return
	}
	t.flows++
	count(&t.struck, f.struck.Load())
	count(&t.withdrawn[f.withdraws], f.withdrawn)
	count(&t.tooLate, f.withdraws == duringCall && !f.withdrawn)
	count(&t.grants, f.leads == grantGroup && e.runs[f.Flow] > 0)
	count(&t.uses, e.usedAGrant(f))
	count(&t.revoked, f.revoked && f.asked)
	count(&t.lost, f.end == endLost)
	count(&t.lostPaid, f.end == endLost && len(e.receipts[f.Flow]) > 0)
	count(&t.batches, f.leads == batchGroup)
	count(&t.ticked, !f.Grantable && f.withdraws == never && !f.unticked && !f.unlisted)
	count(&t.untickedDeclined, f.unticked && f.declines)
}

func (t *lastingTally) findings() []string {
	return []string{
		fmt.Sprintf("flows with a withdrawal, a grant or a batch: %d, of which %d met a fault", t.flows, t.struck),
		fmt.Sprintf("withdrawn: %d while open, %d after a yes, %d in a race with the call; lost that race: %d",
			t.withdrawn[whileOpen], t.withdrawn[afterYes], t.withdrawn[duringCall], t.tooLate),
		fmt.Sprintf("grants: %d; uses: %d; asked after a revocation: %d; lost a reply and did not call again: %d, of which %d had paid",
			t.grants, t.uses, t.revoked, t.lost, t.lostPaid),
		fmt.Sprintf("batches: %d; requests ticked: %d; left out of a yes: %d", t.batches, t.ticked, t.untickedDeclined),
	}
}

func (t *lastingTally) lacksAKind() bool {
	return min(t.withdrawn[whileOpen], t.withdrawn[afterYes], t.withdrawn[duringCall]+t.tooLate, t.uses, t.revoked, t.ticked, t.untickedDeclined) == 0
}

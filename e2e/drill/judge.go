//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxShown is how many wrong flows an error lists.
const maxShown = 10

// allowedEvents are all that honest clients may cause, beyond pauses, resumes and
// decisions. So no token is ever rejected.
var allowedEvents = []string{"dropped", "repeated", "unknown", "abandoned", "failed store", eventPaidEarlier}

// judge holds what each client was told against what the servers did.
func judge(p plan, flows []*flow, e evidence) (findings []string, _ error) {
	var t tally
	var wrong []error
	strays := maps.Clone(e.unknown)
	for _, f := range flows {
		t.add(f, e)
		delete(strays, f.Flow)
		if fault := e.faultOf(f); fault != "" {
			wrong = append(wrong, fmt.Errorf("flow %d (page %v, attempts %d, runs %d, payments %d) %s; it was told %.300q",
				f.Flow, f.onPage, f.attempts(), e.runs[f.Flow], len(e.receipts[f.Flow]), fault, f.told))
		}
	}
	findings = t.findings(e)
	switch {
	case p.Without == idempotencyKey && t.paidTwice == 0:
		return findings[:1], errors.New("nothing was paid twice without the key, so the drill is blind")
	case p.Without != "" && p.Without != idempotencyKey && t.ranTwice == 0:
		return findings[:1], errors.New("nothing ran twice without the safeguard, so the drill is blind")
	case p.Without != "":
		return findings[:1], nil
	}
	if len(wrong) > maxShown {
		wrong = append(wrong[:maxShown], fmt.Errorf("and %d more flows", len(wrong)-maxShown))
	}
	if len(strays) > 0 {
		wrong = append(wrong, fmt.Errorf("the log has unknown outcomes that belong to no flow: %.300s", fmt.Sprint(strays)))
	}
	for _, event := range slices.Sorted(maps.Keys(e.events)) {
		if !slices.Contains(allowedEvents, event) {
			wrong = append(wrong, fmt.Errorf("the guard reported %q %d times", event, e.events[event]))
		}
	}
	if e.events["dropped"] == 0 || e.events["repeated"] == 0 {
		wrong = append(wrong, errors.New("no reply was dropped and repeated, so the drill is blind"))
	}
	if !p.Failover && e.events[eventPaidEarlier] == 0 {
		wrong = append(wrong, errors.New("no second yes found its payment made, so the drill is blind"))
	}
	if t.lasting.lacksAKind() {
		wrong = append(wrong, errors.New("a kind of withdrawal, grant or batch is missing, so the drill is blind: give it more flows"))
	}
	return findings, errors.Join(wrong...)
}

// faultOf says what is wrong with a flow, or returns "".
func (e evidence) faultOf(f *flow) string {
	receipts, struck := e.receipts[f.Flow], f.struck.Load()
	_, logged := e.unknown[f.Flow]
	paid := len(receipts) > 0
	lasting := cmp.Or(e.faultOfWithdrawal(f), e.faultOfGrant(f), e.faultOfBatch(f))
	switch {
	case e.runs[f.Flow] > f.attempts():
		return "ran twice on one yes"
	case len(receipts) > 1:
		return "was paid twice"
	case f.end == endNone || f.end == endOther:
		return "did not end properly"
	case lasting != "":
		return lasting
	case f.declines && e.runs[f.Flow] > 0:
		return "ran after a no"
	case f.end == endNotRun && !f.declines:
		return "was refused after a yes"
	case f.end != endNotRun && f.end != endWithdrawn && f.end != endLost && !paid:
		return "was told that it had finished, but was not paid"
	case slices.ContainsFunc(f.receipts, func(receipt string) bool { return !slices.Contains(receipts, receipt) }):
		return "has a receipt that is not that of its payment"
	case f.attempts() > 1 && !struck:
		return "had to be confirmed again, with no fault at that moment"
	case f.askedAgain && !struck:
		return "was asked what its user had answered, with no fault at that moment"
	case f.unlisted && !struck && !f.slow.Load():
		return "was missing from the inbox, with no fault at that moment"
	case logged && !struck:
		return "is unknown in the log, with no fault at that moment"
	case (f.end == endFinished || f.unwarned) && !struck && !f.slow.Load():
		return "was not quoted the earlier result, with no fault at that moment"
	case f.Crash != "" && f.attempts() == 1:
		return "outlived its crash"
	case f.failedInCalm.Load():
		return "got an error of the store with no fault under way"
	case f.resent != "" && f.resent != f.told && (!struck || !strings.Contains(f.resent, saysUnknown)):
		return fmt.Sprintf("got %.300q for its spent token", f.resent)
	case slices.Contains(f.earlier, endUnknown) && !logged:
		return "was unknown, but not in the log"
	}
	return e.faultOfAudit(f)
}

func (e evidence) faultOfAudit(f *flow) string {
	counts, unlogged, seen := map[string]int{}, map[string]int{}, map[string]bool{}
	for _, yes := range e.yeses[f.Flow] {
		if seen[yes.Decision] {
			return "has a yes that was audited twice"
		}
		seen[yes.Decision] = true
		counts[yes.Key]++
		if !slices.Contains(e.unknown[f.Flow], yes.Decision) {
			unlogged[yes.Key]++
		}
	}
	known := f.attempts()
	for _, end := range f.earlier {
		if end == endUnknown {
			known--
		}
	}
	for i, key := range f.Questions {
		declined := f.declines && i == len(f.Questions)-1
		if yeses := counts[key]; yeses > f.attempts() || yeses < e.runs[f.Flow] || declined && yeses > 0 {
			return fmt.Sprintf("has %d audited yeses to %q", yeses, key)
		}
		if unlogged[key] > known {
			return "was unknown, but the log lacks the ID of its yes"
		}
	}
	return ""
}

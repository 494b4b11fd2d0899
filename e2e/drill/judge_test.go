//go:build unix

package main

import (
	"strings"
	"testing"
)

// soundRun returns one flow that ran once, with its evidence.
func soundRun() (*flow, *evidence) {
	f := plainFlow(1)
	f.end, f.told, f.resent, f.receipts = endResult, receiptPrefix+"A", receiptPrefix+"A", []string{"A"}
	return f, &evidence{
		receipts: map[int64][]string{1: {"A"}},
		runs:     map[int64]int{1: 1},
		yeses:    map[int64][]entry{1: {{Key: "confirm", Decision: "D"}}},
		canceled: map[int64][]string{},
		unknown:  map[int64][]string{},
		events:   map[string]int{"dropped": 1, "repeated": 1, eventPaidEarlier: 1},
	}
}

func TestTheJudgeFindsEachWrongEnd(t *testing.T) {
	auditAgain := func(e *evidence, id string) { e.yeses[1] = append(e.yeses[1], entry{Key: "confirm", Decision: id}) }
	again := func(f *flow, e *evidence) {
		f.earlier, e.runs[1], e.unknown[1] = []end{endUnknown}, 2, []string{"D"}
		auditAgain(e, "E")
		f.struck.Store(true)
	}
	declined := func(f *flow, e *evidence) {
		f.end, f.declines, f.receipts, e.receipts[1], e.runs[1] = endNotRun, true, nil, nil, 0
	}
	for _, c := range []struct {
		want   string // empty if the flow is sound
		change func(*flow, *evidence)
	}{
		{"", func(*flow, *evidence) {}},
		{"", again},
		{"", func(f *flow, e *evidence) { declined(f, e); e.yeses[1] = nil }},
		{"", func(f *flow, _ *evidence) { f.end = endQuoted }},
		{"", func(f *flow, _ *evidence) { f.end = endFinished; f.slow.Store(true) }},
		{"ran twice", func(_ *flow, e *evidence) { e.runs[1] = 2 }},
		{"paid twice", func(f *flow, e *evidence) { again(f, e); e.receipts[1] = []string{"A", "B"} }},
		{"did not end properly", func(f *flow, _ *evidence) { f.end = endOther }},
		{"did not end properly", func(f *flow, _ *evidence) { f.end = endNone }},
		{"not that of its payment", func(_ *flow, e *evidence) { e.receipts[1] = []string{"B"} }},
		{"not that of its payment", func(f *flow, _ *evidence) { f.end, f.receipts = endQuoted, []string{"A", "B"} }},
		{"was not paid", func(_ *flow, e *evidence) { e.receipts[1] = nil }},
		{"ran after a no", func(f *flow, _ *evidence) { f.end, f.declines = endNotRun, true }},
		{"refused after a yes", func(f *flow, _ *evidence) { f.end = endNotRun }},
		{"confirmed again, with no fault", func(f *flow, e *evidence) { again(f, e); f.struck.Store(false) }},
		{"in the log, with no fault", func(f *flow, e *evidence) { e.unknown[1] = nil; f.slow.Store(true) }},
		{"belong to no flow", func(_ *flow, e *evidence) { e.unknown[0] = nil }},
		{"not quoted", func(f *flow, _ *evidence) { f.end = endFinished }},
		{"not quoted", func(f *flow, _ *evidence) { f.unwarned = true }},
		{"what its user had answered", func(f *flow, _ *evidence) { f.askedAgain = true }},
		{"missing from the inbox", func(f *flow, _ *evidence) { f.unlisted = true }},
		{"outlived its crash", func(f *flow, _ *evidence) { f.Crash = crashAfter }},
		{"error of the store", func(f *flow, _ *evidence) { f.failedInCalm.Store(true) }},
		{"for its spent token", func(f *flow, _ *evidence) { f.resent = saysUnknown }},
		{"0 audited yeses", func(_ *flow, e *evidence) { e.yeses[1] = nil }},
		{"2 audited yeses", func(_ *flow, e *evidence) { auditAgain(e, "E") }},
		{"1 audited yeses", declined},
		{"audited twice", func(f *flow, e *evidence) { again(f, e); e.yeses[1][1].Decision = "D" }},
		{"lacks the ID", func(f *flow, e *evidence) { again(f, e); e.unknown[1] = []string{"F"} }},
		{"not in the log", func(f *flow, e *evidence) { again(f, e); e.unknown = nil }},
		{"rejected replayed", func(_ *flow, e *evidence) { e.events["rejected replayed"] = 1 }},
		{"blind", func(_ *flow, e *evidence) { e.events["dropped"] = 0 }},
		{"blind", func(_ *flow, e *evidence) { e.events[eventPaidEarlier] = 0 }},
	} {
		f, e := soundRun()
		others := soundKinds(e)
		c.change(f, e)
		wantVerdict(t, c.want, append(others.all(), f), e)
	}
}

// wantVerdict takes "" for a run that is sound.
func wantVerdict(t *testing.T, want string, flows []*flow, e *evidence) {
	t.Helper()
	_, err := judge(plan{}, flows, *e)
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestAControlMustShowItsOwnKindOfDouble(t *testing.T) {
	for _, without := range []safeguard{singleUse, replication, idempotencyKey} {
		passes := func(runs int, receipts ...string) bool {
			f, e := soundRun()
			e.runs[1], e.receipts[1] = runs, receipts
			_, err := judge(plan{Without: without}, []*flow{f}, *e)
			return err == nil
		}
		sound, ranTwice, paidTwice := passes(1, "A"), passes(2, "A"), passes(1, "A", "B")
		if keyless := without == idempotencyKey; sound || ranTwice == keyless || paidTwice != keyless {
			t.Errorf("without %s, it passes: with no double %v, with two runs %v, with two payments %v", without, sound, ranTwice, paidTwice)
		}
	}
}

//go:build unix

package main

import (
	"fmt"
	"slices"
	"testing"
)

// kinds has a flow of each kind that a run must have.
type kinds struct{ open, yes, race, giver, use, late, ticked, unticked *flow }

func (k kinds) all() []*flow {
	return []*flow{k.open, k.yes, k.race, k.giver, k.use, k.late, k.ticked, k.unticked}
}

// soundKinds adds their evidence to e.
func soundKinds(e *evidence) kinds {
	giver, ticked := &flow{leads: grantGroup}, &flow{leads: batchGroup}
	k := kinds{
		open: &flow{withdraws: whileOpen}, yes: &flow{withdraws: afterYes}, race: &flow{withdraws: duringCall},
		giver: giver, use: &flow{leader: giver, covered: true}, late: &flow{leader: giver, revoked: true, asked: true, declines: true, end: endNotRun},
		ticked: ticked, unticked: &flow{leader: ticked, unticked: true, declines: true, end: endNotRun},
	}
	for i, f := range k.all() {
		f.transfer = plainFlow(int64(i + 2)).transfer
		f.Grantable = f == giver || f.leader == giver
	}
	for _, f := range []*flow{k.open, k.yes} {
		f.withdrawn, f.end, e.canceled[f.Flow] = true, endWithdrawn, []string{"its own"}
	}
	for _, f := range []*flow{k.race, giver, ticked} {
		e.addRun(f, "")
	}
	e.addRun(k.use, e.yesOf(giver).Decision)
	return k
}

// addRun lets f run and pay, on a yes or on a use of this grant.
func (e *evidence) addRun(f *flow, grant string) {
	id := fmt.Sprint(f.Flow, "/", e.runs[f.Flow])
	e.runs[f.Flow]++
	f.end, e.receipts[f.Flow] = endResult, append(e.receipts[f.Flow], id)
	e.yeses[f.Flow] = append(e.yeses[f.Flow], entry{Key: "confirm", Decision: id, Grant: grant})
}

// loseAWithdrawal gives f a first attempt, whose withdrawal of this decision the store did not note.
func (e *evidence) loseAWithdrawal(f *flow, decision string) {
	f.struck.Store(true)
	f.earlier, e.canceled[f.Flow], e.unknown[f.Flow] = []end{endUnknown}, []string{decision}, []string{decision}
}

func (e *evidence) yesOf(f *flow) *entry { return &e.yeses[f.Flow][0] }

func TestTheJudgeFindsEachWrongWithdrawalGrantAndBatch(t *testing.T) {
	for _, c := range []struct {
		want   string
		change func(kinds, *evidence)
	}{
		{"ran although it was withdrawn", func(k kinds, e *evidence) { e.addRun(k.open, "") }},
		{"ran although it was withdrawn", func(k kinds, _ *evidence) { k.race.withdrawn = true; k.race.struck.Store(true) }},
		{"ran although it was withdrawn", func(k kinds, _ *evidence) { k.race.end = endWithdrawn }},
		{"audited yes although", func(k kinds, e *evidence) { e.yeses[k.yes.Flow] = e.yeses[1] }},
		{"not by its user", func(k kinds, _ *evidence) { k.unticked.end = endWithdrawn }},
		{"disagree", func(k kinds, e *evidence) { e.canceled[k.yes.Flow] = nil }},
		{"disagree", func(k kinds, e *evidence) { e.canceled[k.race.Flow] = []string{"another"} }},
		{"", func(k kinds, e *evidence) { e.loseAWithdrawal(k.race, "another") }},
		{"audited yes although", func(k kinds, e *evidence) { e.loseAWithdrawal(k.race, e.yesOf(k.race).Decision) }},
		{"could not be withdrawn", func(k kinds, _ *evidence) { k.race.withdraws = afterYes }},

		{"0 audited yeses", func(k kinds, e *evidence) { e.yeses[k.use.Flow] = nil }},
		{"ran twice", func(k kinds, e *evidence) { e.addRun(k.use, e.yesOf(k.giver).Decision) }},
		{"nobody gave", func(k kinds, e *evidence) { e.yesOf(k.use).Grant = "" }},
		{"was revoked", func(k kinds, e *evidence) { e.addRun(k.late, e.yesOf(k.giver).Decision) }},
		{"no audited yes of its user", func(k kinds, e *evidence) { e.yesOf(k.use).Grant = e.yesOf(k.ticked).Decision }},
		{"no audited yes of its user", func(k kinds, e *evidence) { e.yesOf(k.ticked).Grant = e.yesOf(k.giver).Decision }},
		{"no ID of its own", func(k kinds, e *evidence) { e.yesOf(k.use).Decision = e.yesOf(k.giver).Decision }},
		{"in spite of a grant", func(k kinds, _ *evidence) { k.late.covered = true }},
		{"", func(k kinds, _ *evidence) { k.late.covered = true; k.late.struck.Store(true) }},
		{"", func(k kinds, _ *evidence) { k.use.end, k.late.end = endLost, endLost }},
		{"ran twice", func(k kinds, e *evidence) { k.use.end, e.runs[k.use.Flow] = endLost, 2 }},

		{"not ticked", func(k kinds, e *evidence) { e.addRun(k.unticked, "") }},
		{"not ticked", func(k kinds, _ *evidence) { k.unticked.declines = false }},
		{"ran after a no", func(k kinds, _ *evidence) { k.ticked.declines = true }},
	} {
		f, e := soundRun()
		k := soundKinds(e)
		c.change(k, e)
		wantVerdict(t, c.want, append(k.all(), f), e)
	}
}

func TestARunMustHaveEachKind(t *testing.T) {
	_, e := soundRun()
	k := soundKinds(e)
	for i, f := range k.all() {
		if f != k.giver { // which a use implies
			wantVerdict(t, "blind", slices.Delete(k.all(), i, i+1), e)
		}
	}
}

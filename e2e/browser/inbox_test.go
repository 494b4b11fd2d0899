package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

const manager = "user-0815"

// newBank returns pages on which anyone but the caller approves.
func newBank(t *testing.T) *pagetest.Site {
	return pagetest.New(t, approve.Options{
		Allow: func(_ context.Context, _ approve.Request, person roundseal.Principal) (bool, error) {
			return person.Subject != pagetest.Caller, nil
		},
		DisplayName: func(_ context.Context, person roundseal.Principal) string {
			return map[string]string{pagetest.Caller: "Accounts payable", manager: "Head of finance"}[person.Subject]
		},
	})
}

func payment(amount int) pagetest.Pause {
	pause := gated("transfer", "Send money", fmt.Sprintf(`{"amount":%d,"currency":"EUR","to":"DE89 3704 0044 0532 0130 00"}`, amount), "")
	pause.Questions[0].Kind, pause.About.Title = journal.Approve, "Send money"
	return pause
}

func branch(name string) pagetest.Pause {
	return pagetest.Pause{Tool: "delete_branch", Arguments: `{"name":"` + name + `"}`, Questions: []parked.Question{
		{Key: "delete", Kind: journal.Approve, Message: "Delete this branch?", Terms: &parked.Terms{By: parked.ByCaller, GrantFor: 10 * time.Minute}},
	}}
}

func (b *tab) tick(request *pagetest.Request) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(`[name=request][value=` + request.Link + `]`)))
}

// inboxStates each have a site of their own.
func inboxStates() []state {
	const comment = "Wrong account: the invoice names one that ends in 0131.\nPlease check it with the supplier."
	as := func(person string, reach func(*tab, *pagetest.Site)) func(*tab) {
		return func(b *tab) {
			b.signIn(person)
			defer b.signIn(pagetest.Caller)
			reach(b, newBank(b.t))
		}
	}
	fill := func(site *pagetest.Site) (first, second *pagetest.Request) {
		site.List(payment(180)).Answer(parked.Decision{Accepted: true}, manager)
		declined := payment(250_000)
		declined.Client = "desktop-app" // or the next would take its place
		site.List(declined).Answer(parked.Decision{Comment: comment}, manager)
		again := payment(250_000)
		again.Questions[0].Earlier = journal.Earlier{Declined: time.Now(), Said: kept.Said{Issuer: pagetest.Issuer, Subject: manager, Comment: comment}}
		first, second = site.List(payment(25_000)), site.List(again)
		site.List(pagetest.Pause{Tool: "import", Arguments: `{"rows":"` + strings.Repeat("row ", 2000) + `"}`})
		site.List(branch("old-login"))
		site.List(pagetest.Form(pagetest.EveryField))
		site.List(branch("tmp")).Grant()
		return first, second
	}
	inbox := func(b *tab, site *pagetest.Site) {
		fill(site)
		b.open(site.BaseURL + "/")
	}
	return []state{
		{"inbox-empty", "Inbox", as(manager, func(b *tab, site *pagetest.Site) { b.open(site.BaseURL + "/") })},
		{"inbox-approver", "Inbox", as(manager, inbox)},
		{"inbox-caller", "Inbox", as(pagetest.Caller, inbox)},
		{"inbox-whole", "Inbox", as(manager, func(b *tab, site *pagetest.Site) {
			for _, pause := range []pagetest.Pause{payments, hebrew, defaulted, previewed} {
				pause.Questions = slices.Clone(pause.Questions)
				for i := range pause.Questions {
					pause.Questions[i].Kind = journal.Approve
				}
				site.List(pause)
			}
			b.open(site.BaseURL + "/")
		})},
		{"batch", "Your answers", as(manager, func(b *tab, site *pagetest.Site) {
			first, second := fill(site)
			b.open(site.BaseURL + "/")
			b.tick(first)
			b.tick(second)
			second.Answer(parked.Decision{Withdrawn: true}, pagetest.Caller)
			b.press("accept")
		})},
		{"own-request", "Waiting for an approver", as(pagetest.Caller, func(b *tab, site *pagetest.Site) { b.open(site.List(payment(25_000)).URL) })},
		{"comment", "Declined", as(pagetest.Caller, func(b *tab, site *pagetest.Site) {
			b.open(site.List(payment(25_000)).Answer(parked.Decision{Comment: comment}, manager).URL)
		})},
		{"withdrawn", "Withdrawn", as(pagetest.Caller, func(b *tab, site *pagetest.Site) {
			b.open(site.List(payment(25_000)).URL)
			b.press("withdraw")
		})},
		{"grant-offered", "Delete", as(pagetest.Caller, func(b *tab, site *pagetest.Site) { b.open(site.List(branch("tmp")).URL) })},
		{"grant-given", "Approved", as(pagetest.Caller, func(b *tab, site *pagetest.Site) { b.open(site.List(branch("tmp")).Grant().URL) })},
	}
}

func TestABatchIsAnsweredByKeyboardWithoutScripts(t *testing.T) {
	b, site := newTab(t), newBank(t)
	call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	first, second, third := site.List(payment(1)), site.List(payment(2)), site.List(payment(3))
	b.signIn(manager)
	b.look(375, "light", 1)
	b.open(site.BaseURL + "/")
	next := kb.Tab + kb.Tab // past a request's box, and its link
	// Enter on a box must not press the first button, which approves.
	b.do(chromedp.KeyEvent(kb.Tab + " " + kb.Enter + next + next + " " + next + "Not these two" + kb.Enter))
	b.load(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter))
	b.wantText("Declined", "Not these two")
	for _, request := range []*pagetest.Request{first, third} {
		if d := request.Decision(); d == nil || d.Accepted || d.Comment != "Not these two" {
			t.Errorf("the decision is %+v", d)
		}
	}
	if b.load(chromedp.Reload()); second.Decision() != nil {
		t.Error("a request that was not ticked is answered")
	}
	b.load(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + kb.Enter))
	if b.wantText("Waiting for you 1"); eval[int](b, `document.querySelectorAll(":checked").length`) != 0 {
		t.Error("a box is ticked")
	}
}

func TestAGrantIsRevokedInTheInbox(t *testing.T) {
	b, site := newTab(t), newBank(t)
	site.List(branch("tmp")).Grant()
	b.open(site.BaseURL + "/")
	b.wantText("delete_branch is allowed with any arguments")
	b.load(chromedp.Click(field("revoke")))
	if b.wantText("is revoked"); eval[bool](b, `!!document.querySelector("[name=revoke]")`) {
		t.Error("the grant is still shown")
	}
}

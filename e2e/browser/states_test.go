package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

func gated(tool, title, arguments, notice string) pagetest.Pause {
	message := gate.Call{Tool: tool, Title: title, Arguments: json.RawMessage(arguments)}.Describe()
	return pagetest.Pause{Tool: tool, Arguments: arguments, Questions: []parked.Question{{Key: "gate", Kind: journal.Require, Message: message, Notice: notice}}}
}

var several = pagetest.Pause{Tool: "book_trip", Questions: []parked.Question{
	{Key: "seat", Message: "Who is travelling?", Schema: json.RawMessage(`{"required":["name"],"properties":{"name":{"type":"string","title":"Full name"},` +
		`"seat":{"type":"string","title":"Seat","enum":["window","aisle"]}}}`)},
	{Key: "pay", Message: "Pay the deposit.", URL: "https://pay.example/checkout?order=8841"},
	{Key: "sure", Message: "Book the trip?\nIt cannot be refunded after Friday.", Kind: journal.Require},
}}

type state struct {
	name, heading string
	reach         func(*tab)
}

func states(site, fourEyes *pagetest.Site) []state {
	const transfer = `{"amount":250,"currency":"EUR","to":"DE89 3704 0044 0532 0130 00"}`
	usual := gated("transfer", "Send money", transfer, "")
	brief := usual
	brief.TTL = 50 * time.Millisecond
	long := gated(strings.Repeat("long_name_", 9), strings.Repeat("A long title. ", 14), fmt.Sprintf(
		`{"%s":1,"key":"%s","body":"Dear customer,\n\n%s\n- amount: 1","accents":"e%s","nested":{"ids":[1,2,3],"html":"<b>https://a.example</b>"},"unseen":"a\u202eb\u200b"}`,
		strings.Repeat("name", 20), strings.Repeat("0f3a", 60), strings.Repeat("This goes on for a while. ", 12), strings.Repeat("\u0301", 30)), "")
	rightToLeft := pagetest.Pause{
		Arguments: `{"to":"شركة النور (12) المحدودة","order":["אחד","שניים",3],"פרטים":{"סכום":10,"עמלה":2}}`,
		Questions: []parked.Question{{Key: "sure", Kind: journal.Approve, Message: "هل تريد تحويل 250 يورو؟\nלא ניתן לבטל את ההעברה.\nThis line is in English."}},
	}
	visit := func(url string) pagetest.Pause {
		return pagetest.Pause{Tool: "connect", Arguments: "{}", Questions: []parked.Question{{Key: "visit", Message: "Connect your calendar.", URL: url}}}
	}
	open := func(pause pagetest.Pause) func(*tab) { return func(b *tab) { b.open(site.Park(pause).URL) } }
	pressed := func(pause pagetest.Pause, script, button string) func(*tab) {
		return func(b *tab) {
			open(pause)(b)
			eval[any](b, script)
			b.press(button)
			b.outlastReload()
		}
	}
	ran := func(round kept.Round) func(*tab) { return func(b *tab) { b.open(site.Park(usual).Ran(round).URL) } }
	now := time.Now().UnixMilli()
	// Past its first minute, so that the page does not reload under the test.
	longRunning := func(b *tab) {
		ran(kept.Round{StartedAtMs: now - 120_000, RenewedAtMs: time.Now().Add(time.Minute).UnixMilli()})(b)
	}
	scoped, noticed := usual, gated("transfer", "Send money", transfer, "")
	scoped.Scope = "production"
	noticed.Questions[0].Earlier = journal.Earlier{Time: time.Now().Add(-time.Hour), Round: "gone", Ending: "finished", Declined: time.Now()}
	refused := pagetest.Form(`{"properties":{"iban":{"type":"string"}}}`)
	refused.Questions[0].Again, refused.Questions[0].Notice = kept.Unfit, "The last answer did not fit: that account is closed."
	const fill = `f = document.forms[0]; f.noValidate = true; f.elements.name.value = "A"; f.count.value = 3; f.email.value = "a@b.example"; f.when.value = "2027-01-31T09:00";`
	return []state{
		{"open", "Send money", open(usual)},
		{"notice", "Send money", open(noticed)},
		{"scope", "Send money", open(scoped)},
		{"long", "Please read this", open(long)},
		{"right-to-left", "250", open(rightToLeft)},
		{"own-list", "Clean up?", open(pagetest.Pause{Arguments: `{"backups":12}`, Questions: []parked.Question{
			{Key: "sure", Kind: journal.Require, Message: "Clean up?\nDeleted for good by `purge`:\n- backups: 12\nKept:\n- logs: 3"},
		}})},
		{"long-list", "Send money", open(gated("transfer", "Send money", `{"to":[`+strings.Repeat(`"אב",`, 60)+`"é"]}`, ""))},
		{"files", "write_files", open(files)},
		{"payments", "pay", open(payments)},
		{"deployment", "apply", open(deployment)},
		{"python", "write_file", open(python)},
		{"hebrew", "send", open(hebrew)},
		{"writing", "send", open(writing)},
		{"deepest", "set", open(deepest)},
		{"defaults", "Send the money?", open(defaulted)},
		{"preview", "Apply this run?", open(previewed)},
		{"changed", "has changed since", func(b *tab) {
			b.open(site.Park(previewed).Ran(kept.Round{Ending: "paused", Again: map[string]kept.Again{"apply": kept.Changed}, NextLink: site.Park(usual).Link}).URL)
		}},
		{"refused-form", "Tell us more", open(refused)},
		{"unseen-default", "Tell us more", open(pagetest.Form(`{"required":["file"],"properties":{"file":{"type":"string","default":"report\u202efdp.exe"}}}`))},
		{"form", "Tell us more", open(pagetest.Form(pagetest.EveryField))},
		{"misfit", "Tell us more", pressed(pagetest.Form(pagetest.EveryField), fill, "accept")},
		{"form-answered", "Answered", pressed(pagetest.Form(pagetest.EveryField), fill+`f.elements.name.value = "Savings club"; f.size.value = "s"`, "accept")},
		{"visit", "Connect", open(visit("https://calendar.example/connect?state=" + strings.Repeat("k7", 30)))},
		{"visit-no-link", "Connect", open(visit("javascript:alert(1)"))},
		{"several", "3 questions", open(several)},
		{"approved", "Approved, and waiting", pressed(usual, "null", "accept")},
		{"declined", "Declined", pressed(usual, "null", "decline")},
		{"canceled", "Canceled", func(b *tab) { b.open(site.Park(usual).Settle(parked.Decision{Canceled: true}).URL) }},
		{"running", "now running", longRunning},
		{"finished", "has finished", ran(kept.Round{Ending: "finished", EndedAtMs: now})},
		{"failed", "failed", ran(kept.Round{Ending: "failed", EndedAtMs: now})},
		{"stopped", "was stopped", ran(kept.Round{Ending: "failed", NotEntered: true, EndedAtMs: now})},
		{"went-on", "another question", ran(kept.Round{Ending: "paused", Next: "next", NextExpiresAtMs: now + 3_600_000})},
		{"went-on-expired", "later question expired", ran(kept.Round{Ending: "paused", Next: "next", NextExpiresAtMs: now})},
		{"outcome-unknown", "unknown", ran(kept.Round{StartedAtMs: now - 20_000, RenewedAtMs: now - 20_000})},
		{"lost", "no longer valid", func(b *tab) { b.open(site.Park(usual).Lose().URL) }},
		{"lost-answer", "no longer valid", func(b *tab) { b.open(site.Park(usual).Settle(parked.Decision{}).Lose().URL) }},
		{"expired", "expired", func(b *tab) { b.open(site.Park(brief).Expire().URL) }},
		{"unused", "not used", func(b *tab) { b.open(site.Park(brief).Settle(parked.Decision{Accepted: true}).Expire().URL) }},
		{"second-answer", "Declined", func(b *tab) {
			request := site.Park(usual)
			b.open(request.URL)
			request.Settle(parked.Decision{})
			b.press("accept")
		}},
		{"not-yours", "not yours", func(b *tab) {
			b.signIn("user-0815")
			defer b.signIn(pagetest.Caller)
			open(usual)(b)
		}},
		{"approved-by-another", "Approved", func(b *tab) { b.open(fourEyes.Park(pagetest.Pause{}).Settle(parked.Decision{Accepted: true}).URL) }},
		{"unknown-link", "not known", func(b *tab) { b.open(site.BaseURL + "/nothing") }},
		{"outage", "cannot be loaded", func(b *tab) {
			request := site.Park(usual)
			site.Store.FailReads.Store(true)
			defer site.Store.FailReads.Store(false)
			b.open(request.URL)
		}},
	}
}

func TestEveryStateIsAccessibleAndFitsTheScreen(t *testing.T) {
	site := pagetest.New(t, approve.Options{SignIn: func(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
		person, err := pagetest.SignIn(w, r)
		if person != nil {
			describeAccount(r.Context(), person)
		}
		return person, err
	}})
	fourEyes := pagetest.New(t, approve.Options{Allow: func(_ context.Context, _ approve.Request, person roundseal.Principal) (bool, error) {
		return person.Subject != pagetest.Caller, nil
	}})
	shared := newTab(t)
	for _, state := range append(states(site, fourEyes), inboxStates()...) {
		t.Run(state.name, func(t *testing.T) {
			b := &tab{t, shared.ctx}
			state.reach(b)
			b.inspect(state.name, state.heading)
		})
	}
}

// describeAccount does what package approve/oidc does.
func describeAccount(ctx context.Context, person *roundseal.Principal) {
	v := web.VisitorIn(ctx)
	v.Name, v.SwitchURL, v.SignOutURL = person.Subject+"@bank.example", v.BaseURL+"/switch", v.BaseURL+"/sign-out"
}

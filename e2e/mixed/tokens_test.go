//go:build unix

package mixed

import "testing"

const (
	showsForms = `{"elicitation":{"form":{}}}`
	yesToBill  = `{"bill":{"action":"accept","content":{"confirm":true}}}`
)

func testToken(t *testing.T, f *fleet) {
	f.assign(t, "ask answer retry anew", func(u *user, on assignment) {
		u.request.Arguments, u.request.Capabilities = `{"confirm":["bill"]}`, showsForms
		answer := u.request.Retry(u.send(on["ask"], u.request), yesToBill)
		u.want(textOf(u.send(on["answer"], answer)), toldPaid)
		retried := u.send(on["retry"], answer)
		u.wantIf(f.keeps, retried.Text(), toldPaid)
		u.wantIf(!f.keeps, retried.Error.Message, "requestState")

		question := string(u.send(on["anew"], u.request).Result.InputRequests["bill"])
		u.want(question, "Pay the bill")
		u.wantIf(f.keeps, question, saysAlready)
		u.wantBooks(1, "bill approved")
	})
}

// The client answers the first question, and the second goes to a page.
func testTokenToPage(t *testing.T, f *fleet) {
	f.assign(t, "ask answer click pick-up retry", func(u *user, on assignment) {
		u.request.Arguments, u.request.Capabilities = `{"confirm":["bill"],"approve":["tip"]}`, showsForms
		answer := u.request.Retry(u.send(on["ask"], u.request), yesToBill)
		link := u.linkIn(textOf(u.send(on["answer"], answer)))
		u.want(u.click(on["click"], link, "accept"), saysApproved, "Pay the tip")
		u.want(u.call(on["pick-up"]), toldPaid)

		retried := u.send(on["retry"], answer)
		switch {
		case !f.keeps:
			u.want(retried.Error.Message, "requestState")
		case on["retry"] == f.old: // the release repeats what it first said
			u.want(textOf(retried), link)
		case on["pick-up"] == f.old:
			u.want(retried.Text(), "already finished, but its reply was not kept")
		default:
			u.want(retried.Text(), toldPaid)
		}
		u.wantBooks(1, "bill approved", "tip approved")
	})
}

// The release neither writes a sending time nor reads one, so with it the refusal stands.
func testUnseenRefusal(t *testing.T, f *fleet) {
	for _, pair := range [][2]*replica{{f.old, f.new}, {f.new, f.old}} {
		u := f.newUser(t)
		u.request.Arguments, u.request.Capabilities, u.request.Client = `{"confirm":["bill"]}`, showsForms, "codex-mcp-client"
		u.want(textOf(u.send(pair[1], u.request.Retry(u.send(pair[0], u.request), `{"bill":{"action":"decline"}}`))), "declined")
		u.wantBooks(0, "bill declined")
	}
}

// The release takes a request that was canceled for one that was declined.
func testRefusedPrompt(t *testing.T, f *fleet) {
	f.assign(t, "park", func(u *user, on assignment) {
		u.request.Capabilities = `{"elicitation":{"url":{}}}`
		prompt := u.send(on["park"], u.request)
		link := u.linkIn(prompt.Body)
		u.want(textOf(u.send(f.new, u.request.Retry(prompt, `{"roundseal.page":{"action":"decline"}}`))), "canceled")
		u.want(u.clickLate(f.old, link, "accept"), saysDeclined)
		u.wantBooks(0, "bill canceled")
	})
}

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

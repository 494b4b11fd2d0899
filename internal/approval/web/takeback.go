package web

import (
	"errors"
	"net/url"

	"github.com/roundseal/roundseal/internal/approval"
)

// revokes reports whether a POST has pressed that button. A form's field may have the same name.
func revokes(posted url.Values) bool { return posted.Has(revokeName) && !posted.Has(buttonName) }

// takeBack lets a request's caller withdraw it, or revoke its grant.
func (x *exchange) takeBack(request *approval.Request, posted url.Values) {
	if revokes(posted) {
		if x.revoke(request.Covers()) {
			x.redirect(request.Link, "")
		}
		return
	}
	sheet, ok := x.sheetOf(request)
	if !ok {
		return
	}
	proposal, wrong := x.propose(posted, sheet.takesComment())
	if wrong != nil {
		x.refuse(wrong)
		return
	}
	ours, err := x.lot.Withdraw(x.r.Context(), request, proposal)
	switch {
	case errors.Is(err, approval.ErrUnnoted): // the guard has logged why
		x.refuse(withdrawalUnnoted)
		return
	case ours:
		x.redirect(request.Link, "")
		return
	case errors.Is(err, approval.ErrUnsure):
		x.fail(withdrawalUnsure, "the store", err)
		return
	case err != nil:
		x.explain(err)
		return
	}
	switch status, ok := x.status(request); {
	case !ok:
	case status.State == approval.Withdrawn: // the second half of a double click
		x.redirect(request.Link, "")
	case status.State == approval.Open: // it was not listed a moment ago
		x.refuse(withdrawalUnsure)
	case isBrowser(x.r):
		x.redirect(request.Link, "?"+queryLate)
	default:
		x.show(request, follower, status, tooLateToWithdraw)
	}
}

// revoke ends the reader's grant. If it returns false, it has answered the HTTP request.
func (x *exchange) revoke(covers string) bool {
	err := x.lot.Revoke(x.r.Context(), x.person, covers)
	if err != nil {
		x.fail(revocationUnsure, "the store", err)
	}
	return err == nil
}

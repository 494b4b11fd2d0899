package web

import "net/http"

// A problem is a page that shows nothing of any request.
type problem struct {
	status int
	outcome
	retry bool // it links back to the request
}

const undecided = "Nothing was decided. "

var (
	unknownLink = &problem{http.StatusNotFound, outcome{neutral, "This link is not known",
		"It may be incomplete, or its request may have ended some time ago. Check that you have the whole link, or ask your assistant for a new one."}, false}
	noLongerValid = &problem{http.StatusGone, outcome{late, titleLost,
		"This server cannot read it any more, and takes no answer to it. Ask the assistant what became of it, and to try again if it is still wanted."}, false}
	notYours = &problem{http.StatusForbidden, outcome{locked, "This request is not yours to answer",
		"It is meant for another account. If you have more than one, sign in with the other, and open the link again."}, false}
	notTheCaller = &problem{http.StatusForbidden, outcome{locked, "This request is not yours to take back",
		undecided + "Only whoever made a request can withdraw it. To say no, decline it."}, true}
	otherAccount = &problem{http.StatusConflict, outcome{locked, "That page was for another account",
		undecided + "You have changed accounts since it was shown, perhaps in another tab."}, true}

	hasBearer = &problem{http.StatusForbidden, outcome{locked, "This page is for a person",
		undecided + "The request came with a bearer token, as a program's does. Give the link to the user, to open in their own browser."}, false}
	crossOrigin = &problem{http.StatusForbidden, outcome{locked, "That answer did not come from this page",
		undecided + "Open the request and answer it there. If you did just that, your browser may be too old: use a current one."}, true}
	wrongHost = &problem{http.StatusForbidden, outcome{locked, "This is not the page's address",
		undecided + "Use the browser tab that was opened for you."}, false}
	wrongMethod = &problem{http.StatusMethodNotAllowed, outcome{trouble, "This page cannot do that",
		undecided + "Open the link in a browser."}, false}

	tooLarge = &problem{http.StatusRequestEntityTooLarge, outcome{trouble, "Your answer is too long",
		undecided + "An answer can be at most 256 KiB. Go back, shorten what you entered, and send it again."}, true}
	malformed = &problem{http.StatusBadRequest, outcome{trouble, "Your answer could not be read",
		undecided + "Open the request, and use one of its buttons."}, true}
	longComment = &problem{http.StatusUnprocessableEntity, outcome{trouble, "Your comment is too long",
		undecided + "A comment can have at most 500 characters. Go back, shorten it, and send it again."}, true}
	longBatch = &problem{http.StatusRequestEntityTooLarge, outcome{trouble, "Too many requests are ticked",
		undecided + "At most 100 can be answered at once."}, true}
	needsItsPage = &problem{http.StatusBadRequest, outcome{neutral, "This request needs its own page",
		undecided + "It has a form, or is too long for the inbox. Open it, and answer it there."}, true}

	allowFailed = &problem{http.StatusInternalServerError, outcome{trouble, "Your permission could not be checked",
		"Nothing was changed. " + tryLater}, true}
	storeDown = &problem{http.StatusServiceUnavailable, outcome{trouble, "The request cannot be loaded right now",
		"Nothing was changed. " + tryLater}, true}
	inboxDown = &problem{http.StatusServiceUnavailable, outcome{trouble, "The inbox cannot be loaded right now",
		"Nothing was changed. " + tryLater}, true}
	cannotShow = &problem{http.StatusInternalServerError, outcome{trouble, "This request cannot be shown",
		undecided + "Tell the people who run this service."}, false}
	unsure = &problem{http.StatusServiceUnavailable, outcome{trouble, "Your answer may not have been saved",
		"Open the request again in a moment. It will show your answer if that was saved, and otherwise ask you again."}, true}
	withdrawalUnsure = &problem{http.StatusServiceUnavailable, outcome{trouble, "The request may not be withdrawn",
		"Its call may still run. Open the request again in a moment, and withdraw it if it still offers that."}, true}
	withdrawalUnnoted = &problem{http.StatusOK, outcome{neutral, "Withdrawn",
		"That approval can no longer be used. But this service failed to note why, so the request's page and the assistant may say that it is still approved, or that its outcome is unknown."}, false}
	revocationUnsure = &problem{http.StatusServiceUnavailable, outcome{trouble, "The grant may not be revoked",
		"Calls may still run under it. Go back in a moment, and revoke it again if it is still shown."}, true}
)

const tryLater = "Try again in a moment. If it keeps happening, tell the people who run this service."

func (x *exchange) refuse(p *problem) {
	v := view{Outcome: &p.outcome, OfferSwitch: p == notYours || p == otherAccount}
	if x.person != nil {
		v.Inbox = x.inboxPath()
	}
	if link := x.link(); p.retry && x.atInbox() {
		v.Next = &Anchor{x.inboxPath(), "Open the inbox again"}
	} else if p.retry && link != "" {
		v.Next = &Anchor{x.path(link), "Open the request again"}
	}
	x.render(x.w, p.status, v)
}

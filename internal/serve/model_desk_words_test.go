package serve_test

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file holds what the model and the person are told in a deskStory against what has happened.

// deskKinds sorts replies by the first of these that they contain.
var deskKinds = []struct{ words, kind string }{
	{baseURL, "link"}, {"asks: ", "asks"}, {"user withdrew", "withdrawn"}, {"declined", "declined"},
	{"an earlier call with the same", "earlier"}, {"deleted", "done"}, {"", "other"},
}

var titlePattern, tagPattern = regexp.MustCompile(`(?s)<h[13].*?</h[13]>`), regexp.MustCompile(`<.*?>`)

func (d *desk) checkReply(c *deskCall, text string) {
	d.Notef("a call for %s ends (dead: %t, gone: %t): %q", c.branch, c.on.Dead(), c.Gone(), text)
	kind := deskKinds[slices.IndexFunc(deskKinds, func(k struct{ words, kind string }) bool { return strings.Contains(text, k.words) })].kind
	c.ended = true
	parked := d.parkedFor(c.branch)
	if e := cmp.Or(c.found, parked); kind == "withdrawn" && e != nil {
		if d.checkWithdrawn(e); c.hadYes && c.began.Before(e.withdrawn) {
			d.Reach(withdrawalBeatsCall)
		}
		e.told = e.told || !c.Gone()
	}
	if c.on.Dead() || c.Gone() {
		return
	}
	d.heard = append(d.heard, kind)
	d.Reach(told(kind))
	if e := c.found; e != nil && (kind == "withdrawn" || kind == "declined") {
		e.refused = cmp.Or(e.refused, time.Now())
	}
	if e := c.found; e != nil && before(e.withdrawn, c.began) && !e.told && time.Now().Before(e.expires) && !c.Hit.Load() {
		d.Failf("errand %d is withdrawn, and its call is not told so", e.id)
	}
	if kind == "link" && parked != nil && strings.Contains(text, parked.link) {
		d.checkListed(c, parked)
	}
	switch unread := c.Hit.Load() && d.Failing(faulty.Get) && d.StruckIn("(*witness).Granted"); {
	case unread && kind == "link":
		d.Reach(grantUnread)
	case unread && c.answers == nil && kind != "done" && kind != "asks": // checkPass judges those
		d.Failf("the store cannot say whether there is a grant, and the call does not ask")
	}
}

// checkShown holds a page or a row, whose loading began then, against e. It returns the title.
func (d *desk) checkShown(e *errand, html string, began time.Time) (title string) {
	title = tagPattern.ReplaceAllString(titlePattern.FindString(html), "")
	d.Notef("errand %d is shown as %q", e.id, title)
	first, right := d.decision(e), true
	switch outcome, _, _ := strings.Cut(title, ","); outcome {
	case "Withdrawn":
		d.checkWithdrawn(e)
	case "Approved":
		right = first.isYes() && !before(e.withdrawn, began)
	case "Declined":
		right = first != nil && first.action == "decline"
	case "This request has expired":
		right = before(e.expires, time.Now()) && !before(e.decided, began)
	case "This request is no longer valid": // a call has taken its answer, and left no record
		right = first != nil && d.spentInSilence() && !before(e.withdrawn, began)
	case "This link is not known":
		right = time.Since(e.expires) > time.Minute
	case "Not answered", "Go on with errand " + strconv.Itoa(e.id) + "?":
		right = began.Before(e.expires) && !before(e.decided, began)
	default:
		right = d.Failing()
	}
	if (title == "Withdrawn" || title == "Declined") && time.Now().Before(e.expires) {
		e.refused = cmp.Or(e.refused, time.Now())
	}
	if !right {
		d.Failf("errand %d is shown as %q, which is not so", e.id, title)
	}
	return title
}

// checkCounts is for a click that is told that it counts, as the second half of a double click is too.
func (d *desk) checkCounts(c *click, e *errand) {
	if first := d.decision(e); c.action == "withdraw" {
		d.checkWithdrawn(e)
	} else if first == nil || first.action != c.action {
		d.Failf("a click on errand %d is told that it counts, and it does not", e.id)
	}
}

// checkUnused is for a click that is told that it came too late.
func (d *desk) checkUnused(c *click, e *errand) {
	if first := d.decision(e); first == c || first == nil && time.Now().Before(e.expires) {
		d.Failf("a click on errand %d is told that it came too late, and it was first", e.id)
	}
}

// checkPress checks the reply to a button on a request's own page.
func (d *desk) checkPress(c *click, e *errand, status int, html string) {
	switch {
	case status == http.StatusSeeOther:
		d.checkCounts(c, e)
	case status == http.StatusConflict || status == http.StatusGone:
		d.checkUnused(c, e)
		if title := d.checkShown(e, html, c.began); c.action == "withdraw" {
			d.checkTooLate(e, title)
		}
	case status == http.StatusBadRequest && c.action == "grant" && !strings.Contains(d.asks, "g"):
	case d.inDoubt() && strings.Contains(html, "may not be withdrawn"):
		d.Reach(withdrawalUnsure)
	case strings.Contains(html, "Nothing was changed") && d.decision(e) == c, status >= http.StatusInternalServerError && !d.inDoubt():
		d.Failf("a click on errand %d is told of a failure that was none", e.id)
	default:
		d.checkShown(e, html, c.began)
	}
}

// checkTooLate checks that a withdrawal loses only to a call, a no or the expiry.
func (d *desk) checkTooLate(e *errand, title string) {
	switch claimed := slices.ContainsFunc(d.calls, func(c *deskCall) bool { return c.branch == e.branch && c.Claimed.Load() }); {
	case strings.HasPrefix(title, "Declined"):
	case claimed:
		d.Reach(withdrawalLate)
	case before(e.expires, time.Now()):
		d.Reach(withdrawalExpired)
	case !d.spentInSilence() && !d.Struck(faulty.Overtaken): // by a second withdrawal, which has yet to say so
		d.Failf("the withdrawal of errand %d has lost, and no call has won", e.id)
	}
}

// checkBatch checks the page that follows a batch: it has one true row for each ticked request.
func (d *desk) checkBatch(c *click, html string, began time.Time) {
	rows, counted := strings.Split(html, "<article")[1:], 0
	if len(rows) != len(c.on) {
		d.Failf("%d requests are ticked, and %d have an outcome", len(c.on), len(rows))
		return
	}
	for i, e := range c.on {
		title := d.checkShown(e, rows[i], began)
		switch own := d.decision(e) == c; {
		case !strings.Contains(rows[i], e.link):
			d.Failf("the row of errand %d leads elsewhere", e.id)
		case strings.Contains(rows[i], "came too late"):
			d.checkUnused(c, e)
			d.Reach(batchExpired)
		case strings.Contains(rows[i], "was not used"):
			d.checkUnused(c, e)
			d.Reach(batchLate)
		case strings.Contains(title, "may not have been saved") && d.inDoubt():
			d.Reach(batchUnsure)
		case strings.Contains(rows[i], "Nothing was") && own:
			d.Failf("a batch has decided errand %d, and says that it has not", e.id)
		case own && title == "Withdrawn": // since
		case own || !d.inDoubt() && title != "This link is not known":
			d.checkCounts(c, e)
			counted++
		}
	}
	if counted > 0 && counted < len(rows) {
		d.Reach(batchSplit)
	}
}

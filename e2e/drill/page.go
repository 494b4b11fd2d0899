//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	pageRunning, pageWithdrawn = "Approved, and now running", "Withdrawn"

	accept, decline, withdraw, grant = "accept", "decline", "withdraw", "grant"

	inbox = "http://any-replica" + pagesPath
)

// pageEnds are the titles by which a page says what became of its call.
var pageEnds = map[string]end{
	"Approved, and the call has finished":  endFinished,
	"Approved, but the call failed":        endFailed,
	"Approved, but the outcome is unknown": endUnknown,
	pageWithdrawn:                          endWithdrawn,
}

var (
	titlePattern = regexp.MustCompile(`<title>(.*?) ·`)
	fieldPattern = regexp.MustCompile(`name="(\w+)" value="([^"]+)"`)
)

// throughPage makes one attempt for a client that cannot be asked. It gets a link,
// the user answers there, and it makes the same call again.
func (c *client) throughPage(ctx context.Context, f *flow) {
	c.call(ctx, f, 1)
	c.follow(ctx, f, "")
}

// call sends f's call with no token, and returns the link that it is left with, or "".
func (c *client) call(ctx context.Context, f *flow, copies int) string {
	f.next = f.firstRequest()
	if f.endWith(c.insist(ctx, f, copies)...); f.end != endNone {
		return ""
	}
	f.asked = true
	return linkPattern.FindString(f.told)
}

// follow goes on from a call's reply. Answered is the link that the user has answered, if any.
// They say no, or withdraw, as often as they are asked, but say yes to one link only.
func (c *client) follow(ctx context.Context, f *flow, answered string) {
	for ; f.end == endNone && ctx.Err() == nil; c.call(ctx, f, f.copies()) {
		link := linkPattern.FindString(f.told)
		if f.button() != decline && f.button() != withdraw && answered != "" && answered != link {
			f.unwarned = f.unwarned || !strings.Contains(f.told, saysEarlier)
			c.lookBack(ctx, f, answered)
			return
		}
		f.askedAgain, answered = f.askedAgain || link == answered, link
		c.press(ctx, f, link, f.button())
	}
}

// collect is for a call whose link the user has answered.
func (c *client) collect(ctx context.Context, f *flow, link string) {
	c.call(ctx, f, f.copies())
	c.follow(ctx, f, link)
}

// button returns the one that the user presses on f's own page.
func (f *flow) button() string {
	switch {
	case f.withdrawn:
		return withdraw
	case f.declines:
		return decline
	case f.leads == grantGroup:
		return grant
	}
	return accept
}

func (c *client) press(ctx context.Context, f *flow, link, button string) {
	c.browse(ctx, f, link, url.Values{"action": {button}})
}

// title returns that of a link's page, or else all of it.
func (c *client) title(ctx context.Context, f *flow, link string) string {
	page := c.browse(ctx, f, link, nil)
	if title := titlePattern.FindStringSubmatch(page); title != nil {
		return title[1]
	}
	return page
}

// offered returns the values of the boxes or buttons with this name in the inbox of f's user.
func (c *client) offered(ctx context.Context, f *flow, name string) (values []string) {
	for _, field := range fieldPattern.FindAllStringSubmatch(c.browse(ctx, f, inbox, nil), -1) {
		if field[1] == name {
			values = append(values, html.UnescapeString(field[2]))
		}
	}
	return values
}

// lookBack is for a user who gets a new link after their yes, and no receipt with it.
// A second yes to a call that finished would pay again, so they ask the first page.
func (c *client) lookBack(ctx context.Context, f *flow, link string) {
	for ; ctx.Err() == nil; time.Sleep(retryPause) {
		if f.told = c.title(ctx, f, link); f.told != pageRunning {
			f.end = cmp.Or(pageEnds[f.told], endOther)
			return
		}
	}
}

// browse is the user's browser behind a load balancer. It posts the form, if there is
// one, and tries until it has a page.
func (c *client) browse(ctx context.Context, f *flow, link string, form url.Values) string {
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	for ; ctx.Err() == nil; time.Sleep(retryPause) {
		request, err := http.NewRequestWithContext(ctx, method, link, strings.NewReader(form.Encode()))
		if err != nil {
			c.fleet.abort(err)
			break
		}
		replica := f.nextReplica()
		request.URL.Host, request.URL.RawQuery = c.fleet.addrs[replica], fmt.Sprint("flow=", f.Flow)
		request.Header = http.Header{
			"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"same-origin"}, signInHeader: {f.user()},
		}
		process := &c.fleet.replicaPhases[replica]
		start, before, processBefore := time.Now(), c.fleet.storePhase.Load(), process.Load()
		response, err := c.http.Do(request)
		f.slow.CompareAndSwap(false, time.Since(start) >= lookupTimeout)
		if err != nil {
			f.struck.CompareAndSwap(false, process.faultSince(processBefore))
			continue
		}
		page, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		switch {
		case c.fleet.storePhase.faultSince(before):
			f.struck.Store(true)
		case response.StatusCode >= http.StatusInternalServerError:
			f.failedInCalm.Store(true)
		}
		if err == nil && response.StatusCode < http.StatusInternalServerError {
			return string(page)
		}
	}
	return ""
}

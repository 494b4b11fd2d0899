//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const pageRunning = "Approved, and now running"

// pageEnds are the titles by which a page says what became of its call.
var pageEnds = map[string]end{
	"Approved, and the call has finished":  endFinished,
	"Approved, but the call failed":        endFailed,
	"Approved, but the outcome is unknown": endUnknown,
}

var titlePattern = regexp.MustCompile(`<title>(.*?) ·`)

// throughPage makes one attempt for a client that cannot be asked. It gets a link,
// the user answers there, and it makes the same call again. The user says no as
// often as they are asked, but says yes to one link only.
func (c *client) throughPage(ctx context.Context, f *flow) {
	f.next = f.firstRequest()
	accepted := ""
	for copies := 1; ctx.Err() == nil; copies = f.copies() {
		replies := c.insist(ctx, f, copies)
		if f.endWith(replies...); f.end != endNone || replies == nil {
			return
		}
		switch link := linkPattern.FindString(f.told); {
		case f.declines:
			c.browse(ctx, f, http.MethodPost, link, "decline")
		case accepted == "" || accepted == link:
			accepted = link
			c.browse(ctx, f, http.MethodPost, link, "accept")
		default:
			f.unwarned = f.unwarned || !strings.Contains(f.told, saysEarlier)
			c.lookBack(ctx, f, accepted)
			return
		}
	}
}

// lookBack is for a user who gets a new link after their yes, and no receipt with it.
// A second yes to a call that finished would pay again, so they ask the first page.
func (c *client) lookBack(ctx context.Context, f *flow, link string) {
	for ; ctx.Err() == nil; time.Sleep(retryPause) {
		f.told = c.browse(ctx, f, http.MethodGet, link, "")
		if title := titlePattern.FindStringSubmatch(f.told); title != nil {
			f.told = title[1]
		}
		if f.told != pageRunning {
			f.end = cmp.Or(pageEnds[f.told], endOther)
			return
		}
	}
}

// browse is the user's browser behind a load balancer. It tries until it has a page.
func (c *client) browse(ctx context.Context, f *flow, method, link, action string) string {
	for ; ctx.Err() == nil; time.Sleep(retryPause) {
		request, err := http.NewRequestWithContext(ctx, method, link, strings.NewReader(url.Values{"action": {action}}.Encode()))
		if err != nil {
			c.fleet.abort(err)
			break
		}
		request.URL.Host, request.URL.RawQuery = c.fleet.addrs[f.nextReplica()], fmt.Sprint("flow=", f.Flow)
		request.Header = http.Header{
			"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"same-origin"}, signInHeader: {f.user()},
		}
		before := c.fleet.storePhase.Load()
		response, err := c.http.Do(request)
		if err != nil {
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

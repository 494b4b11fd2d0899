package serve_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/serve"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file has what the person and the model do in a deskStory.

var buttons = map[string]string{"yes": "accept", "no": "decline", "grant": "grant", "withdraw": "withdraw"}

// step does what one word of a story says. Each letter after its colon is a branch, and
// stands for the call that deletes it, or for that call's newest request.
func (d *desk) step(on *replica, word string) {
	d.Notef("-- %s", word)
	verb, branches, _ := strings.Cut(word, ":")
	switch requests := d.newest(branches); verb {
	case "|":
		d.SpareSoFar()
	case ".":
		d.SpareTheRest()
	case "call":
		d.call(on, branches, nil)
	case "start": // a call that the story does not wait for
		d.Go(func() { d.call(on, branches, nil) })
		time.Sleep(time.Second)
	case "go": // a yes through the client, to the oldest call that waits for one
		if q := d.takeToken(branches); q != nil {
			d.call(on, branches, q)
		}
	case "yes", "no", "grant", "withdraw":
		for _, e := range requests {
			d.press(on, buttons[verb], e)
		}
	case "tick-yes", "tick-no":
		if requests != nil {
			d.tick(on, buttons[strings.TrimPrefix(verb, "tick-")], requests)
		}
	case "view":
		for _, e := range requests {
			d.view(on, e)
		}
	case "revoke":
		d.revoke(on)
	case "until": // so long before the newest request expires
		var expires time.Time
		d.do(func() {
			for _, e := range d.errands {
				expires = cmp.Or(e.expires, expires)
			}
		})
		time.Sleep(max(0, time.Until(expires)) - d.duration(branches))
	default:
		time.Sleep(d.duration(word))
	}
}

func (d *desk) duration(word string) time.Duration {
	pause, err := time.ParseDuration(word)
	if err != nil {
		d.Fatal(err)
	}
	return pause
}

// newest returns the newest request of each branch that has one.
func (d *desk) newest(branches string) (requests []*errand) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for branch := range strings.SplitSeq(branches, "") {
		newest := d.parkedFor(branch)
		for _, e := range slices.Backward(d.errands) {
			if newest == nil && e.branch == branch && e.link != "" {
				newest = e
			}
		}
		if newest != nil {
			requests = append(requests, newest)
		}
	}
	return requests
}

func (d *desk) takeToken(branch string) (q *question) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range d.errands {
		if q == nil && e.branch == branch {
			q, e.token = e.token, nil
		}
	}
	return q
}

// call serves a request, which may answer a question, and checks what the model is told.
func (d *desk) call(on *replica, branch string, answers *question) {
	c := &deskCall{exchange: exchange{&request{on: on, answers: answers, began: time.Now()}}, d: d, branch: branch}
	c.ctx, c.request.Client = faulty.NewClient()
	var token string
	d.do(func() {
		if d.calls = append(d.calls, c); answers != nil {
			token = answers.token
		} else if c.found = d.parkedFor(branch); c.found != nil {
			c.hadYes = d.decision(c.found).isYes()
		}
	})
	r, err := serve.Serve(c.ctx, &on.setup, token, c)
	text := r.Result
	if err != nil {
		text = err.Error()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for key, asked := range r.Questions {
		text, d.errandIn(asked.Message).token = "asks: "+asked.Message, &question{key: key, token: r.State, answer: "accept"}
	}
	d.checkReply(c, text)
}

// fetch gets a page, or posts a click's form there. It returns nil if no reply arrives.
func (d *desk) fetch(on *replica, address string, c *click, form url.Values) *httptest.ResponseRecorder {
	ctx, client := faulty.NewClient()
	r := httptest.NewRequestWithContext(ctx, http.MethodGet, address, strings.NewReader(form.Encode()))
	if c != nil {
		r.Method, c.client, c.began = http.MethodPost, client, time.Now()
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		d.do(func() { r.Header.Set("Click", strconv.Itoa(len(d.clicks))); d.clicks = append(d.clicks, c) })
	}
	page := httptest.NewRecorder()
	on.pages.ServeHTTP(page, r)
	d.Notef("%s %s: %d (dead: %t, gone: %t)", r.Method, form.Get("action"), page.Code, on.Dead(), client.Gone())
	d.do(d.checkDecisions)
	if on.Dead() || client.Gone() {
		return nil
	}
	return page
}

func (d *desk) view(on *replica, e *errand) {
	began := time.Now()
	if page := d.fetch(on, baseURL+"/"+e.link, nil, nil); page != nil {
		d.do(func() { d.checkShown(e, page.Body.String(), began) })
	}
}

// press presses a button on a request's own page, and reads the page that follows.
func (d *desk) press(on *replica, action string, e *errand) {
	c := &click{action: action, on: []*errand{e}}
	if page := d.fetch(on, baseURL+"/"+e.link, c, url.Values{"action": {action}}); page != nil {
		d.do(func() { d.checkPress(c, e, page.Code, page.Body.String()) })
		if page.Code == http.StatusSeeOther {
			d.view(on, e)
		}
	}
}

// tick answers requests in the inbox, and reads the page that follows.
func (d *desk) tick(on *replica, action string, requests []*errand) {
	c, form := &click{action: action}, url.Values{"action": {action}}
	for _, e := range requests {
		if form.Add("request", e.link); !slices.Contains(c.on, e) {
			c.on = append(c.on, e)
		}
	}
	page := d.fetch(on, baseURL+"/", c, form)
	if began := time.Now(); page != nil {
		if page = d.fetch(on, page.Header().Get("Location"), nil, nil); page != nil {
			d.do(func() { d.checkBatch(c, page.Body.String(), began) })
		}
	}
}

// revoke presses that button in the inbox, if there is a grant for it to show.
func (d *desk) revoke(on *replica) {
	held, _ := d.observer.Grants(d.Context(), &alice)
	if len(held.Grants) == 0 {
		return
	}
	c := &click{action: "revoke"}
	switch page := d.fetch(on, baseURL+"/", c, url.Values{"revoke": {held.Grants[0].Covers}}); {
	case page == nil:
	case page.Code == http.StatusSeeOther:
		d.Reach(revoked)
		d.do(func() { c.confirmed = time.Now() })
	case d.Failing() && strings.Contains(page.Body.String(), "may not be revoked"):
		d.Reach(revocationUnsure)
	default:
		d.Failf("a revocation gets the status %d", page.Code)
	}
}

package serve_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/faulty"
)

// This file has what the person and the model do in a story.

// step does what one word of a story says.
func (w *world) step(word string) {
	w.Notef("-- %s", word)
	switch word {
	case "|":
		w.SpareSoFar()
	case "call":
		w.send(w.newRequest(w.Pick(), nil))
	case "start": // a call that the story does not wait for
		x := w.newRequest(w.Pick(), nil)
		w.Go(func() { w.send(x) })
		time.Sleep(time.Second)
	case "gone": // a call whose client has already left
		x := w.newRequest(w.Pick(), nil)
		x.HangUp()
		w.send(x)
	case "leave":
		w.do(func() { last(w.requests).HangUp() })
		time.Sleep(time.Second / 10)
	case "vanish":
		w.do(func() { last(w.requests).vanished = w.http })
	case "yes":
		w.answer("accept")
	case "no":
		w.answer("decline")
	case "retry": // the last token comes again
		var again *question
		w.do(func() {
			for _, x := range w.requests {
				again = cmp.Or(x.answers, again)
			}
		})
		w.send(w.newRequest(w.Pick(), again))
	case "view": // the last two pages
		for _, q := range locked(w, func() []*question { return w.asked[max(0, len(w.asked)-2):] }) {
			if q.onPage {
				w.fetch(w.Pick(), q, http.MethodGet)
			}
		}
	case "idle":
		w.do(func() { w.idle = true })
	case "failing":
		w.do(func() { w.failNext = true })
	default:
		pause, err := time.ParseDuration(word)
		if err != nil {
			w.Fatal(err)
		}
		time.Sleep(pause)
	}
}

// fetch gets a question's page, or posts its answer there, and checks what the page says.
func (w *world) fetch(on *replica, q *question, method string) (status int) {
	ctx, client := faulty.NewClient()
	r := httptest.NewRequestWithContext(ctx, method, q.link, strings.NewReader("action="+locked(w, func() string { return q.answer })))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	page, began := httptest.NewRecorder(), time.Now()
	on.pages.ServeHTTP(page, r)
	if on.Dead() || client.Gone() {
		return http.StatusServiceUnavailable
	}
	_, body, _ := strings.Cut(page.Body.String(), "<main>")
	_, title, _ := strings.Cut(body, "<h1")
	title, _, _ = strings.Cut(title, "</h1>")
	w.Notef("%s of a page of flow %d: %d %s", method, q.flow.id, page.Code, title)
	w.do(func() { w.checkWords(body, q.flow, began) })
	return page.Code
}

// answer answers the newest question. If that has an answer, the model first calls again.
func (w *world) answer(action string) {
	open := func() *question {
		if q := last(w.asked); q != nil && q.answer == "" {
			q.answer, q.sent, q.flow.told = action, time.Now(), q.flow.told && !q.onPage // a page can outlive a call that ended in an error
			return q
		}
		return nil
	}
	q := locked(w, open)
	for try := 0; q == nil; try++ {
		if try == 3 {
			return
		}
		w.send(w.newRequest(w.Pick(), nil))
		q = locked(w, open)
	}
	if !q.onPage {
		w.send(w.newRequest(w.Pick(), q))
		return
	}
	status := w.fetch(w.Pick(), q, http.MethodPost)
	if status == http.StatusServiceUnavailable {
		status = w.fetch(w.Pick(), q, http.MethodPost)
	}
	if status == http.StatusSeeOther {
		w.do(func() { q.saved = true })
	}
}

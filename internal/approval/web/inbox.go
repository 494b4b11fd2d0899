package web

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
)

const (
	pageSize  = 32   // waiting requests, which is as many as one caller can have open
	maxLooked = 1024 // requests that one page looks at, to find those

	// A page starts on no further request after lookFor, and Allow has allowTimeout for each.
	lookFor, allowTimeout = 2 * time.Second, 2 * time.Second
)

// The inbox's queries. They change only what is shown.
const queryAfter, querySent, queryUnticked, queryRevoked = "after", "sent", "unticked", "revoked"

// A listing is the inbox, or the outcomes of a batch.
type listing struct {
	Waiting, Own, Recent []*row
	Grants               []*grantView
	Sent                 []*row

	Later   bool   // it is not the first page
	More    string // the path of the next
	Partial bool   // something could not be read or checked
}

// Ticks reports whether there is a box to tick.
func (l *listing) Ticks() bool {
	return slices.ContainsFunc(l.Waiting, func(r *row) bool { return r.Whole != nil })
}

func (x *exchange) inboxPath() string { return x.path(x.site.inbox()) }

// A search turns the items of lists into rows, each once, for as long as a page may take.
type search struct {
	*exchange
	until   time.Time
	rows    sync.Map
	partial atomic.Bool
}

// A finding has no row if there is none for the reader.
type finding struct {
	*row
	outOfTime bool
}

func (s *search) find(item parked.Item) finding {
	return onceFor(&s.rows, item.Link, func() finding {
		if time.Now().After(s.until) {
			return finding{outOfTime: true}
		}
		row, refusal := s.rowOf(item.Link, false)
		if refusal != nil && refusal.status >= http.StatusInternalServerError {
			s.partial.Store(true)
		}
		return finding{row: row}
	})
}

// note takes the error from reading a list.
func (s *search) note(err error) {
	if err != nil {
		s.logFailure("the store", err)
		s.partial.Store(true)
	}
}

// waiting returns the first page of rows among items that wait for the reader. If there may
// be more, next is the position after which to go on.
func (s *search) waiting(items []parked.Item) (rows []*row, next string) {
	looked := 0
	for wave := range slices.Chunk(items, pageSize+1) {
		for _, found := range approval.Each(wave, s.find) {
			if found.outOfTime || looked == maxLooked || len(rows) == pageSize && found.isWaiting() {
				if looked == 0 {
					s.partial.Store(true)
					return nil, ""
				}
				return rows, approval.Position(items[looked-1])
			}
			if looked++; found.isWaiting() {
				rows = append(rows, found.row)
			}
		}
	}
	return rows, ""
}

// candidates returns the items of both lists that may be open and come after a position, oldest first.
func candidates(own, shared []parked.Item, after string) []parked.Item {
	seen := map[string]bool{}
	items := slices.DeleteFunc(slices.Concat(shared, own), func(item parked.Item) bool {
		twice := seen[item.Link]
		seen[item.Link] = true
		return twice || approval.IsPast(item) || after != "" && approval.Position(item) <= after
	})
	slices.SortFunc(items, approval.OldestFirst)
	return items
}

func (x *exchange) showInbox() {
	query := x.r.URL.Query()
	if query.Has(querySent) {
		x.showSent(query[querySent])
		return
	}
	ctx, s, list := x.r.Context(), &search{exchange: x}, &listing{Later: query.Get(queryAfter) != ""}
	own, ownErr := x.lot.Listed(ctx, x.person)
	if ownErr != nil {
		x.fail(inboxDown, "the store", ownErr)
		return
	}
	shared, err := x.lot.Shared(ctx)
	s.note(err)
	s.until = time.Now().Add(lookFor)

	approval.Each([]func(){
		func() {
			var next string
			if list.Waiting, next = s.waiting(candidates(own, shared, query.Get(queryAfter))); next != "" {
				list.More = x.inboxPath() + "?" + queryAfter + "=" + next
			}
		},
		func() {
			if !list.Later {
				s.addOwn(list, own)
			}
		},
	}, func(part func()) (none struct{}) { part(); return none })

	v := view{List: list}
	if !list.Later {
		held, err := x.lot.Grants(ctx, x.person)
		s.note(err)
		for _, g := range held.Grants {
			list.Grants = append(list.Grants, x.grantView(g))
		}
		// Anyone can make a link with that query.
		if covers := query.Get(queryRevoked); covers != "" && held.Covering(covers) == nil && time.Since(held.RevokedAt) < time.Minute {
			v.Warning = "That grant is revoked. The next such call asks again."
		}
	}
	if query.Has(queryUnticked) {
		v.Warning = "Nothing was ticked, so nothing was decided."
	}
	for _, r := range list.Waiting {
		x.site.visited(r.Link)
	}
	list.Partial = s.partial.Load()
	x.render(x.w, http.StatusOK, v)
}

// addOwn adds the reader's requests that wait for someone else or for their call, and what has ended lately.
func (s *search) addOwn(list *listing, items []parked.Item) {
	for _, found := range approval.Each(items, s.find) {
		switch r := found.row; {
		case found.outOfTime:
			s.partial.Store(true)
		case r == nil || r.isWaiting():
		case r.own && (r.state == approval.Open || r.state == approval.Approved):
			list.Own = append(list.Own, r)
		case len(list.Recent) < approval.MaxRecent:
			list.Recent = append(list.Recent, r)
		}
	}
}

// addInbox lets a request's page lead to the inbox, and to what else waits there.
func (x *exchange) addInbox(v *view, request *approval.Request) {
	toInbox, toNext := x.site.leadsOn(request.Link)
	if toInbox {
		v.Inbox = x.inboxPath()
	}
	if !toNext {
		return
	}
	own, _ := x.lot.Listed(x.r.Context(), x.person) // without these, the link to the inbox remains
	others, _ := x.lot.OpenAmong(x.r.Context(), slices.DeleteFunc(own, func(item parked.Item) bool { return approval.IsPast(item) || item.Link == request.Link }))
	if v.Waiting = len(others); v.Outcome != nil && v.Waiting > 0 {
		if next := x.path(others[0].Link); v.Next == nil || v.Next.URL != next {
			v.NextInLine = &Anchor{next, "Open the next request"}
		}
	}
}

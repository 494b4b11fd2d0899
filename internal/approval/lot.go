// Package approval holds the pauses that wait for a person on a page. Calls park
// and collect them, and a [Site] shows and decides them.
//
//	          ┌─ yes ─▶ Approved ─┬─ a call claims its token ─▶ Taken: the round's history goes on
//	          │                   └─ time runs out ───────────▶ Lapsed
//	Open ─────┼─ no ──▶ Declined ─── a call claims its token ─▶ Taken
//	          └─ time runs out ───▶ Expired
//
//	Open, Approved ── its caller takes it back ─▶ Withdrawn
//	Open, Approved, Declined ── its index no longer lists it ─▶ Lost
//
// A request is three records. The request has the token and the questions. The
// decision is written once, by the first click. The caller's index leads from a
// call to its link. The token's claim alone lets one call have the decision,
// or its caller take a yes back.
//
// Lists lead an inbox to requests, and decide none. A grant lets later calls pass
// without a request.
package approval

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/poll"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/storehint"
)

// A Lot is the requests of one guard at one site. Package approve's Pages is
// defined over it, and so it must stay comparable.
type Lot struct {
	guard  *roundseal.Guard
	site   Site
	always bool
	book   *history.Book

	plain, scoped     wing
	decisions, drafts shelf.Shelf
	lists, grants     shelf.Shelf

	callers *callers
	answers *poll.Group[Status]   // by link
	sweeps  *poll.Group[[]string] // by index
}

// A wing holds requests and their indexes. A replica of an earlier release knows
// only the plain one, and so never acts on a request whose scope or terms it would ignore.
// Terms do not choose the index, since only one for all of a call's requests can
// keep it from being parked twice.
type wing struct {
	initial           string // that its links start with
	indexes, requests shelf.Shelf
}

// A Site is where people answer. It is all that differs between public pages and
// those on the user's own machine.
type Site interface {
	// Name tells sites apart. Those with another name may have other rules of who
	// decides, and so share no request.
	Name() string

	// Admits reports whether caller, which is nil if anonymous, may park.
	Admits(caller *roundseal.Principal) bool

	// Offer returns the address of a link's page for the client to show, or "" if
	// the link is a credential, and Announce opens the page instead.
	Offer(link string) string

	// Announces reports whether Announce does anything.
	Announces() bool

	// Announce passes the address of an open request on, if that is due. Every call
	// that finds the request open calls it. It logs its error, which does not quote the link.
	Announce(ctx context.Context, place *Place, request *Request) error

	// InInbox reports whether Announce has left a link to the inbox of a tab that is open.
	InInbox(link string) bool

	// Answered is told of a request's decision once that is stored, and of its withdrawal.
	Answered(ctx context.Context, request *Request, decision *parked.Decision)

	// Whose returns the names of the list and of the grants that belong to a person, given
	// by [OwnerOf].
	Whose(owner string) (list, grants string)

	// AwaitTab holds up a call's last reply for a moment, if the pages may end with
	// that, and the tab that answered link has yet to load the outcome. If it does,
	// it calls waiting first.
	AwaitTab(ctx context.Context, link string, waiting func())

	// HasAllow reports whether it can let someone other than the caller answer.
	HasAllow() bool

	// Zone is the time zone that people there are told times in.
	Zone() *time.Location
}

// New returns a lot. Always sends every question to a page. It fails if the
// guard's store keeps no records.
func New(guard *roundseal.Guard, site Site, always bool) (*Lot, error) {
	open := shelf.Of(guard.Records)
	l := &Lot{
		guard: guard, site: site, always: always, book: history.Open(open), plain: wing{initial: "a"}, scoped: wing{initial: "s"},
		callers: new(callers), answers: new(poll.Group[Status]), sweeps: new(poll.Group[[]string]),
	}
	if err := open(map[string]*shelf.Shelf{
		record.PageIndex: &l.plain.indexes, record.PageRequest: &l.plain.requests,
		record.ScopedIndex: &l.scoped.indexes, record.ScopedRequest: &l.scoped.requests,
		record.PageDecision: &l.decisions, record.PageDraft: &l.drafts,
		record.PageList: &l.lists, record.PageGrants: &l.grants,
	}); err != nil {
		return nil, err
	}
	return l, nil
}

// Guard returns the guard that seals the lot's records.
func (l *Lot) Guard() *roundseal.Guard { return l.guard }

// Site returns what New was given.
func (l *Lot) Site() Site { return l.site }

// Always reports whether every question goes to a page.
func (l *Lot) Always() bool { return l.always }

// id returns the id of the lot's own record for a link or a caller.
func (l *Lot) id(of string) string { return record.Digest(l.site.Name(), of) }

func (l *Lot) wingFor(scoped bool) wing {
	if scoped {
		return l.scoped
	}
	return l.plain
}

// OwnerOf tells people apart, whatever their OAuth client. Person is nil if anonymous.
func OwnerOf(person *roundseal.Principal) string {
	if person == nil {
		return ""
	}
	return record.Digest(person.Issuer, person.Subject)
}

// writing returns the context for one step of store work on behalf of caller. A
// client that hangs up does not cut it off half-way.
func writing(ctx context.Context, caller *roundseal.Principal) (context.Context, context.CancelFunc) {
	return context.WithTimeout(storehint.For(context.WithoutCancel(ctx), (*storehint.Who)(caller), storehint.Vital), shelf.Timeout)
}

// leaseFor returns the end of a lease. No two are equal, so that its holder knows
// it again if the store took it and then reported an error.
func leaseFor(d time.Duration) time.Time { return time.Now().Add(d + rand.N(time.Millisecond)) }

// Package approval holds the pauses that wait for a person on an approval page.
// Adapters park and collect them, and a [Site] shows and decides them.
package approval

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
)

// linger is how long a page can still say what became of a request that has expired.
const linger = 15 * time.Minute

// A Lot is the requests of one guard. Package approve's Pages is defined over it.
type Lot struct {
	guard                        *roundseal.Guard
	terms                        Terms
	site                         Site
	indexes, requests, decisions *roundseal.Records
}

// Terms say how a lot's pages are used.
type Terms struct {
	// Path is that of the site's address. Lots with another path, or of which only
	// one is Local, have other rules of who may decide, and so share no request.
	Path string

	// Always sends every question to a page.
	Always bool

	// Announces is set if the site's Announce does anything.
	Announces bool

	// Local makes the link a credential, which neither the client nor the log may
	// get, and lets the anonymous caller park.
	Local bool
}

// A Site is the web side of a lot.
type Site interface {
	http.Handler
	Close() error

	// URL returns the address of the page for a link.
	URL(link string) (string, error)

	// Announce passes a request's address on, or opens it in the browser.
	Announce(ctx context.Context, request *Request, url string) error
}

// New returns a lot whose site comes from newSite. It fails if the guard's store
// keeps no records.
func New(guard *roundseal.Guard, terms Terms, newSite func(*Lot) Site) (*Lot, error) {
	l := &Lot{guard: guard, terms: terms}
	for purpose, records := range map[string]**roundseal.Records{
		record.PageIndex: &l.indexes, record.PageRequest: &l.requests, record.PageDecision: &l.decisions,
	} {
		var err error
		if *records, err = guard.Records(purpose); err != nil {
			return nil, err
		}
	}
	l.site = newSite(l)
	return l, nil
}

// id returns the id of the lot's own record for a link or a caller.
func (l *Lot) id(of string) string {
	if l.terms.Local {
		return record.Digest("local", of)
	}
	return record.Digest(l.terms.Path+"/", of)
}

// Guard returns the guard that seals the lot's records.
func (l *Lot) Guard() *roundseal.Guard { return l.guard }

// Terms returns what New was given.
func (l *Lot) Terms() Terms { return l.terms }

// Site returns the lot's web side.
func (l *Lot) Site() Site { return l.site }

// maxTries is more than enough, since each lost race is another's win.
const maxTries = 100

// update replaces a record by what change makes of it, again if another writer
// came between. Change gets nil for a record that is absent or unreadable, and
// returns nil to write nothing.
func update[T parked.Index | parked.Decision](ctx context.Context, records *roundseal.Records, id string, change func(*T) (*T, time.Duration, error)) error {
	for try := range maxTries {
		old, err := records.Get(ctx, id)
		if err != nil {
			return err
		}
		changed, ttl, err := change(parked.Decode[T](old.Value))
		if changed == nil || err != nil {
			return err
		}
		value, err := parked.Encode(changed)
		if err != nil {
			return err
		}
		if _, stored, err := records.Swap(ctx, id, old, value, max(ttl, time.Second)); stored || err != nil {
			return err
		}
		time.Sleep(rand.N(time.Duration(try+1) * time.Millisecond))
	}
	return errors.New("roundseal: too many calls of one caller are changing its approval requests at once")
}

package approval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/report"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/storehint"
	"github.com/roundseal/roundseal/internal/text"
)

const (
	// The list of the requests that Allow decides is in parts, so that one request
	// rewrites little, and replicas seldom write the same record.
	sharedParts = 16
	maxItems    = 256 // in a part, or in a person's list

	// MaxRecent is how many answered or expired requests a person's list keeps. Up to
	// maxPast in all, it also keeps the older ones that are Approved and have not expired.
	MaxRecent, maxPast = 32, 128

	// listTimeout is how long a call or a click waits for the lists.
	listTimeout = 2 * time.Second
)

var errListFull = fmt.Errorf("its list has %d open requests: answer some, or shorten Policy.TTL", maxItems)

// A list is one record of items.
type list struct {
	lot    *Lot
	id     string
	shared bool
	payer  *storehint.Who // of a person's list
}

func (l *Lot) sharedPart(n int) list {
	return list{lot: l, id: l.id("shared " + strconv.Itoa(n)), shared: true}
}

func (l *Lot) sharedPartOf(link string) list {
	return l.sharedPart(int(sha256.Sum256([]byte(link))[0]) % sharedParts)
}

func (l *Lot) listOf(owner string, person *parked.Person) list {
	name, _ := l.site.Whose(owner)
	return list{lot: l, id: l.id("person " + name), payer: (*storehint.Who)(person)}
}

// listsOf returns those that have a request while it is open, the caller's first.
func (l *Lot) listsOf(r *Request) []list {
	lists := []list{l.listOf(r.Owner, r.Caller)}
	if r.OthersAnswer() {
		lists = append(lists, l.sharedPartOf(r.Link))
	}
	return lists
}

// IsPast reports whether the list knows that an item's request is no longer open.
func IsPast(item parked.Item) bool {
	return item.AnsweredAt != 0 || item.ExpiresAt <= time.Now().UnixMicro()
}

func endOf(item parked.Item) time.Time { return time.UnixMicro(max(item.ExpiresAt, item.GoneAt)) }

// OldestFirst is the order of open requests.
func OldestFirst(a, b parked.Item) int {
	if a.ListedAt != b.ListedAt {
		return cmp.Compare(a.ListedAt, b.ListedAt)
	}
	return cmp.Compare(Position(a), Position(b))
}

// Position sorts as OldestFirst does, and does not give the link away.
func Position(item parked.Item) string {
	return fmt.Sprintf("%016x%.4x", item.ListedAt, sha256.Sum256([]byte(item.Link)))
}

// itemsIn returns the items that are not gone: the open ones, oldest first, and then the
// latest of the others. A list that does not open counts as empty, as an index does.
func (ls list) itemsIn(ctx context.Context, stored shelf.Record) ([]parked.Item, error) {
	decoded, err := decode[parked.List](stored)
	switch {
	case decoded != nil:
		return inOrder(decoded.Items), nil
	case errors.Is(err, ErrUnreadable):
		report.Log(ctx, ls.lot.guard, slog.LevelWarn, roundseal.Call{}, "roundseal: an inbox may miss approval requests, because a list of them is damaged, "+
			"or under a key that this replica lacks: unless that key was revoked, give every replica the newest keyring")
		return nil, nil
	}
	return nil, err
}

func inOrder(items []parked.Item) []parked.Item {
	var open, past []parked.Item
	for _, item := range items {
		switch {
		case !time.Now().Before(endOf(item)):
		case IsPast(item):
			past = append(past, item)
		default:
			open = append(open, item)
		}
	}
	slices.SortFunc(open, OldestFirst)
	slices.SortFunc(past, func(a, b parked.Item) int {
		return cmp.Compare(cmp.Or(b.AnsweredAt, b.ExpiresAt), cmp.Or(a.AnsweredAt, a.ExpiresAt))
	})
	kept := 0
	for i, item := range past {
		if i < MaxRecent || kept < maxPast && item.Approved && time.Now().UnixMicro() < item.ExpiresAt {
			open, kept = append(open, item), kept+1
		}
	}
	return open
}

func (ls list) read(ctx context.Context) ([]parked.Item, error) {
	stored, err := ls.lot.lists.Get(ctx, ls.id)
	if err != nil {
		return nil, err
	}
	return ls.itemsIn(ctx, stored)
}

// put brings the list up to date on one item. An answer is never undone.
func (ls list) put(ctx context.Context, item parked.Item) error {
	if ctx = storehint.For(ctx, ls.payer, storehint.NewPage); ls.shared {
		// No caller pays for it, or the first to write it could be refused for everyone.
		ctx, item.GoneAt = storehint.With(ctx, storehint.Hint{}), 0
	}
	return ls.lot.callers.inTurn(ctx, ls.id, func(t *turn) error {
		stored, err := shelf.Update(ctx, ls.lot.lists, ls.id, t.written, func(old shelf.Record) (value []byte, ttl time.Duration, _ error) {
			items, err := ls.itemsIn(ctx, old)
			at := slices.IndexFunc(items, func(other parked.Item) bool { return other.Link == item.Link })
			switch answered := item.AnsweredAt != 0; {
			case err != nil, at >= 0 && !answered, at < 0 && answered && ls.shared:
				return nil, 0, err
			case at >= 0 && ls.shared:
				items = slices.Delete(items, at, at+1)
			case at >= 0:
				items[at].AnsweredAt, items[at].Approved = item.AnsweredAt, item.Approved
			case !answered && len(items) >= maxItems && !IsPast(items[maxItems-1]):
				return nil, 0, errListFull
			default:
				items = append(items, item)
			}
			for _, item := range items {
				ttl = max(ttl, time.Until(endOf(item)))
			}
			value, err = parked.Encode(&parked.List{Items: inOrder(items)})
			return value, max(ttl, time.Second), err
		})
		if err == nil {
			t.written = &stored
		}
		return err
	})
}

// put writes a request to lists, with its decision if it has one. A failure is logged,
// since it costs only a way to the request.
func (l *Lot) put(ctx context.Context, lists []list, r *Request, d *parked.Decision) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listTimeout)
	defer cancel()
	item := parked.Item{Link: r.Link, ListedAt: time.Now().UnixMicro(), ExpiresAt: r.ExpiresAt.UnixMicro(), GoneAt: r.goneAt().UnixMicro()}
	err := errors.Join(Each(lists, func(ls list) error {
		item := item
		if d != nil {
			item.AnsweredAt, item.Approved = d.Time.UnixMicro(), d.Accepted && r.OthersAnswer() && ls.id == lists[0].id
		}
		return ls.put(ctx, item)
	})...)
	if err != nil {
		report.Log(ctx, l.guard, slog.LevelWarn, r.index.call, "roundseal: an inbox may miss an approval request or its answer, which its own page still has",
			slog.String("error", text.Printable(err.Error())))
	}
	return err
}

// List sees that an open request is in its lists. Every call that finds it open does that,
// and so makes good a failure, or a replica of an earlier release. It logs its error.
func (l *Lot) List(ctx context.Context, r *Request) error { return l.put(ctx, l.listsOf(r), r, nil) }

// listAnswered moves a request to the recent answers of its caller, and of whoever answered.
func (l *Lot) listAnswered(ctx context.Context, r *Request, d *parked.Decision) {
	lists := l.listsOf(r)
	if owner := OwnerOf((*roundseal.Principal)(d.Approver)); owner != "" && owner != r.Owner {
		lists = append(lists, l.listOf(owner, d.Approver))
	}
	_ = l.put(ctx, lists, r, d)
}

// Listed returns a person's list: what may be open, oldest first, and then the rest, latest first.
func (l *Lot) Listed(ctx context.Context, person *roundseal.Principal) ([]parked.Item, error) {
	return l.listOf(OwnerOf(person), nil).read(ctx)
}

// Shared returns the items of the requests that Allow decides and that may be open, oldest first.
func (l *Lot) Shared(ctx context.Context) (items []parked.Item, _ error) {
	if !l.site.HasAllow() {
		return nil, nil
	}
	parts, errs := make([]int, sharedParts), make([]error, sharedParts)
	for n := range parts {
		parts[n] = n
	}
	items = slices.Concat(Each(parts, func(n int) (part []parked.Item) {
		part, errs[n] = l.sharedPart(n).read(ctx)
		return part
	})...)
	slices.SortFunc(items, OldestFirst)
	return items, cmp.Or(errs...)
}

package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/storehint"
)

const (
	// These hold for a caller's own requests, and again for those that Allow decides.
	maxOpen   = 32
	maxListed = 8 * maxOpen // with those that are answered and not yet collected

	maxEncodedSize = 2<<20 - 128<<10 // what a store takes, less the record's wrapped key
)

// The errors of [Lot.Park] whose text is fit for the client.
var (
	ErrTooMany          = fmt.Errorf("the caller already has %d approval requests open, or %d that no call has collected", maxOpen, maxListed)
	ErrTooManyForOthers = fmt.Errorf("the caller already has %d requests that wait for an approver, or %d that no call has collected", maxOpen, maxListed)
	ErrTooLarge         = errors.New("its arguments and questions are over the 1 MiB that an approval page takes")
)

// A Pause is what a round of a call has just sealed.
type Pause struct {
	Scope     string
	Call      roundseal.Call
	Round     *roundseal.Round
	Token     string
	Questions []parked.Question
	Tool      parked.Tool
}

// Park stores a pause. From is where the call was last found, or nil, and the new
// request takes that place. If the call is parked under any other link, Park
// returns that place instead.
func (l *Lot) Park(ctx context.Context, pause Pause, from *Place) (*Place, error) {
	// The earlier answers are in this token alone, so a client that hangs up must not lose it.
	ctx, cancel := writing(ctx, pause.Call.Principal)
	defer cancel()
	if from == nil {
		from = &Place{index: l.indexOf(pause.Scope, pause.Call)}
	}
	request := l.newRequest(pause, from.index)
	value, err := request.encode()
	if err != nil {
		return nil, err
	}
	own := parked.Entry{Operation: operationOf(pause.Call), Arguments: arghash.Sum(pause.Call.Arguments), Link: request.Link, ExpiresAt: request.ExpiresAt}
	tooMany := ErrTooMany
	if own.ForOthers = request.OthersAnswer(); own.ForOthers {
		tooMany = ErrTooManyForOthers
	}
	if hasTerms(pause.Questions) {
		own.Operation = parked.WithTerms + own.Operation
	}
	if l.site.Announces() {
		own.AnnounceAt = time.Unix(1, 0).UTC() // at once, whatever a replica's clock says
	}
	// The request is stored before the index, so that no link leads nowhere.
	store := sync.OnceValue(func() (err error) {
		ctx := storehint.For(ctx, (*storehint.Who)(pause.Call.Principal), storehint.NewPage)
		request.stored, err = shelf.Update(ctx, request.wing.requests, l.id(own.Link), new(shelf.Record),
			func(shelf.Record) ([]byte, time.Duration, error) { return value, request.life(), nil })
		return err
	})

	var place *Place
	var listed []parked.Entry
	var answered []string
	add := func(entries []parked.Entry) ([]parked.Entry, bool, error) {
		entries = slices.DeleteFunc(entries, func(e parked.Entry) bool {
			// A call in its second round would lose the answers of its first. So it
			// replaces an entry that is only there to tell of an earlier call.
			over := e.Taken && sameCallAs(own)(e) && pause.Round.ID() != ""
			return e.Link == from.Link || e.Link == own.Link || over
		})
		if place = from.index.placeIn(entries, func() string { return own.Arguments }); place.Link != "" {
			return nil, false, nil
		}
		for i, entry := range entries {
			entries[i].Answered = entry.Answered || slices.Contains(answered, entry.Link)
		}
		listed = slices.DeleteFunc(slices.Clone(entries), func(e parked.Entry) bool { return e.ForOthers != own.ForOthers })
		if isFull(listed) {
			return nil, false, tooMany
		}
		place.Entry, place.Parked = own, request
		return append(entries, own), true, store()
	}
	if entries, ok := from.index.lastSeen(); ok { // store the request now, and not while others wait for their turn
		_, _, _ = add(entries)
	}
	if err = from.index.edit(ctx, add); errors.Is(err, tooMany) {
		if answered = l.answeredAmong(ctx, fmt.Sprint(from.index.id, own.ForOthers), listed); len(answered) > 0 {
			err = from.index.edit(ctx, add)
		}
	}
	if request.stored.Version != nil && (errors.Is(err, tooMany) || err == nil && place.Parked == nil) {
		// Another call won the race, so give the room back.
		_, _, _ = request.wing.requests.Swap(ctx, l.id(own.Link), request.stored, []byte("{}"), time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	return place, nil
}

func hasTerms(questions []parked.Question) bool {
	return slices.ContainsFunc(questions, func(q parked.Question) bool { return q.Terms != nil })
}

func (l *Lot) newRequest(pause Pause, x *index) *Request {
	call, w := pause.Call, l.wingFor(pause.Scope != "" || hasTerms(pause.Questions))
	request := &Request{Link: w.initial + strings.ToLower(rand.Text())[1:], wing: w, index: x, Request: parked.Request{
		Method: call.Method, ProtocolVersion: call.ProtocolVersion, Target: call.Target, Arguments: call.Arguments,
		Caller: (*parked.Person)(call.Principal), Token: pause.Token, Questions: pause.Questions, Tool: pause.Tool,
		Owner: OwnerOf(call.Principal), Index: x.id, Scope: pause.Scope, KeepForMs: pause.Round.Policy().KeepResult.Milliseconds(),
	}}
	request.TokenID, request.ExpiresAt = pause.Round.Next()
	request.ExpiresAt = request.ExpiresAt.Truncate(time.Millisecond) // as in the token
	return request
}

// ShownSize returns the bytes of the request's arguments and questions.
func (r *Request) ShownSize() int {
	size := len(r.Arguments) + len(r.Target)
	for _, q := range r.Questions {
		size += len(q.Message) + len(q.Notice) + len(q.URL) + len(q.Schema) + len(q.Typed)
		for _, preview := range cmp.Or(q.Terms, new(parked.Terms)).Previews {
			size += len(preview.Title) + len(preview.Text)
		}
	}
	return size
}

func (r *Request) encode() ([]byte, error) {
	if r.ShownSize()+len(r.Token) > parked.MaxSize {
		return nil, ErrTooLarge
	}
	value, err := parked.Encode(&r.Request)
	if len(value) > maxEncodedSize {
		return nil, ErrTooLarge
	}
	return value, err
}

func isFull(entries []parked.Entry) bool {
	open := 0
	for _, entry := range entries {
		if !entry.Answered {
			open++
		}
	}
	return open >= maxOpen || len(entries) >= maxListed
}

// answeredAmong returns the links that count as open, but have a decision. A click
// does not write the index, so this is looked up when that seems full. All the
// calls that find it so, and name the same pass, share that.
func (l *Lot) answeredAmong(ctx context.Context, pass string, entries []parked.Entry) []string {
	for answered := range l.sweeps.Readings(ctx, pass, func(ctx context.Context) (answered []string, _ error) {
		for _, entry := range entries {
			if entry.Answered {
				continue
			}
			if stored, _ := l.decisions.Get(ctx, l.id(entry.Link)); stored.Version != nil {
				answered = append(answered, entry.Link)
			}
		}
		return answered, nil
	}) {
		return answered
	}
	return nil
}

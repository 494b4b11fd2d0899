package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// Public has the options of pages that the user's own server serves. Its functions
// are those of approve.Options, where OnAnswer is Answered.
type Public struct {
	Base   *url.URL // with no slash at its end
	Always bool
	SignIn func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error)
	Allow  func(ctx context.Context, request *approval.Request, url string, person roundseal.Principal) (bool, error)
	Notify func(ctx context.Context, request *approval.Request, url string) error

	OnAnswer    func(ctx context.Context, request *approval.Request, url string, decision roundseal.Decision)
	DisplayName func(context.Context, roundseal.Principal) string
}

// NewPublic returns a lot whose pages open for whoever signs in and may answer.
func NewPublic(guard *roundseal.Guard, options Public) (*approval.Lot, error) {
	site := &publicSite{Public: options}
	lot, err := approval.New(guard, site, options.Always)
	site.handler = newHandler(lot, site, options.Base)
	return lot, err
}

type publicSite struct {
	Public
	*handler
}

func (s *publicSite) Name() string                               { return s.Base.Path + "/" }
func (s *publicSite) Offer(link string) string                   { return s.address(link) }
func (s *publicSite) URL(link string) (string, error)            { return s.address(link), nil }
func (s *publicSite) Announces() bool                            { return s.Notify != nil }
func (s *publicSite) HasAllow() bool                             { return s.Allow != nil }
func (*publicSite) Zone() *time.Location                         { return time.UTC }
func (*publicSite) InInbox(string) bool                          { return false }
func (*publicSite) Whose(owner string) (list, grants string)     { return owner, owner }
func (*publicSite) inbox() string                                { return "" }
func (*publicSite) leadsOn(string) (toInbox, toNext bool)        { return true, false }
func (*publicSite) visited(string)                               {}
func (*publicSite) Close() error                                 { return nil }
func (*publicSite) servesHost(*exchange) bool                    { return true }
func (*publicSite) afterClick() time.Duration                    { return 0 }
func (*publicSite) expect(*exchange, string, time.Duration) bool { return true }
func (*publicSite) service() string                              { return "" }
func (*publicSite) AwaitTab(context.Context, string, func())     {}

// Admits refuses the anonymous caller, or strangers would get each other's yes and result.
func (*publicSite) Admits(caller *roundseal.Principal) bool {
	return caller != nil && caller.Subject != ""
}

func (s *publicSite) Announce(ctx context.Context, place *approval.Place, request *approval.Request) error {
	_ = s.lot.List(ctx, request) // first, so that whoever is notified finds it in the inbox
	if s.Notify == nil {
		return nil
	}
	return place.AnnounceOnce(ctx, request, func(ctx context.Context) error {
		if err := recovered(func() error { return s.Notify(ctx, request, s.address(request.Link)) }); err != nil {
			return fmt.Errorf("Options.Notify: %w", err)
		}
		return nil
	})
}

// A click waits for Options.Answered for answeredWait, and that has answeredTimeout in all.
const answeredWait, answeredTimeout = 2 * time.Second, 30 * time.Second

func (s *publicSite) Answered(ctx context.Context, request *approval.Request, decision *parked.Decision) {
	if s.OnAnswer == nil {
		return
	}
	told := make(chan struct{})
	go func() {
		defer close(told)
		ctx, cancel := context.WithTimeout(ctx, answeredTimeout)
		defer cancel()
		for _, answer := range request.Reports(decision) {
			if err := recovered(func() error {
				s.OnAnswer(ctx, request, s.address(request.Link), answer.To(request.Call()))
				return nil
			}); err != nil {
				s.lot.Guard().Fail(ctx, request.Call(), roundseal.CauseNotify,
					errors.New("roundseal: Options.Answered failed, and the answer stands: "+forLog(err)))
			}
		}
	}()
	select {
	case <-told:
	case <-time.After(answeredWait):
	}
}

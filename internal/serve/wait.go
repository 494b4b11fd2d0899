package serve

import (
	"context"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
)

const (
	shortWait   = 4 * time.Second  // some clients give up on a call after 5
	longWait    = 25 * time.Second // many proxies after 30
	longestWait = 4 * time.Minute

	// timeToRun is left to the tool, of the time for which a client is known to wait.
	timeToRun = 10 * time.Second

	// spareWorkers of a transport are not taken by calls that wait at pages.
	spareWorkers = 2

	// A call that only hands over a link is done before its first progress.
	firstProgress, nextProgress = 100 * time.Millisecond, 2 * time.Second

	// progressStep is tiny because progress must grow, and the handler's own may follow.
	progressStep = 1e-6
)

// A wait is all the waiting of one request.
type wait struct {
	ends     time.Time // all its pages share this
	crowded  bool      // waiting on would hold up other calls
	progress float64
	stop     func() // nil unless it is waiting now
}

// startWaiting holds until the end of the loop's step. The client's progress says why.
func (s *server[R, Q]) startWaiting(ctx context.Context, why string) {
	if s.wait.stop != nil {
		return
	}
	s.exchange.Waiting(ctx)
	workers := s.exchange.Client(ctx).Workers
	if workers > 0 {
		s.wait.crowded = int(s.heldWorkers.Add(1)) > workers-spareWorkers
	}
	over, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		s.sendProgress(ctx, why, over)
	}()
	s.wait.stop = func() {
		close(over)
		<-ended // no progress may follow the response
		if workers > 0 {
			s.heldWorkers.Add(-1)
		}
	}
}

func (s *server[R, Q]) stopWaiting() {
	if s.wait.stop != nil {
		s.wait.stop()
		s.wait.stop = nil
	}
}

func (s *server[R, Q]) sendProgress(ctx context.Context, why string, over <-chan struct{}) {
	for pause := firstProgress; ; pause = nextProgress {
		select {
		case <-over:
			return
		case <-time.After(pause):
			s.wait.progress += progressStep
			s.exchange.Progress(ctx, s.wait.progress, why)
		}
	}
}

// waitUntil returns when the request's one wait at pages ends, and starts that if need be.
func (s *server[R, Q]) waitUntil(ctx context.Context, place *approval.Place) time.Time {
	if s.wait.crowded {
		return time.Now()
	}
	if s.wait.ends.IsZero() {
		s.wait.ends = time.Now().Add(s.patience(ctx, place))
	}
	return s.wait.ends
}

// patience returns how long the client is kept waiting at a page. Where the model
// has the link, that is never long, since the person may not have seen it yet.
func (s *server[R, Q]) patience(ctx context.Context, place *approval.Place) time.Duration {
	client := s.exchange.Client(ctx)
	opensItself, known := s.Pages.Site().Offer(place.Link) == "", client.habits().waits
	switch {
	case opensItself && client.Detached:
		return time.Until(place.ExpiresAt)
	case opensItself && known > 0:
		return min(known-timeToRun, longestWait)
	case opensItself || known > 0 || client.Detached || client.refuse(URL) == nil:
		return longWait
	}
	return shortWait
}

package ask

import (
	"context"
	"fmt"
	neturl "net/url"
	"time"

	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/kept"
)

const (
	visitPatience = 25 * time.Second // under the 30 s at which many proxies give up
	visitInterval = 250 * time.Millisecond
)

// Visit asks the user to open url, for a sign-in, a payment or anything else
// that must not pass through the client. It returns nil only once done reports
// true, because accepting is only consent to open the page.
//
// Visit calls done before it asks, and in every later run unless the user has
// refused. After an accept it polls done for up to 25 seconds, and then asks
// again; the visits of one run share that wait. An error from done is returned.
//
// A link can be passed on, so done must establish that this same user finished.
// Keep any nonce in the URL in a [Memo].
func Visit(ctx context.Context, key, message, url string, done func(context.Context) (bool, error)) error {
	current, err := asking.From(ctx)
	if err != nil {
		return err
	}
	if parsed, err := neturl.Parse(url); err != nil || parsed.Scheme == "" || parsed.Host == "" {
		return fmt.Errorf("ask: visit %q: the URL must be absolute, such as https://example.com/pay", key)
	}
	if done == nil {
		return fmt.Errorf("ask: visit %q: done is nil: pass a function that reports whether the user has finished", key)
	}
	question := asking.Question{Key: key, Message: message, URL: url}
	accepted, err := current.Recall(question)
	if err != nil {
		return err
	}
	for {
		finished, err := done(ctx)
		switch {
		case err != nil:
			return err
		case finished:
			current.Record(question, nil)
			return nil
		case accepted == nil:
			return current.Note(question)
		}
		left := time.Until(current.VisitDeadline(visitPatience))
		if left <= 0 {
			return current.Reject(question, asking.Misfit{Why: kept.NotDone})
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(visitInterval, left)):
		}
	}
}

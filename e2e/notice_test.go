package e2e

import (
	"context"
	"testing"
)

// Most clients do not resend a token, so the notice is often all that tells of a call.
func TestANoticeSaysThatACallIsStillRunningAndWakesNobody(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		running, release, finished := make(chan struct{}), make(chan struct{}), make(chan struct{})
		r.serve(keeping(), r.askFirst(require, new(action).after(func(context.Context) error {
			close(running)
			<-release
			return nil
		})))
		retry := r.confirmed()
		go func() { r.send(retry); close(finished) }()
		defer func() { close(release); <-finished }()
		<-running
		r.wantIn(r.asks(r.first, "confirm").Body, "already confirmed", "still running")
		r.neverLogged("unknown")
	})
}

package e2e

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
	"github.com/roundseal/roundseal/replay"
)

var errStoreDown = errors.New("the store is down")

// A hook runs before an operation of the store, which is "claim", "get" or "swap". Its error is the store's.
type hook func(ctx context.Context, operation string) error

// A hookedStore is one replica's way to a store.
type hookedStore struct {
	replay.RecordStore
	hook atomic.Pointer[hook]
}

func (s *hookedStore) always(h hook) { s.hook.Store(&h) }

// once runs h before the next operation of this kind.
func (s *hookedStore) once(kind string, h func(context.Context) error) {
	var done atomic.Bool
	s.always(func(ctx context.Context, operation string) error {
		if operation != kind || done.Swap(true) {
			return nil
		}
		return h(ctx)
	})
}

func (s *hookedStore) before(ctx context.Context, operation string) error {
	if h := s.hook.Load(); h != nil {
		return (*h)(ctx, operation)
	}
	return nil
}

func (s *hookedStore) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	if err := s.before(ctx, "claim"); err != nil {
		return false, err
	}
	return s.RecordStore.Claim(ctx, id, ttl)
}

func (s *hookedStore) Get(ctx context.Context, id string) ([]byte, error) {
	if err := s.before(ctx, "get"); err != nil {
		return nil, err
	}
	return s.RecordStore.Get(ctx, id)
}

func (s *hookedStore) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (bool, error) {
	if err := s.before(ctx, "swap"); err != nil {
		return false, err
	}
	return s.RecordStore.Swap(ctx, id, old, value, ttl)
}

// seeHangUps serves server so that a call's context ends when its client hangs up.
func (r *rig) seeHangUps(server fixture.Server) {
	handler := server.HTTP(false)
	if s, ok := server.(fixture.GoSDK); ok {
		handler = fixture.Authenticate(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server },
			&mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}))
	}
	r.listen(handler)
}

// start sends request in the background. Wait returns its response, and hangUp leaves without one.
func (r *rig) start(request rawclient.Request) (wait func() rawclient.Response, hangUp func()) {
	ctx, cancel := context.WithCancel(r.Context())
	r.Cleanup(cancel)
	done, url := make(chan rawclient.Response, 1), r.url
	go func() {
		response, _ := rawclient.Send(ctx, http.DefaultClient, url, request)
		done <- response
	}()
	return func() rawclient.Response { return <-done }, cancel
}

// A slowAction passes a Require, and then runs until it is released.
type slowAction struct {
	action
	running, release chan struct{}
	finish           func() // releases it
}

func (r *rig) slowAction() *slowAction {
	a := &slowAction{running: make(chan struct{}, 100), release: make(chan struct{})}
	a.finish = sync.OnceFunc(func() { close(a.release) })
	context.AfterFunc(r.Context(), a.finish)
	return a
}

func (a *slowAction) handler() fixture.Handler {
	return a.after(func(ctx context.Context) error {
		err := require(ctx)
		if err == nil {
			a.running <- struct{}{}
			<-a.release
		}
		return err
	})
}

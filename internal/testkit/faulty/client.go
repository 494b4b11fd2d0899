package faulty

import (
	"context"
	"sync/atomic"
)

// A Client is whoever waits for one request, and can hang up.
type Client struct {
	HangUp context.CancelFunc

	Operations      atomic.Int32 // that its request has begun
	Hit             atomic.Bool  // the run's fault has struck its request
	Claimed         atomic.Bool  // its request has spent a token, and knows it
	ClaimedWhenGone atomic.Bool  // it has spent one, and had not begun to when the client left

	ctx context.Context
}

type clientKey struct{}

// NewClient returns a client, and the context of its request.
func NewClient() (context.Context, *Client) {
	c := new(Client)
	c.ctx, c.HangUp = context.WithCancel(context.WithValue(context.Background(), clientKey{}, c))
	return c.ctx, c
}

// Gone reports whether the client has hung up.
func (c *Client) Gone() bool { return c.ctx.Err() != nil }

func clientOf(ctx context.Context) *Client {
	c, _ := ctx.Value(clientKey{}).(*Client)
	return c
}

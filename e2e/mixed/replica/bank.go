package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
)

// previewed is replaced in a build that has approve.Question.
var previewed = func(ctx context.Context, key, _ string) error { return approve.Require(ctx, key, "Pay the "+key+"?") }

// grantable is set in a build that has grants.
var grantable func(ctx context.Context, key string) error

// A bank keeps each user's books in Redis, under keys that the test reads and writes.
type bank struct{ redis *redis.Client }

// pay asks the questions that the arguments name, and adds one to paid:USER.
// It counts each of its rounds in entered:USER.
func (b bank) pay(ctx context.Context, user string, arguments json.RawMessage) (string, error) {
	var in struct {
		Confirm []string // the keys of questions that a client may answer
		Approve []string // and then of those that only a page can
		Preview string   // of one more
		Offer   string   // the key of a Confirm, after which it pays even with a no
		Grant   string   // of a question that offers a grant, or in the release of a last Require
		Hold    bool
	}
	if err := json.Unmarshal(arguments, &in); err != nil {
		return "", err
	}
	b.redis.Incr(ctx, "entered:"+user)
	if in.Grant != "" && grantable != nil {
		if err := grantable(ctx, in.Grant); err != nil {
			return "", err
		}
	} else if in.Grant != "" {
		in.Approve = append(in.Approve, in.Grant)
	}
	for _, key := range in.Confirm {
		if err := ask.Require(ctx, key, "Pay the "+key+"?"); err != nil {
			return "", err
		}
	}
	for _, key := range in.Approve {
		if err := approve.Require(ctx, key, "Pay the "+key+"?"); err != nil {
			return "", err
		}
	}
	if in.Preview != "" {
		if err := previewed(ctx, "plan", in.Preview); err != nil {
			return "", err
		}
	}
	if in.Offer != "" {
		if err := ask.Confirm(ctx, in.Offer, "Add a "+in.Offer+"?"); errors.Is(err, ask.ErrPaused) {
			return "", err
		}
	}
	if in.Hold {
		if err := b.hold(ctx, user); err != nil {
			return "", err
		}
	}
	receipt, err := b.redis.Incr(context.WithoutCancel(ctx), "paid:"+user).Result()
	return fmt.Sprint("receipt ", receipt), err
}

// hold waits for an item in go:USER. It reports its start, and a hang-up, in events:USER.
func (b bank) hold(ctx context.Context, user string) error {
	lasting := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() { b.redis.RPush(lasting, "events:"+user, "hung up") })()
	b.redis.RPush(lasting, "events:"+user, "running")
	return b.redis.BLPop(lasting, time.Minute, "go:"+user).Err()
}

// audit appends to audit:USER. It fails while audit-down:USER exists, and
// outlasts a waiting call's pause between reads while audit-slow:USER does.
func (b bank) audit(ctx context.Context, d roundseal.Decision) error {
	user := d.Call.Principal.Subject
	if b.redis.Exists(ctx, "audit-down:"+user).Val() > 0 {
		return errors.New("the audit log is down")
	}
	if b.redis.Exists(ctx, "audit-slow:"+user).Val() > 0 {
		time.Sleep(300 * time.Millisecond)
	}
	return b.redis.RPush(ctx, "audit:"+user, d.Key+" "+verdictOf(d)+" #"+d.ID).Err()
}

// verdictOf is replaced in a build that has grants.
var verdictOf = func(d roundseal.Decision) string { return string(d.Verdict) }

//go:build unix

package main

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"sync"
)

// granting plays a user who gives a grant with the leader's yes. Two calls use it, a third
// races its revocation, and a fourth comes after that. If one is asked, the user says no.
func (t *traffic) granting(ctx context.Context, leader *flow) {
	t.whole(ctx, leader)
	given := leader.end == endResult
	var calls sync.WaitGroup
	for range 2 {
		f := t.follower(leader)
		f.covered = given
		calls.Go(func() { t.useGrant(ctx, f) })
	}
	calls.Wait()

	buttons := t.offered(ctx, leader, "revoke")
	if leader.unlisted = given && buttons == nil; buttons == nil {
		return
	}
	racing, last := t.follower(leader), t.follower(leader)
	calls.Go(func() { t.useGrant(ctx, racing) })
	t.browse(ctx, leader, inbox, url.Values{"revoke": buttons})
	last.revoked, last.declines = true, true
	t.nowOrLater(ctx, last)
	calls.Wait()
}

func (t *traffic) useGrant(ctx context.Context, f *flow) {
	f.declines = t.call(ctx, f, 1) != ""
	t.follow(ctx, f, "")
	t.conclude(ctx, f)
}

func (e evidence) usedAGrant(f *flow) bool {
	return slices.ContainsFunc(e.yeses[f.Flow], func(yes entry) bool { return yes.Grant != "" })
}

// faultOfGrant leaves it to faultOfAudit that each run has one yes or use of its own.
func (e evidence) faultOfGrant(f *flow) string {
	for _, yes := range e.yeses[f.Flow] {
		gave := func(first entry) bool { return first.Decision == yes.Grant }
		switch {
		case yes.Grant == "" && f.Grantable && f.leader != nil:
			return "has an audited yes that nobody gave"
		case yes.Grant == "":
		case f.revoked:
			return "used a grant that was revoked"
		case !f.Grantable || !slices.ContainsFunc(e.yeses[cmp.Or(f.leader, f).Flow], gave):
			return "used a grant that no audited yes of its user gave"
		case yes.Decision == yes.Grant:
			return "used a grant with no ID of its own"
		}
	}
	if f.covered && f.asked && !f.struck.Load() && !f.slow.Load() && !f.leader.struck.Load() {
		return "was asked in spite of a grant, with no fault at that moment"
	}
	return ""
}

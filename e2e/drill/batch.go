//go:build unix

package main

import (
	"context"
	"net/url"
	"path"
	"slices"
	"sync"
)

// batch plays a user who has three requests, and answers two of them at once in the inbox.
// The third gets the other answer on its own page, which would be too late if the batch had taken it.
func (t *traffic) batch(ctx context.Context, leader *flow) {
	flows := []*flow{leader, t.follower(leader), t.follower(leader)}
	flows[1].declines = leader.declines
	flows[2].declines, flows[2].unticked = !leader.declines, true
	links := make([]string, len(flows))
	var calls sync.WaitGroup
	for i, f := range flows {
		calls.Go(func() { links[i] = t.call(ctx, f, 1) })
	}
	calls.Wait()

	boxes, form := t.offered(ctx, leader, "request"), url.Values{"action": {leader.button()}}
	for i, f := range flows {
		if f.unlisted = !slices.Contains(boxes, path.Base(links[i])); !f.unlisted && !f.unticked {
			form.Add("request", path.Base(links[i]))
		}
	}
	t.browse(ctx, leader, inbox, form)
	leader.share(flows[1:]...)

	for i, f := range flows {
		calls.Go(func() {
			if links[i] != "" {
				if f.unticked || f.unlisted {
					t.press(ctx, f, links[i], f.button())
				}
				t.collect(ctx, f, links[i])
			}
			t.conclude(ctx, f)
		})
	}
	calls.Wait()
}

func (e evidence) faultOfBatch(f *flow) string {
	if f.unticked && (f.declines && e.runs[f.Flow] > 0 || !f.declines && f.end == endNotRun) {
		return "got the answer of a batch in which it was not ticked"
	}
	return ""
}

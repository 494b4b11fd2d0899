//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

// crashEvery adds crashes to a long run, beyond those of its script.
const crashEvery = 2500

// A flow is one transfer, from its first request until its client knows what became of it.
type flow struct {
	transfer
	onPage   bool // its client cannot be asked, so the user answers on a page
	declines bool // the user says no to the last question
	races    bool // the request after the last answer goes to every replica at once

	withdraws moment // when the user takes its request back
	leads     group  // what it starts beside itself
	leader    *flow  // the first of its group, if that is another
	unticked  bool   // it was left out of its group's batch
	covered   bool   // its leader's grant was in force from its start to its end
	revoked   bool   // that grant had been revoked before its start

	next rawclient.Request // the request to send, until it has a reply
	sent atomic.Int64

	earlier  []end // of the attempts before this one
	end      end
	told     string   // the text that ended it
	receipts []string // all that it was given or quoted
	resent   string   // the text that its spent token got at the end of the run, if that was sent
	unwarned bool     // after a yes, it got a new link that told of no earlier call

	withdrawn  bool // its page said so
	asked      bool // it got a link
	askedAgain bool // it got a link that the user had answered
	unlisted   bool // the inbox lacked its request, or its grant

	struck       atomic.Bool // a request of it met a fault
	slow         atomic.Bool // a request of it took longer than the server waits for a lookup
	failedInCalm atomic.Bool
}

// A group is a few flows of one user that belong together.
type group int

const (
	noGroup group = iota
	batchGroup
	grantGroup
)

// attempts returns how often the user went through the questions.
func (f *flow) attempts() int { return len(f.earlier) + 1 }

// endWith takes the most telling of the replies to one request.
func (f *flow) endWith(replies ...rawclient.Response) {
	for _, reply := range replies {
		if receipt := receiptIn(reply.Text()); receipt != "" {
			f.receipts = append(f.receipts, receipt)
		}
		if end := endOf(reply); end >= f.end {
			if f.end, f.told = end, reply.Text(); end == endOther {
				f.told = reply.Body
			}
		}
	}
}

// plainFlow has one question, which its user accepts in the client.
func plainFlow(id int64) *flow {
	return &flow{transfer: transfer{Flow: id, Questions: []string{"confirm"}}}
}

// mixedFlow draws a flow's kind from its number.
func mixedFlow(id int64, p plan) *flow {
	f, draw := plainFlow(id), rand.New(rand.NewPCG(uint64(id), 0))
	f.races = draw.IntN(4) == 0
	if p.Without == singleUse {
		return f
	}
	crashes := id%crashEvery == 0 && !p.Failover
	if p.Without == "" && !crashes {
		switch n := draw.IntN(100); {
		case n < 4:
			return &flow{transfer: f.transfer, onPage: true, races: f.races, leads: batchGroup, declines: draw.IntN(3) == 0}
		case n < 8:
			f.Grantable = true
			return &flow{transfer: f.transfer, onPage: true, leads: grantGroup}
		case n < 20:
			f.onPage, f.withdraws = true, []moment{whileOpen, afterYes, duringCall, duringCall}[n%4]
			return f
		}
	}
	f.onPage, f.declines = draw.IntN(5) == 0, draw.IntN(10) == 0
	if !f.onPage && draw.IntN(4) == 0 {
		f.Questions = []string{"account", "confirm"}
	}
	if crashes {
		f.declines, f.Crash = false, []string{crashBefore, crashAfter}[id/crashEvery%2]
	}
	return f
}

// user is shared by a few flows that run at about the same time. One who gives
// a grant has only its group, since it would cover any other.
func (f *flow) user() string {
	first := cmp.Or(f.leader, f)
	if f.Grantable {
		return fmt.Sprint("giver", first.Flow)
	}
	return fmt.Sprint("user", first.Flow/16)
}

func (f *flow) firstRequest() rawclient.Request {
	arguments, _ := json.Marshal(f.transfer) // strings and a number cannot fail
	r := rawclient.Request{Method: "tools/call", Target: transferTool, Arguments: string(arguments), User: f.user()}
	if f.onPage {
		r.Capabilities = "{}"
	}
	return r
}

func (f *flow) answer(key string) string {
	if f.declines && key == f.Questions[len(f.Questions)-1] {
		return fmt.Sprintf(`{%q:{"action":"decline"}}`, key)
	}
	return fmt.Sprintf(`{%q:{"action":"accept","content":{"confirm":true}}}`, key)
}

// nextReplica goes round, so that no two requests in a row reach the same one.
func (f *flow) nextReplica() int { return int((f.Flow + f.sent.Add(1)) % replicas) }

// share passes on what a request met that f sent for others too.
func (f *flow) share(others ...*flow) {
	for _, other := range others {
		other.struck.CompareAndSwap(false, f.struck.Load())
		other.slow.CompareAndSwap(false, f.slow.Load())
	}
}

func (f *flow) copies() int {
	if f.races {
		return replicas
	}
	return 1
}

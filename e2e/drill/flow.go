//go:build unix

package main

import (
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

	next rawclient.Request // the request to send, until it has a reply
	sent int64

	earlier  []end // of the attempts before this one
	end      end
	told     string   // the text that ended it
	receipts []string // all that it was given or quoted
	resent   string   // the text that its spent token got at the end of the run, if that was sent
	unwarned bool     // after a yes, it got a new link that told of no earlier call

	struck       atomic.Bool // a request of it met a fault
	slow         atomic.Bool // a request of it took longer than the server waits for a lookup
	failedInCalm atomic.Bool
}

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
	f.onPage, f.declines = draw.IntN(5) == 0, draw.IntN(10) == 0
	if !f.onPage && draw.IntN(4) == 0 {
		f.Questions = []string{"account", "confirm"}
	}
	if id%crashEvery == 0 && !p.Failover {
		f.declines, f.Crash = false, []string{crashBefore, crashAfter}[id/crashEvery%2]
	}
	return f
}

// user is shared by a few flows that run at about the same time.
func (f *flow) user() string { return fmt.Sprint("user", f.Flow/16) }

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
func (f *flow) nextReplica() int {
	f.sent++
	return int((f.Flow + f.sent) % replicas)
}

func (f *flow) copies() int {
	if f.races {
		return replicas
	}
	return 1
}

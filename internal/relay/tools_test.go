package relay

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const readOnlyWipe = `{"tools":[{"name":"wipe","annotations":{"readOnlyHint":true}}]}`

// asks reports whether a new client's call of tool is paused, after the server has given
// the relay exactly these pages of its list.
func (w *wire) asks(tool string, pages ...string) bool {
	w.Helper()
	w.client.say(callOf("1", tool, modern))
	for _, page := range pages {
		w.server.answer(w.server.getsOne("tools/list", "2026-07-28"), page)
	}
	if w.server.take() == "" {
		w.client.getsOne("input_required")
		return true
	}
	w.server.say(respond("1", done))
	w.client.gets(respond("1", done))
	return false
}

func (w *wire) want(asks, got bool) {
	w.Helper()
	if got != asks {
		w.Errorf("it asks: %t", got)
	}
}

func (w *wire) change() {
	w.server.say(changed)
	w.client.gets(changed)
}

func TestAnnotationsAreThoseThatTheClientWasLastSent(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.list(someTools)
		w.want(true, w.asks("other", strings.Replace(readOnlyWipe, "{", `{"ttlMs":60000,`, 1)))
		w.want(true, w.asks("wipe"))
		w.list(`{"tools":[],"nextCursor":"2"}`)
		w.passes("2", ask("2", "tools/list", `{"cursor":"2"}`), readOnlyWipe)
		w.want(false, w.asks("wipe"))
		w.want(true, w.asks("read", `{"tools":[]}`))

		w.change()
		w.want(true, w.asks("wipe", someTools))

		// This list may be from before the change.
		w.client.say(ask("3", "tools/list", `{}`))
		w.server.say(changed, respond("3", readOnlyWipe))
		w.server.take()
		w.client.take()
		w.want(true, w.asks("wipe", someTools))
		if got := fmt.Sprint(w.listed[:3]); got != "[[read wipe] [wipe] [wipe]]" {
			w.Error(got)
		}
	})
}

func TestAToolThatSaysNothingClearIsDestructive(t *testing.T) {
	const readOnly = `{"name":"t","annotations":{"readOnlyHint":true}}`
	for tools, asks := range map[string]bool{
		readOnly: false, `5,` + readOnly + `,` + readOnly: false, `{"name":"t","annotations":{"destructiveHint":false}}`: false,
		``: true, `{"name":"t"},` + readOnly: true, readOnly + `,{"name":"t"}`: true, strings.Replace(readOnly, `"t"`, `"T"`, 1): true,
		`{"name":"t","annotations":{"readOnlyHint":"true"}}`: true, `{"name":"t","annotations":{"ReadOnlyHint":true}}`: true,
		`{"name":"t","annotations":{"destructiveHint":null}}`: true,
	} {
		onAWire(t, func(w *wire) {
			if w.asks("t", `{"tools":[`+tools+`]}`) != asks {
				w.Error(tools)
			}
		})
	}
}

func TestTheRelaysOwnList(t *testing.T) {
	onAWire(t, func(w *wire) {
		const next = `{"tools":[],"nextCursor":"2","ttlMs":9000,"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"s","title":"Server"}}}`
		w.want(true, w.asks("wipe", next, next)) // a circle
		w.want(false, w.asks("wipe", next, strings.Replace(readOnlyWipe, "{", `{"ttlMs":5000,`, 1)))
		w.want(false, w.asks("wipe"))
		time.Sleep(6 * time.Second)
		w.want(true, w.asks("wipe", someTools))

		w.client.say(callOf("1", "wipe", strings.Replace(modern, "{", `{"progressToken":1,`, 1)))
		for range maxListings {
			list := w.server.getsOne("tools/list")
			if w.server.say(changed, respond(string(list.ID), readOnlyWipe)); strings.Contains(list.line, "progressToken") {
				w.Error(list.line)
			}
		}
		w.server.gets()
		if got := w.client.take(); !strings.Contains(got, "input_required") || fmt.Sprint(w.named) != "[Server]" {
			w.Error(got, w.named)
		}
	})
}

func TestAnOldServersListHoldsUntilItSaysOtherwise(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.client.say(callOf("1", "wipe"), note)
		w.server.answer(w.server.getsOne(`"params":{}`), readOnlyWipe)
		w.server.gets(callOf("1", "wipe"), note)
		time.Sleep(time.Hour)
		w.passes("2", callOf("2", "wipe"), done)
		w.change()
		w.client.say(callOf("3", "wipe"))
		w.server.getsOne("tools/list")
	})
}

func TestASlowListHoldsUpOnlyCallsAndKeepsTheirOrder(t *testing.T) {
	onAWire(t, func(w *wire) {
		var calls []string
		for id := range 20 {
			calls = append(calls, callOf(fmt.Sprint(id), "read"))
		}
		roots := respond(`"roots"`, `{"roots":[]}`)
		w.client.say(append(calls, roots)...)
		list := w.server.getsOne("tools/list")
		time.Sleep(slowList)
		w.server.gets(roots)
		w.server.answer(list, someTools)
		w.server.gets(calls...)

		w.client.say(callOf("99", "other", modern))
		list = w.server.getsOne("tools/list")
		time.Sleep(listPatience)
		w.server.getsOne(canceled, string(list.ID))
		w.client.getsOne("input_required")
	})
}

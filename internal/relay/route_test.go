package relay

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal/internal/format/parked"
)

func TestLinesPassByteForByteAndInOrder(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(forms)
		fromClient := []string{
			` { "params" : {"arguments":{"a":1.50,"A":"\ud83d","a":"\u00e9<"}, "name":"re\u0061d"},"method":"tools/call", "id":9007199254740993 } ` + "\r",
			note, callOf("2", "read", `"task":{"ttl":1}`), ask("3", "prompts/get", `{"name":"p"}`), ask("4", "resources/read", `{"uri":"a:b\n"}`),
			ask("5", "never/heard", `{"Name":1,"name":2,"requestState":"theirs"}`), respond("0", `{"roots":[]}`), cancelOf("77"), `{}`,
		}
		w.client.say(fromClient...)
		w.server.gets(fromClient...)
		fromServer := []string{
			"Listening!", "", "\xff\r{", `[{"id":2}]`, ask("2", "elicitation/create", `{}`), `{"id":2,"level":"debug"}`,
			`{"result": {"content":[], "n":1e400,"n":"\udc00"} ,"id":9007199254740992}` + "\r", note,
			`{"id":3,"error":{"code":1, "message":"no"}}`, `{"id":2,"result":{"x":NaN}}`, note,
			respond("5", `{"resultType":"input_required","requestState":"theirs"}`), respond("4", `{"ttlMs":9}`), respond("99", `{}`),
			`{"big":"` + strings.Repeat("x", maxLine) + `"}`,
		}
		w.server.say(fromServer...)
		w.client.gets(fromServer...)
		w.passes("2", callOf("2", "read"), done) // each id is free again
		w.passes("9007199254740993", callOf("9007199254740993", "read"), done)

		w.server.sayBytes("no end")
		w.server.end()
		if got := w.client.take(); got != "no end" {
			w.Errorf("%q", got)
		}
	})
}

func TestAnIDIsKnownHoweverTheServerWritesItBack(t *testing.T) {
	for sent, back := range map[string]string{`"\u0061"`: `"a"`, `1.0`: `1`, `-0`: `0`, `1e2`: `100`} {
		onAWire(t, func(w *wire) {
			w.list(someTools)
			w.client.say(callOf(sent, "read", modern))
			w.server.take()
			w.server.say(respond(back, `{"resultType":"input_required","requestState":"plain"}`))
			w.client.getsOne(`"requestState":"1.`)
		})
	}
}

func TestAWaitingCallHoldsUpNoOther(t *testing.T) {
	for _, capabilities := range []string{forms, `{}`} {
		onAWire(t, func(w *wire) {
			w.greet(capabilities)
			w.site.tab = time.Minute
			wipe := callOf("1", "wipe")
			w.client.say(wipe, callOf("2", "read"))
			w.server.gets(callOf("2", "read"))
			if capabilities == forms {
				w.client.say(respond(string(w.client.getsOne("elicitation/create", "Run wipe").ID), yes), note)
				w.server.gets(wipe, note)
				w.server.say(respond("1", done), respond("2", done))
				w.client.gets(respond("1", done), respond("2", done))
				return
			}
			w.click(parked.Decision{Accepted: true})
			w.server.gets(wipe)
			w.server.say(respond("1", done), respond("2", done))
			w.client.gets(respond("2", done))
			time.Sleep(time.Minute)
			w.client.gets(respond("1", done))
		})
	}
}

func TestOwnIDsAreNobodyElses(t *testing.T) {
	seen := map[string]bool{}
	for range 2 {
		onAWire(t, func(w *wire) {
			w.greet(forms)
			w.client.say(callOf("1", "other"))
			list := w.server.getsOne("tools/list")
			w.server.answer(list, someTools)
			question := w.client.getsOne("elicitation/create")
			seen[string(list.ID)], seen[string(question.ID)] = true, true

			// Neither the server's answer nor a guess is the person's.
			w.server.answer(question, yes)
			w.client.say(respond("1", yes))
			w.server.gets(respond("1", yes))
			w.client.take()
			w.client.answer(question, `{"action":"decline"}`)
			w.client.getsOne("declined")

			w.client.answer(question, yes)
			w.server.answer(list, someTools)
			w.server.gets()
			w.client.gets()
		})
	}
	if len(seen) != 4 {
		t.Error(seen)
	}
}

func TestWhileTheClientDoesNotReadTheServerIsNotRead(t *testing.T) {
	for _, first := range []string{note, respond("1", done)} {
		onAWire(t, func(w *wire) {
			w.list(someTools)
			w.client.say(callOf("1", "read"))
			w.client.stalled = make(chan struct{})
			for _, line := range []string{first, note, note} {
				w.server.say(line)
			}
			if unread := len(w.server.says); unread != 2 {
				w.Errorf("%d lines are unread", unread)
			}
			close(w.client.stalled)
			w.client.gets(first, note, note)
		})
	}
}

func TestAClientThatEndsStillGetsWhatTheServerHas(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(`{}`)
		w.client.say(callOf("1", "wipe"), callOf("2", "read"), callOf("3", "later"))
		w.client.end()
		_, list, _ := strings.Cut(w.server.take(), "\n")
		time.Sleep(2 * slowList)
		w.server.say(respond(string(parseMessage([]byte(list), "").get("id")), `{"tools":[{"name":"later","annotations":{"readOnlyHint":true}}]}`))
		w.server.gets(callOf("3", "later"))
		if !w.server.closed {
			w.Error("the server's input is open")
		}
		w.click(parked.Decision{Accepted: true})
		w.server.say(respond("2", done), respond("3", done))
		w.client.gets(respond("2", done), respond("3", done))
		if w.decisions != nil {
			w.Errorf("a call that had left took its answer: %v", w.decisions)
		}
	})
}

func TestTheSessionEndsWithTheServerOrWithAClientThatIsGone(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(forms)
		w.client.say(callOf("1", "wipe"), callOf("2", "read"))
		w.server.end()
		select {
		case <-w.done:
		default:
			w.Error("it goes on")
		}
	})
	onAWire(t, func(w *wire) {
		w.client.broken = true
		w.server.say(note)
		if synctest.Wait(); !w.server.closed {
			w.Error("the server's input is open")
		}
	})
}

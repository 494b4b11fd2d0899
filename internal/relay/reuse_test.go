package relay

import (
	"testing"
	"time"
)

// afterGivingUp runs test after each way in which the server can still owe a response with the id 3.
func afterGivingUp(t *testing.T, test func(*wire)) {
	for name, giveUp := range map[string]func(*wire){
		"a canceled request": func(w *wire) { w.client.say(ask("3", "echo", readOnlyWipe), cancelOf("3")) },
		"a canceled call":    func(w *wire) { w.client.say(callOf("3", "read", modern), cancelOf("3")) },
		"two requests with one id": func(w *wire) {
			w.client.say(ask("3", "echo", readOnlyWipe))
			w.server.take()
			w.passes("3", ask("3", "ping", `{}`), `{}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onAWire(t, func(w *wire) {
				w.list(someTools)
				giveUp(w)
				time.Sleep(2 * lastWord)
				w.server.take()
				test(w)
			})
		})
	}
}

func TestALateResponseIsNotTakenForTheToolList(t *testing.T) {
	afterGivingUp(t, func(w *wire) {
		w.passes("3", ask("3", "tools/list", `{}`), readOnlyWipe)
		w.want(true, w.asks("wipe", someTools))
	})
}

func TestALatePauseIsNotTakenForAnotherResponse(t *testing.T) {
	afterGivingUp(t, func(w *wire) {
		w.client.say(ask("3", "slow", `{}`))
		w.server.say(respond("3", pause))
		w.client.gets()
	})
}

// Or the state and the question of one call would be sealed for another's arguments.
func TestALateResponseIsNotTakenForAnotherCalls(t *testing.T) {
	for _, late := range []string{pause, `{"content":[],"late":true}`} {
		afterGivingUp(t, func(w *wire) {
			w.client.say(callOf("3", "read", modern, `"arguments":{"other":true}`))
			call := w.server.getsOne("other")
			w.server.say(respond("3", late))
			w.client.gets()
			w.server.answer(call, done)
			w.client.gets(respond("3", done))
		})
	}
}

func TestAnIDIsFreeOnceItsLateResponseHasCome(t *testing.T) {
	afterGivingUp(t, func(w *wire) {
		w.server.say(respond("3", done))
		w.client.gets(respond("3", done))
		w.passes("3", callOf("3", "read", modern), done)
	})
}

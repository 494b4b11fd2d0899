package relay

import (
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/roundseal/roundseal/internal/format/parked"
)

const pause = `{"resultType":"input_required","requestState":"plain","_meta":{"n":9007199254740993},"inputRequests":{"q":{"method":"elicitation/create",` +
	`"params":{"message":"Sure?","requestedSchema":{"type":"object","properties":{"confirm":{"type":"boolean"}}}}}}}`

func resume(id, tool string, paused heard, key string) string {
	return callOf(id, tool, modern, `"requestState":"`+paused.Result.RequestState+`"`, `"inputResponses":{"`+key+`":`+yes+`,"unasked":`+yes+`}`)
}

func TestTheServerGetsOnlyItsOwnStateAndWhatItAskedFor(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.list(someTools)
		w.client.say(callOf("1", "wipe", modern, `"inputResponses":{"gate.Destructive":`+yes+`}`))
		w.client.say(resume("2", "wipe", w.client.getsOne(`"resultType":"input_required"`, "Run wipe"), "gate.Destructive"))
		w.server.gets(callOf("2", "wipe", modern))

		w.server.say(respond("2", pause))
		paused := w.client.getsOne(`"requestState":"1.`, "Sure?", "9007199254740993")
		w.client.say(resume("3", "wipe", paused, "q"))
		w.server.gets(callOf("3", "wipe", modern, `"requestState":"plain"`, `"inputResponses":{"q":`+yes+`}`))
		w.server.say(respond("3", done))
		w.client.gets(respond("3", done))

		w.client.say(resume("4", "wipe", paused, "q"))
		w.client.gets(respond("4", done))
		w.client.say(callOf("5", "read", modern, `"requestState":"plain"`))
		w.client.getsOne("-32602")
		w.client.say(callOf("6", "read", modern, `"inputResponses":{"q":`+yes+`}`))
		w.server.gets(callOf("6", "read", modern))

		w.server.say(respond("6", `{"resultType":"input_required"}`))
		w.client.say(callOf("7", "read", modern, `"requestState":"`+w.client.getsOne(`"requestState":"1.`).Result.RequestState+`"`))
		w.server.gets(callOf("7", "read", modern))
	})
}

func TestPlainStateNeverReachesTheClient(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.list(someTools)
		for result, want := range map[string]string{strings.Replace(pause, "resultType", "x", 1): `"requestState":"1.`, `{"x":NaN,"requestState":"plain"}`: "Internal error"} {
			w.client.say(callOf("1", "read", modern))
			w.server.say(respond("1", result))
			if got := w.client.getsOne(want); strings.Contains(got.line, "plain") {
				w.Error(got.line)
			}
		}
		w.client.say(callOf("2", "read", modern), cancelOf("2"))
		time.Sleep(2 * lastWord)
		w.server.say(respond("2", pause))
		w.client.gets()
		if log := w.log.take(); !strings.Contains(log, "was dropped") {
			w.Error(log)
		}
	})
}

func TestAResultWithNoTypeThatAsksNothingEndsItsCall(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(forms)
		w.passes("1", callOf("1", "read"), `{"content":[],"requestState":"queued","inputRequests":{}}`)
		w.server.gets()
	})
}

func TestACallThatIsCanceledAfterItsYesNeverReachesTheServer(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(`{}`)
		w.client.say(callOf("1", "wipe"))
		w.server.say(changed)
		w.click(parked.Decision{Accepted: true})
		list := w.server.getsOne("tools/list")
		w.client.say(cancelOf("1"))
		w.server.answer(list, someTools)
		w.server.gets()
		w.client.gets(changed)

		w.client.say(callOf("2", "wipe"))
		w.client.getsOne("This call did not run", "canceled the call before it could start")
		w.server.gets()
	})
}

func TestNothingOfACallIsKeptOnceItHasEnded(t *testing.T) {
	var c crew
	defer c.finish()
	line := new([1 << 10]byte)
	held := weak.Make(line)
	c.start(func() { line[0]++ })
	c.jobs.Wait()
	if runtime.GC(); held.Value() != nil {
		t.Error("the idle goroutine holds its last job")
	}
}

func TestALaterRoundOfOneRequestHasAnIDOfItsOwn(t *testing.T) {
	for _, ending := range []string{"result", "error", "cancel"} {
		onAWire(t, func(w *wire) {
			w.greet(forms)
			w.client.say(callOf("1", "read"))
			w.server.take()
			w.server.say(respond("1", pause))
			w.client.answer(w.client.getsOne("Sure?"), yes)
			second := w.server.getsOne(`"id":"roundseal-`, `"requestState":"plain"`)
			if ending == "cancel" {
				w.client.say(cancelOf("1"))
				w.server.getsOne(canceled, string(second.ID))
				return
			}
			w.server.say(`{"` + ending + `": {"n": 1.0}, "id" : ` + string(second.ID) + ` }`)
			w.client.gets(`{"` + ending + `": {"n": 1.0}, "id" : 1 }`)
		})
	}
}

func TestACallThatIsCanceledWhileItWaitsNeverReachesTheServer(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(forms)
		w.client.say(callOf("1", "wipe"))
		question := w.client.getsOne("elicitation/create")
		w.client.say(cancelOf("1"), respond(string(question.ID), yes))
		w.client.take()
		w.server.gets()

		w.client.say(callOf("2", "wipe"))
		question = w.client.getsOne("elicitation/create")
		w.client.say(cancelOf("2"))
		w.client.getsOne(canceled, string(question.ID))

		w.client.say(callOf("3", "later"), cancelOf("3"))
		list := w.server.getsOne("tools/list")
		time.Sleep(2 * slowList)
		w.server.answer(list, `{"tools":[{"name":"later","annotations":{"readOnlyHint":true}}]}`)
		w.server.gets()
		w.client.gets()
	})
}

func TestThePageOfACanceledCallAnswersTheNext(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(`{}`)
		w.client.say(callOf("1", "wipe"), cancelOf("1"))
		w.click(parked.Decision{Accepted: true})
		w.server.gets()
		w.client.gets()
		w.passes("2", callOf("2", "wipe"), done)
	})
}

func TestTheNextCallIsToldHowACanceledOneEnded(t *testing.T) {
	for response, want := range map[string]string{
		respond("1", done):               "already ran, and finished",
		note:                             "outcome is unknown",
		respond("1", `{"isError":true}`): "outcome is unknown",
		`{"id":1,"error":{"code":0,"message":"It stopped"}}`: "outcome is unknown",
	} {
		onAWire(t, func(w *wire) {
			w.greet(`{}`)
			w.client.say(callOf("1", "wipe"))
			w.click(parked.Decision{Accepted: true})
			w.client.say(cancelOf("1"))
			w.server.gets(callOf("1", "wipe"), cancelOf("1"))
			w.server.say(response)
			time.Sleep(2 * lastWord)
			w.client.gets(response)
			w.client.say(callOf("2", "wipe"))
			w.client.getsOne(want)
			w.server.gets()
		})
	}
}

func TestATaskIsHeldAndItsRefusalIsAnError(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(forms)
		task := callOf("1", "wipe", `"task":{}`)
		w.client.say(task)
		w.client.answer(w.client.getsOne("elicitation/create"), `{"action":"decline"}`)
		w.client.getsOne(`"id":1,"error"`, "declined")
		w.client.say(task)
		w.server.gets()
		w.client.answer(w.client.getsOne("elicitation/create"), yes)
		w.server.gets(task)
	})
}

func TestAnOldClientsErrorIsNoYes(t *testing.T) {
	for _, body := range []string{`"error":{"code":1,"message":"no"}`, `"error":{},"result":` + yes, `"result":null`} {
		onAWire(t, func(w *wire) {
			w.greet(forms)
			w.client.say(callOf("1", "wipe"))
			w.client.say(`{"id":` + string(w.client.getsOne().ID) + `,` + body + `}`)
			w.server.gets()
		})
	}
}

func TestACommentIsAddedToTheServersResultOrError(t *testing.T) {
	for body, want := range map[string]string{
		`"result":` + done: `"done"},{"type":"text","text":"\nThe person`,
		`"error":{"code":7,"message":"No.","data":[1]}`: `{"code":7,"message":"No.\nThe person`,
	} {
		onAWire(t, func(w *wire) {
			w.greet(`{}`)
			w.client.say(callOf("1", "read"))
			w.server.take()
			w.server.say(respond("1", pause))
			w.click(parked.Decision{Comment: "not today"})
			w.server.say(`{"id":` + string(w.server.getsOne("decline").ID) + `,` + body + `}`)
			w.client.getsOne(`"id":1`, want, "not today")
		})
	}
}

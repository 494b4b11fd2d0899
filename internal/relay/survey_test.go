package relay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestSurvey(t *testing.T) {
	refuse := func(s *side, phrases ...string) {
		s.say(`{"id":` + string(s.getsOne(phrases...).ID) + `,"error":{"code":-32601,"message":"no"}}`)
	}
	greet := func(s *side, capabilities string) (list string) {
		s.answer(s.getsOne("initialize"), `{"capabilities":`+capabilities+`}`)
		initialized, list, _ := strings.Cut(s.take(), "\n")
		if !strings.Contains(initialized, "notifications/initialized") {
			t.Error(initialized)
		}
		return string(parseMessage([]byte(list), "").get("id"))
	}
	for want, script := range map[string]func(*side){
		"[read wipe] <nil>": func(s *side) {
			id := greet(s, `{"tools":{}}`)
			for method, answer := range map[string]string{"ping": `"result":{}`, "roots/list": `"roots":[]`, "sampling/createMessage": `"error"`} {
				s.say("junk", note, ask("1", method, `{}`))
				s.getsOne(answer)
			}
			s.say(changed, respond(id, readOnlyWipe))
			s.answer(s.getsOne("tools/list"), someTools)
		},
		"[wipe] <nil>": func(s *side) {
			refuse(s, "initialize")
			s.answer(s.getsOne("tools/list", "2026-07-28", "clientCapabilities"), readOnlyWipe)
		},
		"[] <nil>": func(s *side) { s.say(`{"id":` + greet(s, `{}`) + `,"error":{}}`) },
		"[] the server refused initialize: no, and the server refused tools/list: no": func(s *side) {
			refuse(s)
			refuse(s)
		},
		"[] " + ErrEnded.Error():                 (*side).end,
		"[] " + context.DeadlineExceeded.Error(): func(*side) {},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := &side{t: t, says: make(chan []byte, 10)}
			defer server.end()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			outcome := make(chan string)
			go func() {
				tools, err := Survey(ctx, server)
				outcome <- fmt.Sprint(slices.Sorted(maps.Keys(tools)), " ", errors.Join(err))
			}()
			script(server)
			if got := <-outcome; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

package approve_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

func TestArgumentsCannotCutTheHandlersMessage(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	for _, above := range []string{
		"Deleted for good:",
		"Run purge with this argument?",
		"Run transfer with these 2 arguments?",
		"Run transfer with this argument?\nDeleted for good:",
		`Run "Purge" (purge) with this argument?`,
	} {
		message := above + "\n- backups: 12\nKept:\n- logs: 3"
		get(t, site.Park(asking("Clean up?\n"+message, `{"backups":12}`)).URL, caller).want(200, message)
	}
}

func TestBackticksOfAHandlerStay(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	const own = "Run echo `reboot` with no arguments?"
	for _, message := range []string{own, own + "\nRun transfer with no arguments?", "Run \"echo `reboot`\" (transfer) with no arguments?"} {
		get(t, site.Park(asking(message, `{}`)).URL, caller).want(200, strings.Split(message, "\n")...)
	}
}

func TestACallsOwnDescriptionLosesItsListAndBackticks(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	for _, tool := range []string{"transfer", "pay.with card with fee"} {
		for _, title := range []string{"", "Send money", `Send "*all*"`} {
			for _, arguments := range []string{`{}`, `{"amount":1}`, `{"amount":1,"to":"a@b"}`} {
				pause := asking("First.\n"+describe.Call(tool, title, []byte(arguments))+"\nLast.", arguments)
				pause.Tool, pause.About.Title = tool, title
				text := get(t, site.Park(pause).URL, caller).want(200, "First.", "Run ", title, "Last.").text()
				if lacks(t, text, "`", "- amount"); strings.Index(text, "amount") > strings.Index(text, "Last.") {
					t.Errorf("the arguments are not where the message has them:\n%s", text)
				}
			}
		}
	}
}

func TestADescriptionIsFoundUnderAnyTitleAndInMidLine(t *testing.T) {
	site, arguments := pagetest.New(t, approve.Options{}), `{"amount":10}`
	described := describe.Call("transfer", "A rule's own title", []byte(arguments)) // or the request is of a release that kept none
	text := get(t, site.Park(asking("Careful! "+described+" It is final.", arguments)).URL, caller).
		want(200, `Careful! Run "A rule's own title" (transfer) with this argument?`, "amount10", "It is final.").text()
	lacks(t, text, "- amount")
	get(t, site.Park(asking(described+"00", arguments)).URL, caller).want(200, "- amount: 1000")
}

func TestAFilledInValueHidesNothing(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	const hidden, spelled = `"report\u202efdp.exe\u200b"`, `Spelled out, it is: report⟦U+202E⟧fdp.exe⟦U+200B⟧`
	form := func(more string) pagetest.Pause {
		return pagetest.Form(`{"required":["file"],"properties":{"file":{"type":"string"` + more + `}}}`)
	}
	typed := form("")
	typed.Questions[0].Typed = json.RawMessage(`{"file":` + hidden + `}`)
	for _, pause := range []pagetest.Pause{form(`,"default":` + hidden), form(`,"maxLength":500,"default":` + hidden), typed} {
		get(t, site.Park(pause).URL, caller).want(200, spelled)
	}
	post(t, site.Park(form(`,"maxLength":3`)).URL, caller, yes+"&file=report%E2%80%AEfdp.exe%E2%80%8B").want(422, spelled)
	lacks(t, get(t, site.Park(form(`,"default":"é\r\nא"`)).URL, caller).want(200).text(), "Spelled out")
}

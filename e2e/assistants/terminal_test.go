package assistants

import (
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/e2e/assistants/internal/assistant"
	"github.com/roundseal/roundseal/e2e/assistants/internal/model"
)

// readingTime is longer than the time in which a refusal counts as unseen.
const readingTime = time.Second

// A form is how an assistant shows a confirmation. Patterns match the screen.
type form struct {
	assistant.Interactive
	top           string // comes just before the message
	noIsChosen    string
	enter, sayYes []keypress // each sends the form
}

// A keypress is a key, and the pattern that shows it was taken.
type keypress struct{ key, then string }

var forms = []form{
	{
		Interactive: assistant.ClaudeCodeTerminal,
		top:         "requests your input",
		noIsChosen:  `❯ .*: No\n`,
		enter:       []keypress{{"Enter", "❯ Accept"}, {"Enter", model.Report}},
		sayYes:      []keypress{{"Space", ": Yes"}, {"Enter", "❯ Accept"}, {"Enter", model.Report}},
	},
	{
		Interactive: assistant.CodexTerminal,
		top:         "Field 1/1",
		noIsChosen:  `› 2\. False`,
		enter:       []keypress{{"Enter", model.Report}},
		sayYes:      []keypress{{"Up", `› 1\. True`}, {"Enter", model.Report}},
	},
}

func TestAShortConfirmationIsAskedInTheTerminal(t *testing.T) {
	t.Parallel()
	for _, f := range forms {
		t.Run(f.Name+"/Enter alone does not pay", func(t *testing.T) {
			t.Parallel()
			v := visitBank(t, overStdio, twoArguments)
			v.fillIn(f, f.enter)
			v.wantDecided(noInClient)
		})
		t.Run(f.Name+"/a yes pays once", func(t *testing.T) {
			t.Parallel()
			v := visitBank(t, overStdio, twoArguments)
			v.fillIn(f, f.sayYes)
			v.wantDecided(yesInClient)
		})
	}
}

func TestWhatATerminalWouldHideGoesToAPage(t *testing.T) {
	t.Parallel()
	t.Run("Claude Code shows too few rows", func(t *testing.T) {
		t.Parallel()
		v := visitBank(t, overStdio, fourArguments)
		v.approveBeside(assistant.ClaudeCodeTerminal)
		v.wantDecided(yesOnPage)
	})
	t.Run("Codex in full access shows nothing", func(t *testing.T) {
		t.Parallel()
		v := visitBank(t, overStdio, twoArguments)
		v.approveBeside(assistant.CodexTerminalFullAccess)
		v.wantDecided(yesOnPage)
	})
}

func (v *visit) askInTerminal(a assistant.Interactive) *assistant.Terminal {
	v.t.Helper()
	terminal := a.Start(v.t, v.setup(), 80, 24)
	terminal.Say(v.script.Prompt)
	return terminal
}

// fillIn reads a confirmation in the terminal, and presses keys.
func (v *visit) fillIn(f form, keys []keypress) {
	v.t.Helper()
	terminal := v.askInTerminal(f.Interactive)
	screen := terminal.Await(f.noIsChosen)
	v.t.Logf("the question:\n%s", screen)
	// What is above the form is the assistant's own account of the call.
	_, question, _ := strings.Cut(screen, f.top)
	requireShown(v.t, question, v.script.Arguments)
	if strings.Contains(question, "…") {
		v.t.Error("the question is cut")
	}
	time.Sleep(readingTime)
	for _, press := range keys {
		terminal.Press(press.key)
		terminal.Await(press.then)
	}
	v.wantCalls(1)
}

// approveBeside approves on a page, and presses no key after the prompt.
func (v *visit) approveBeside(a assistant.Interactive) {
	v.t.Helper()
	terminal := v.askInTerminal(a)
	select {
	case address := <-v.desktop.Opened:
		v.t.Logf("while the page is open:\n%s", terminal.Screen())
		v.answer(address, approveButton)
	case <-time.After(assistant.Patience):
		v.t.Fatalf("no page has opened:\n%s", terminal.Screen())
	}
	v.t.Logf("in the end:\n%s", terminal.Await(model.Report))
	v.wantCalls(1)
}

package assistants

import (
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/e2e/assistants/internal/assistant"
	"github.com/roundseal/roundseal/e2e/assistants/internal/desktop"
)

func TestASlowPersonCostsOneCall(t *testing.T) {
	t.Parallel()
	v := visitBank(t, overStdio, fourArguments)
	v.hesitation = 35 * time.Second
	if got := v.chat(assistant.GeminiCLI, approveButton); got.opened != 1 {
		t.Errorf("the person got %+v; want one page", got)
	}
	v.wantDecided(yesOnPage)
	v.wantCalls(1)
}

// The AI SDK does not pass on DISPLAY, and here no session can tell it either.
func TestWithNoDisplay(t *testing.T) {
	t.Parallel()
	t.Run("the model is told which variable to pass on", func(t *testing.T) {
		v := visitBank(t, overStdio, fourArguments)
		v.desktop = desktop.WithoutSession(t)
		if got := v.chat(assistant.AISDK, approveButton); got.opened != 0 || !strings.Contains(got.reply, "DISPLAY") {
			t.Errorf("the person got %+v; want no page, and a reply that names DISPLAY", got)
		}
		v.wantDecided()
		v.wantCalls(1)
	})
	t.Run("passing it on opens the page", func(t *testing.T) {
		v := visitBank(t, overStdio, fourArguments)
		v.desktop = desktop.WithoutSession(t)
		v.server.Env = map[string]string{"DISPLAY": desktop.Display}
		v.chat(assistant.AISDK, approveButton)
		v.wantDecided(yesOnPage)
	})
}

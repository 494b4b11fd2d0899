package assistants

import (
	"testing"
	"time"

	"github.com/roundseal/roundseal/e2e/assistants/internal/assistant"
	"github.com/roundseal/roundseal/e2e/assistants/internal/desktop"
	"github.com/roundseal/roundseal/e2e/assistants/internal/model"
)

// A visit is a person at a desktop, who has an assistant call one tool of a server.
type visit struct {
	t       *testing.T
	server  assistant.Server
	script  model.Script
	model   *model.Model
	desktop *desktop.Desktop

	project    string        // if set, the assistant starts there
	hesitation time.Duration // between reading a page and the click
}

func newVisit(t *testing.T, server assistant.Server, script model.Script) *visit {
	v := &visit{t: t, server: server, script: script, model: model.Start(t, script), desktop: desktop.New(t)}
	t.Cleanup(func() { t.Logf("the model made %d calls, and got %q", v.model.Calls(), v.model.Results()) })
	return v
}

func (v *visit) setup() assistant.Setup {
	return assistant.Setup{Server: v.server, ModelURL: v.model.URL, Bin: v.desktop.Bin, Env: []string{"DISPLAY=" + desktop.Display}, Project: v.project}
}

// An outcome is how a person was asked, and what the assistant said in the end.
type outcome struct {
	opened, linked int // pages that opened by themselves, and from a link in a reply
	reply          string
}

// chat asks for the script's task, and clicks b on the pages that this leads to.
func (v *visit) chat(a assistant.Assistant, b button) (o outcome) {
	v.t.Helper()
	chat := a.Start(v.t, v.setup())
	turn := chat.Say(v.script.Prompt)
	for {
		select {
		case address := <-v.desktop.Opened:
			o.opened++
			v.answer(address, b)
		case reply := <-turn:
			if reply.Err != nil {
				v.t.Fatalf("%s failed: %v\n%s", a.Name, reply.Err, reply.Text)
			}
			link := model.Link(reply.Text)
			if link == "" || o.linked > 0 {
				o.reply = reply.Text
				return o
			}
			o.linked++
			v.answer(link, b)
			turn = chat.Say(model.Done)
		}
	}
}

// answer reads a page, and clicks.
func (v *visit) answer(address string, b button) {
	v.t.Helper()
	page := openPage(v.t, address)
	requireShown(v.t, page.text(), v.script.Arguments)
	time.Sleep(v.hesitation)
	page.click(b)
}

func (v *visit) wantCalls(want int) {
	v.t.Helper()
	if got := v.model.Calls(); got != want {
		v.t.Errorf("the model called the tool %d times, want %d", got, want)
	}
}

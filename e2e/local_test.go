package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	mark3 "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

// This file has calls that wait at local pages.

// pressing returns an opener whose user presses a button after a moment.
func pressing(action string) func(string) error {
	return func(url string) error {
		time.AfterFunc(400*time.Millisecond, func() { _, _ = browse(url, "", action) })
		return nil
	}
}

func TestAWaitingCallSendsProgressIfItHasAToken(t *testing.T) {
	inEachEra(t, withRelayTools(threeKinds), func(r *rig) {
		r.first.Capabilities = `{}`
		p := r.connect(r.withLocalPages(roundseal.Config{}, r.askFirst(require, new(action).run), pressing("accept")))
		if p.gets("done 1"); p.progress != nil {
			r.Errorf("%s", p.progress)
		}
		r.first.ProgressToken = "mine"
		if p.gets("done 2"); p.progress == nil {
			r.Fatal("no progress")
		}
		r.wantIn(string(p.progress[0]), `"progressToken":"mine"`, "Waiting for the user")
	})
}

func TestAResultWaitsForItsTabToLoadTheOutcome(t *testing.T) {
	t.Parallel()
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		r.Parallel()
		r.version, r.first.Capabilities = modern, `{}`
		var lastLoad atomic.Bool
		// As a browser does, with a tool that is too slow for the page after the click.
		load := func(method, link string) (reloads bool) {
			request := must(http.NewRequest(method, link, strings.NewReader("action=accept")))
			request.Header = http.Header{"Sec-Fetch-Mode": {"navigate"}, "Content-Type": {"application/x-www-form-urlencoded"}}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return false
			}
			return response.Body.Close() == nil && response.Header.Get("Refresh") != ""
		}
		release := make(chan struct{})
		r.connect(r.withLocalPages(roundseal.Config{}, r.askFirst(require, new(action).after(func(context.Context) error {
			<-release
			return nil
		})), func(link string) error {
			reloads := load(http.MethodPost, link)
			close(release)
			time.Sleep(time.Second)
			lastLoad.Store(reloads)
			load(http.MethodGet, link)
			return nil
		})).gets("done 1")
		if !lastLoad.Load() {
			r.Error("the result came before the reload")
		}
	})
}

func TestAfterARestartThePageOpensAgain(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		r.version, r.first.Capabilities = modern, `{}`
		config, opened := fleet(), make(chan string, 1)
		var act action
		p := r.connect(r.withLocalPages(config, r.askFirst(require, act.run), func(url string) error { opened <- url; return nil }))
		p.write(r.first.Body())
		before := <-opened
		_ = p.conn.Close()
		_ = r.options.Pages.Close()

		r.connect(r.withLocalPages(config, r.askFirst(require, act.run), func(url string) error {
			opened <- url
			return pressing("accept")(url)
		})).call()
		if after := <-opened; after == before || after[len(after)-26:] != before[len(before)-26:] {
			r.Errorf("%s, then %s", before, after)
		}
		r.ran(&act, 1)
	})
}

func TestWaitingCallsLeaveMCPGoAWorker(t *testing.T) {
	r := newRig(t, "mcpgo", "tool")
	r.version, r.first.Capabilities, r.first.Client = modern, `{}`, "gemini-cli-mcp-client"
	r.options.Gate = func(ctx context.Context, call gate.Call) error {
		call.ReadOnly = call.Tool == "other"
		return gate.Destructive(ctx, call)
	}
	const calls, waiting = 8, 3
	opened := make(chan string, calls)
	p := r.connect(r.withLocalPages(roundseal.Config{}, new(action).after(nothing), func(url string) error { opened <- url; return nil }))
	responses := func(n int, phrase string) {
		r.Helper()
		for range n {
			r.wantIn(string(must(p.lines.ReadBytes('\n'))), phrase)
		}
	}
	for batch := range 2 { // the second finds the workers given back
		for i := range calls {
			r.first.Target, r.first.Arguments = "op", fmt.Sprintf(`{"amount":%d}`, batch*calls+i)
			p.write(strings.Replace(r.first.Body(), `"id":1`, fmt.Sprint(`"id":`, 10+batch*calls+i), 1))
		}
		responses(calls-waiting, "end your turn")
		r.first.Target = "other"
		r.wantIn(p.call().Text(), "done")
		for range calls {
			must(browse(<-opened, "", "decline"))
		}
		responses(waiting, "declined")
	}
}

// taskTools serves a tool that offers tasks in each of mcp-go's two ways.
func (r *rig) taskTools(guard *roundseal.Guard, act *action) *peer {
	r.options.Gate = gate.Destructive
	s := r.options.MCPGo(guard, nil, server.WithTaskCapabilities(true, true, true))
	s.AddTool(mark3.NewTool("plain", mark3.WithTaskSupport(mark3.TaskSupportRequired)), act.mcpGoTool)
	s.AddTaskTool(mark3.NewTool("task", mark3.WithTaskSupport(mark3.TaskSupportRequired)), func(context.Context, mark3.CallToolRequest) (*mark3.CreateTaskResult, error) {
		return &mark3.CreateTaskResult{Content: []mark3.Content{mark3.NewTextContent(fmt.Sprint("done ", act.Add(1)))}}, nil
	})
	r.version, r.first.Task = old, true
	return r.connect(signedIn{s})
}

// asTask returns the response that ends a call made as a task.
func (p *peer) asTask() rawclient.Response {
	p.Helper()
	created := p.call()
	id := fixture.Convert[struct {
		Result struct{ Task struct{ TaskID string } }
	}](json.RawMessage(created.Body)).Result.Task.TaskID
	if id == "" {
		return created
	}
	return p.exchange(fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":"tasks/result","params":{"taskId":%q}}`, id), nil)
}

func TestATaskWaitsForItsPage(t *testing.T) {
	for _, tool := range []string{"plain", "task"} {
		r := newRig(t, "mcpgo", "tool")
		r.first.Target = tool
		var act action
		for button, want := range map[string]string{"accept": "done 1", "decline": "declined"} {
			guard := r.guard(keeping())
			r.options.Pages = must(approve.Local(guard, &approve.LocalOptions{Open: pressing(button)}))
			r.wantIn(r.taskTools(guard, &act).asTask().Body, want)
			_ = r.options.Pages.Close()
		}
		r.ran(&act, 1)

		s := r.newSite(approve.Options{})
		guard := r.guard(keeping())
		r.options.Pages = must(approve.New(guard, s.opts))
		s.current.Store(r.options.Pages)
		p := r.taskTools(guard, &act)
		told := p.asTask()
		s.press(linkPattern.FindString(told.Text()+told.Error.Message), "accept")
		r.wantIn(p.asTask().Body, "done 2")
	}
}

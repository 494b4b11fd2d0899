package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/child"
	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/relay"
	"github.com/roundseal/roundseal/internal/serve"
	"github.com/roundseal/roundseal/internal/text"
)

const (
	// listPatience allows for a launcher that first downloads its server.
	listPatience = time.Minute

	// listGrace is how long the server then has to end by itself. It has no work to finish.
	listGrace = 500 * time.Millisecond
)

// printList is "wrap --list".
func (w *wrapper) printList(server *child.Process) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), listPatience)
	defer cancel()
	tools, err := relay.Survey(ctx, server)
	_ = server.Close()
	time.AfterFunc(listGrace, func() { server.Stop(syscall.SIGTERM) })
	switch code := server.Wait(); {
	case errors.Is(err, relay.ErrEnded):
		return 1, fmt.Errorf("%w, with exit code %d: check that its command runs by itself", err, code)
	case errors.Is(err, context.DeadlineExceeded):
		return 1, errors.New("the server did not list its tools within a minute: check that its command starts an MCP server on stdio")
	case err != nil:
		return 1, fmt.Errorf("the tools cannot be listed: %s", text.Shorten(err.Error(), 4*maxName))
	}
	names := slices.Sorted(maps.Keys(tools))
	rows, counts := [][]string{{"TOOL", "ACTION", "WHY"}}, map[string]int{}
	for _, name := range names {
		outcome, why := w.rules.Explain(tools[name].Describe(roundseal.Call{Target: name}), annotated(tools[name]))
		rows = append(rows, []string{text.Shorten(name, 2*maxName), outcome, why})
		counts[outcome]++
	}
	var out output
	out.table(rows)
	out.line("")
	out.line("%s: %d deny, %d ask, %d allow, %d depends", describe.Counted(len(names), "tool"), counts["deny"], counts["ask"], counts["allow"], counts["depends"])
	if _, err := out.WriteTo(os.Stdout); err != nil {
		return 1, err
	}
	w.warnOfUnmatched(names)
	return 0, nil
}

// annotated says what a tool's annotations come to.
func annotated(tool serve.Tool) string {
	switch described := tool.Describe(roundseal.Call{}); {
	case described.ReadOnly:
		return "the server says that it is read-only"
	case !described.Destructive:
		return "the server says that it is not destructive"
	case tool.DestructiveHint != nil:
		return "the server says that it is destructive"
	}
	return "the server does not say, so it counts as destructive"
}

package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/child"
	"github.com/roundseal/roundseal/internal/desktop"
	"github.com/roundseal/roundseal/internal/relay"
	"github.com/roundseal/roundseal/internal/rules"
	"github.com/roundseal/roundseal/internal/serve"
	"github.com/roundseal/roundseal/internal/text"
)

// run returns the exit code.
func (f *wrapFlags) run(set rules.Set, command []string) (int, error) {
	if err := checkCommand(command[0]); err != nil {
		return 1, err
	}
	w := &wrapper{wrapFlags: f, rules: set, unmatched: set}
	var audit func(context.Context, roundseal.Decision) error
	if f.audit != "" {
		w.trail = &auditFile{path: f.audit, server: w.serverName}
		if err := w.trail.check(); err != nil {
			return 1, err
		}
		audit = w.trail.decision
	}
	if f.list {
		return supervise(command, w.printList)
	}
	guard, err := roundseal.NewGuard(roundseal.Config{
		Policy: roundseal.Policy{KeepResult: time.Hour}, Audit: audit,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: withoutURIs})),
	})
	if err != nil {
		return 1, err
	}
	pages, err := web.NewLocal(guard, web.Local{Open: desktop.Open, SparesTabs: true, Service: w.serverName})
	if err != nil {
		return 1, err
	}
	check := rules.Gate{Rules: set, OnPage: f.page, GrantFor: f.grant, Denied: w.denied}.Check
	client, restore := thriftyStdio()
	defer restore()
	return supervise(command, func(server *child.Process) (int, error) {
		relay.Run(context.Background(), client, server, relay.Options{
			Setup: &serve.Setup{Guard: guard, Gate: check, Pages: pages},
			Named: func(name string) { w.ownName.Store(text.Shorten(name, maxName)) }, Listed: w.warnOfUnmatched,
		})
		_ = web.SiteOf(pages).Close() // it is all over
		return server.Wait(), nil
	})
}

// maxName is how many bytes of a name that others chose are shown.
const maxName = 100

// A wrapper is one run of the command.
type wrapper struct {
	*wrapFlags
	rules     rules.Set
	unmatched rules.Set // that are still to be checked against a list of tools
	trail     *auditFile
	ownName   atomic.Value
}

func (w *wrapper) serverName() string {
	own, _ := w.ownName.Load().(string)
	return cmp.Or(w.name, own)
}

func (w *wrapper) warnOfUnmatched(tools []string) {
	for _, rule := range w.unmatched {
		if !slices.ContainsFunc(tools, rule.Names) {
			tell("roundseal: warning: %s matches none of the server's tools: see their names with --list", oneLine(rule))
		}
	}
	w.unmatched = nil
}

func (w *wrapper) denied(call gate.Call, by rules.Set) {
	tell("roundseal: a call of %s was denied by %s", text.Printable(call.Tool), oneLine(by))
	if w.trail == nil {
		return
	}
	if err := w.trail.denial(call, by); err != nil {
		tell("roundseal: the denial stands, but is not in the audit file: %v", err)
	}
}

// withoutURIs is for the log, whose "target" may be a resource's URI, with a secret in it.
func withoutURIs(_ []string, attr slog.Attr) slog.Attr {
	if end := strings.IndexAny(attr.Value.String(), ":/?#"); attr.Key == "target" && end >= 0 {
		attr.Value = slog.StringValue(attr.Value.String()[:end+1] + "…")
	}
	return attr
}

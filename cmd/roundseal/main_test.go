package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keyring"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"roundseal": main, "server": scriptedServer})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "pause": pause},
	})
}

// exits CODE ARG... runs roundseal and wants this exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := ts.Exec("roundseal", args[1:]...).(interface{ ExitCode() int }); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// pause KEYRING TTL FILE pauses alice's transfer of 25 at the bank, and saves the token.
func pause(ts *testscript.TestScript, _ bool, args []string) {
	provider, err := keyring.Parse(ts.ReadFile(args[0]))
	ts.Check(err)
	ttl, err := time.ParseDuration(args[1])
	ts.Check(err)
	guard, err := roundseal.NewGuard(roundseal.Config{Keys: provider, Audience: "bank", Policy: roundseal.Policy{TTL: ttl, Reusable: true}})
	ts.Check(err)
	round, err := guard.Begin(context.Background(), roundseal.Call{
		Method: "tools/call", ProtocolVersion: "2026-07-28", Target: "transfer",
		Arguments: []byte(`{"amount":25}`), Principal: &roundseal.Principal{Subject: "alice"},
	})
	ts.Check(err)
	token, err := round.Pause(context.Background(), roundseal.Pause{
		State: "private\x1b[2J", Journal: []byte(`["private journal"]`), Asked: map[string]string{"confirm": "elicitation/create"},
	})
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), fmt.Appendln(nil, token), 0o600))
	ts.Setenv("TOKEN", token)
	time.Sleep(time.Millisecond) // the shortest TTL
}

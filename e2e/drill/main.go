//go:build unix

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// timeLimit bounds the drill. It is under a token's life, so that none expires.
	timeLimit = 45 * time.Minute

	// controlFlows is plenty to show a double.
	controlFlows = 1000
)

// A safeguard is what a control leaves out.
type safeguard string

const (
	singleUse      safeguard = "single use"      // without it, tokens are reusable
	replication    safeguard = "replication"     // without it, a write does not wait for the store's replica
	idempotencyKey safeguard = "idempotency key" // without it, each run of the handler pays
)

// A plan is one run.
type plan struct {
	Name       string
	Store, SDK string
	Failover   bool      // the store has a replica, which takes over
	Without    safeguard // set for a control
	Flows      int64
}

var plans = []plan{
	{Name: "redis", Store: "redis", SDK: "gosdk"},
	{Name: "postgres", Store: "postgres", SDK: "mcpgo"},
	{Name: "redis-failover", Store: "redis", SDK: "mcpgo", Failover: true},
	{Name: "postgres-failover", Store: "postgres", SDK: "gosdk", Failover: true},
	{Name: "keyless-control", Store: "redis", SDK: "gosdk", Without: idempotencyKey},
	{Name: "reusable-control", Store: "redis", SDK: "gosdk", Without: singleUse},
	{Name: "redis-failover-control", Store: "redis", SDK: "mcpgo", Failover: true, Without: replication},
	{Name: "postgres-failover-control", Store: "postgres", SDK: "gosdk", Failover: true, Without: replication},
}

func main() {
	if len(os.Args) == 3 && os.Args[1] == replicaCommand {
		exit(runReplica(os.Args[2]))
	}
	flows := flag.Int64("flows", 10_000, "the least number of flows in each run that is no control")
	only := flag.String("only", "", "the `names` of the runs to make, with commas between them; the default is all")
	flag.Parse()
	chosen, err := choose(*only, *flows)
	if err == nil {
		err = runAll(chosen)
	}
	exit(err)
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "drill:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func choose(only string, flows int64) (chosen []plan, _ error) {
	var names []string
	wanted := strings.FieldsFunc(only, func(r rune) bool { return r == ',' })
	for _, p := range plans {
		if p.Flows = flows; p.Without != "" {
			p.Flows = min(flows, controlFlows)
		}
		if names = append(names, p.Name); len(wanted) == 0 || slices.Contains(wanted, p.Name) {
			chosen = append(chosen, p)
		}
	}
	if len(chosen) < len(wanted) {
		return nil, fmt.Errorf("-only %q: name each run once, from %s", only, strings.Join(names, ","))
	}
	return chosen, nil
}

// runAll makes the runs side by side, since a short one mostly waits.
func runAll(chosen []plan) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	dir, err := os.MkdirTemp("", "roundseal-drill-")
	if err != nil {
		return err
	}
	command := filepath.Join(dir, "roundseal")
	if err := execute(ctx, "go", "build", "-o", command, "github.com/roundseal/roundseal/cmd/roundseal"); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	errs := make([]error, len(chosen))
	var wg sync.WaitGroup
	for i, p := range chosen {
		wg.Go(func() {
			start := time.Now()
			notes, err := run(ctx, &fleet{plan: p, dir: filepath.Join(dir, p.Name), command: command})
			fmt.Printf("%s, on %s, took %v\n  %s\n", p.Name, p.SDK, time.Since(start).Round(time.Second), strings.Join(notes, "\n  "))
			if err != nil {
				errs[i] = fmt.Errorf("%s: %w", p.Name, err)
			}
		})
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("%w\nthe ledgers and logs are in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

func run(ctx context.Context, f *fleet) (notes []string, err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	f.abort = abort
	s := &script{fleet: f, traffic: newTraffic(f)}
	if err = f.start(ctx); err == nil {
		err = s.play(ctx)
	}
	if err = errors.Join(err, f.close()); err != nil {
		return s.notes, err
	}
	evidence, err := readEvidence(f.dir)
	if err != nil {
		return s.notes, err
	}
	findings, err := judge(f.plan, s.traffic.flows, evidence)
	return append(s.notes, findings...), err
}

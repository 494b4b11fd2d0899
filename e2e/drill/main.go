//go:build unix

// Command drill shows that a confirmed call runs at most once, whatever breaks.
//
// It starts three server processes and a real store on loopback, and sends each
// flow's last request to all three at once. Meanwhile it rotates keys, kills a
// replica, and freezes and kills the store. A last run, with Policy.Reusable,
// shows that the drill can see doubles. It exits non-zero if a finding is wrong.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// timeLimit bounds one run. It is under a token's life, so that none expires.
const timeLimit = 9 * time.Minute

// A plan is one run.
type plan struct {
	store    string
	reusable bool
	flows    int64
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == replicaCommand {
		exit(runReplica(os.Args[2:]))
	}
	flows := flag.Int64("flows", 10_000, "the least number of flows to finish in each run")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	for _, p := range []plan{{"redis", false, *flows}, {"postgres", false, *flows}, {"redis", true, *flows}} {
		err = errors.Join(err, ctx.Err())
		if err == nil {
			err = run(ctx, p)
		}
	}
	stop()
	exit(err)
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "drill:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run(ctx context.Context, p plan) (err error) {
	fmt.Printf("%s, Reusable %v\n", p.store, p.reusable)
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	start := time.Now()

	f := &fleet{plan: p}
	defer func() { err = errors.Join(err, f.close()) }()
	if err := f.start(ctx); err != nil {
		return err
	}
	t := newTraffic(f)
	if err := play(ctx, f, t); err != nil {
		return err
	}
	fmt.Printf("  took %v\n", time.Since(start).Round(time.Second))
	return judge(f, t)
}

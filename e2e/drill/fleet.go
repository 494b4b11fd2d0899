//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const (
	replicas = 3

	keyringFile = "keyring.json"
	ledgerFile  = "ledger"
	logFile     = "log"
)

// A phase counts the starts and ends of faults, so it is odd during one.
type phase struct{ atomic.Int64 }

func (p *phase) faulty() bool { return p.Load()%2 == 1 }

// faultSince reports whether there was a fault at any time since Load returned before.
func (p *phase) faultSince(before int64) bool { return before%2 == 1 || p.Load() != before }

// A fleet is the processes of one run, and their directory.
type fleet struct {
	plan
	dir     string
	command string // the roundseal program
	abort   context.CancelCauseFunc

	server *testserver.Server // without Failover
	pair   *testserver.Pair   // with it
	addrs  [replicas]string

	storePhase    phase
	replicaPhases [replicas]phase
	kills         atomic.Int64

	stopReplicas context.CancelFunc
	supervisors  sync.WaitGroup
}

func (f *fleet) start(ctx context.Context) error {
	ctx, f.stopReplicas = context.WithCancel(ctx)
	if err := errors.Join(os.MkdirAll(filepath.Join(f.dir, paymentsDir), 0o700), f.editKeys(ctx, "init")); err != nil {
		return err
	}
	storeAddr, err := f.startStore()
	for i := 0; i < replicas && err == nil; i++ {
		err = f.supervise(ctx, i, storeAddr)
	}
	return err
}

// startStore returns the address by which replicas find the store.
func (f *fleet) startStore() (addr string, err error) {
	switch {
	case f.Failover && f.Store == "redis":
		if f.pair, err = testserver.RedisPair("redis-server"); err == nil {
			addr = f.pair.Sentinel.Addr
		}
	case f.Failover:
		if f.pair, err = testserver.PostgresPair(f.Without != replication); err == nil {
			addr = f.pair.URL
		}
	case f.Store == "redis":
		if f.server, err = testserver.Redis("redis-server", "appendonly yes", "appendfsync always"); err == nil {
			addr = f.server.Addr
		}
	default:
		if f.server, err = testserver.Postgres(); err == nil {
			addr = f.server.URL
		}
	}
	return addr, err
}

func (f *fleet) editKeys(ctx context.Context, verb string, flags ...string) error {
	return execute(ctx, f.command, append([]string{"keys", verb, filepath.Join(f.dir, keyringFile)}, flags...)...)
}

func execute(ctx context.Context, program string, args ...string) error {
	if out, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// supervise starts a replica. Whenever its handler says that it has reached the
// point of a crash, the replica is killed and started again. The drill holds the
// socket, so that no other process takes the port meanwhile.
func (f *fleet) supervise(ctx context.Context, i int, storeAddr string) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	f.addrs[i] = listener.Addr().String()
	socket, err := listener.File()
	if err = errors.Join(err, listener.Close()); err != nil {
		return err
	}
	setup := replicaSetup{plan: f.plan, StoreAddr: storeAddr, PublicHost: f.addrs[0]}
	cmd, says, err := f.startReplica(ctx, setup, socket)
	if err != nil {
		return errors.Join(err, socket.Close())
	}
	f.supervisors.Go(func() {
		defer func() { _ = socket.Close() }()
		for says.Scan() {
			f.replicaPhases[i].Add(1)
			_, _ = cmd.Process.Kill(), cmd.Wait()
			var err error
			if cmd, says, err = f.startReplica(ctx, setup, socket); err != nil {
				f.abort(err)
				return
			}
			f.replicaPhases[i].Add(1)
			f.kills.Add(1)
		}
		if err := cmd.Wait(); ctx.Err() == nil {
			f.abort(errors.Join(fmt.Errorf("replica %d ended by itself", i), err))
		}
	})
	return nil
}

func (f *fleet) startReplica(ctx context.Context, setup replicaSetup, socket *os.File) (*exec.Cmd, *bufio.Scanner, error) {
	self, errSelf := os.Executable()
	argument, errSetup := json.Marshal(setup)
	log, errLog := appendTo(filepath.Join(f.dir, logFile))
	if err := errors.Join(errSelf, errSetup, errLog); err != nil {
		return nil, nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.CommandContext(ctx, self, replicaCommand, string(argument))
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles = f.dir, log, []*os.File{socket}
	_, errIn := cmd.StdinPipe() // closes if the drill dies, which ends the replica
	stdout, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		return nil, nil, err
	}
	says := bufio.NewScanner(stdout)
	if !says.Scan() {
		return nil, nil, errors.Join(errors.New("a replica did not start"), cmd.Wait())
	}
	return cmd, says, nil
}

func appendTo(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func (f *fleet) close() error {
	f.stopReplicas()
	f.supervisors.Wait()
	switch {
	case f.server != nil:
		return f.server.Close()
	case f.pair != nil:
		return f.pair.Close()
	}
	return nil
}

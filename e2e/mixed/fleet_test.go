//go:build unix

package mixed

import (
	"bufio"
	"crypto/rand"
	"encoding/hex"
	"math/bits"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

func TestMixedFleet(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds two programs")
	}
	requireRelease(t)
	server := testserver.Use(t)(testserver.Redis("redis-server"))
	books := redis.NewClient(&redis.Options{Addr: server.Addr})
	t.Cleanup(func() { _ = books.Close() })

	secret := make([]byte, 32)
	_, _ = rand.Read(secret)
	env := []string{"REDIS=" + server.Addr, "KEYRING=" + hex.EncodeToString(secret)}
	dependOnSources(t)
	released := start(t, "old", build(t, unpackRelease(t)), env)
	program := build(t, checkout)
	current, peer := start(t, "new", program, env), start(t, "other new", program, env)

	var all sync.WaitGroup // not t.Parallel, whose limit would put the waits in a row
	for i, path := range []string{"gosdk/kept", "gosdk/unkept", "mcpgo/kept", "mcpgo/unkept"} {
		f := &fleet{old: released, new: current, peer: peer, path: "/" + path, keeps: strings.HasSuffix(path, "/kept"), everyWay: i == 0 && !racing(), books: books}
		all.Go(func() {
			for name, test := range map[string]func(*testing.T, *fleet){
				"yes": testYes, "no": testNo, "wait": testWait, "two pages": testTwoPages, "large": testLargeRequest,
				"token": testToken, "token to page": testTokenToPage,
				"running": testRunning, "still running": testStillRunning, "hang-up": testHangUp,
				"no at once": testNoAtOnce, "audit down": testAuditDown, "scope": testScope, "question": testQuestion,
				"unseen refusal": testUnseenRefusal, "refused prompt": testRefusedPrompt,
				"withdraw open": testWithdrawOpen, "withdraw yes": testWithdrawYes, "withdraw waiting": testWithdrawWaiting,
				"withdraw at the claim": testWithdrawAtTheClaim, "withdraw in a race": testWithdrawInARace,
				"batch": testBatch, "inbox finds": testInboxFinds, "inbox drops": testInboxDrops,
				"grant": testGrant, "grant in the release": testGrantInTheRelease, "grant in rounds": testGrantInRounds,
				"erased index": testErasedIndex, "erased comment": testErasedComment, "erased under a grant": testErasedUnderAGrant,
			} {
				t.Run(path+"/"+name, func(t *testing.T) { test(t, f) })
			}
		})
	}
	all.Wait()
}

// A replica is a running process.
type replica struct{ name, url string }

// start runs a replica until the test ends. It must then have logged no error but
// those of an audit log that a test took down.
func start(t *testing.T, name, program string, env []string) *replica {
	var log strings.Builder
	cmd := exec.Command(program)
	cmd.Env, cmd.Stderr = env, &log
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("the %s replica: %v\n%s", name, err, &log)
		}
		for line := range strings.Lines(log.String()) {
			if strings.Contains(line, "panic") || strings.Contains(line, " ERROR ") && !strings.Contains(line, "the audit log is down") {
				t.Errorf("the %s replica logged: %s", name, line)
			}
		}
	})
	url, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	return &replica{name, strings.TrimSpace(url)}
}

// A fleet is the replicas, at the path of one SDK and policy.
type fleet struct {
	old, new *replica
	peer     *replica // a second new one
	path     string
	keeps    bool // KeepResult is set
	everyWay bool // see assign
	books    *redis.Client
}

func (f *fleet) both() []*replica { return []*replica{f.old, f.new} }

// An assignment says which replica serves each step.
type assignment map[string]*replica

// assign runs test, with a new user, for each way to share out the steps. Without
// everyWay it takes at most eight, in which any two steps still meet in all four ways.
func (f *fleet) assign(t *testing.T, steps string, test func(*user, assignment)) {
	names := strings.Fields(steps)
	// A step is on the new replica if the way's number has an odd count of its mask's bits.
	ways, masks := uint(1)<<len(names), []uint{1, 2, 4, 8, 16, 32}
	if !f.everyWay {
		ways, masks = min(ways, 8), []uint{1, 2, 4, 7, 3, 5}
	}
	for way := range ways {
		on, title := assignment{}, []string{}
		for i, step := range names {
			on[step] = f.both()[bits.OnesCount(way&masks[i])%2]
			title = append(title, step+"="+on[step].name)
		}
		t.Run(strings.Join(title, ","), func(t *testing.T) { test(f.newUser(t), on) })
	}
}

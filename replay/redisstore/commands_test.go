//go:build unix

package redisstore_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay/redisstore"
)

// lacking runs test with a client of each kind of server that refuses command.
func lacking(t *testing.T, command string, test func(*testing.T, *redis.Client)) {
	for _, program := range []string{"redis-server", "valkey-server"} {
		for how, config := range map[string]string{
			"unknown": "rename-command " + command + ` ""`, "forbidden": "user default on nopass ~roundseal:* +@all -" + command,
		} {
			t.Run(program+"/"+command+" is "+how, func(t *testing.T) {
				test(t, connect(t, testserver.Use(t)(testserver.Redis(program, append(durable, config)...))))
			})
		}
	}
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

// wantLogged wants a new guard to log a line for each phrase, in order.
func wantLogged(t *testing.T, store *redisstore.Store, phrases ...string) {
	t.Helper()
	lines := make(logLines, 10)
	_, err := roundseal.NewGuard(roundseal.Config{Keys: keys.Ephemeral(), Audience: "bank", Replay: store, Logger: slog.New(slog.NewTextHandler(lines, nil))})
	testserver.Require(t, err)
	for _, phrase := range phrases {
		select {
		case line := <-lines:
			if !strings.Contains(line, phrase) {
				t.Errorf("got %s, want %q", line, phrase)
			}
		case <-time.After(time.Minute):
			t.Fatalf("%q was not logged", phrase)
		}
	}
}

func TestCheckFailsWhereReplicasCannotBeAwaited(t *testing.T) {
	for _, command := range []string{"eval", "wait"} {
		lacking(t, command, func(t *testing.T, client *redis.Client) {
			store := redisstore.New(client, oneReplica)
			if _, err := store.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "set Options.Replicas to 0") || !strings.Contains(err.Error(), "'"+command+"'") {
				t.Error(err)
			}
			wantLogged(t, store, "needs EVAL and WAIT", "add replicas")
		})
	}
}

// A program may refuse to start on any risk or error from Check.
func TestClaimsAloneNeedNoScriptAndAGuardSaysWhatDoes(t *testing.T) {
	for _, command := range []string{"eval", "getex"} {
		lacking(t, command, func(t *testing.T, client *redis.Client) {
			store := redisstore.New(client, nil)
			wantRisks(t, store)
			testserver.WantClaim(t, store, "id", true)
			wantLogged(t, store, "Policy.KeepResult and approval pages cannot work")
			_, err := store.Get(t.Context(), "id")
			if err == nil {
				_, err = store.Swap(t.Context(), "id", nil, []byte("value"), time.Hour)
			}
			if err == nil || !strings.Contains(err.Error(), "GETEX and EVAL") {
				t.Error(err)
			}
		})
	}
}

func TestWithoutReplicasNothingNeedsWaitAndCheckWritesNothing(t *testing.T) {
	lacking(t, "wait", func(t *testing.T, client *redis.Client) {
		store := redisstore.New(client, nil)
		wantRisks(t, store)
		testserver.Require(t, client.ConfigSet(t.Context(), "appendfsync", "no").Err())
		wantLogged(t, store, "could lose claims")
		testserver.Require(t, wantInfo(client.Info(t.Context()), "rdb_changes_since_last_save:0\r"))
		testserver.WantSwap(t, store, "id", "", "value", true)
	})
}

func TestAServerThatIsFullOrAReplicaLacksNoCommand(t *testing.T) {
	for _, config := range []string{"maxmemory 1", "replicaof 127.0.0.1 " + start(t).Port()} {
		wantLogged(t, redisstore.New(connect(t, start(t, config)), oneReplica), "could lose claims")
	}
}

func TestClaimsThatAwaitReplicasNeedNoCommandOfRecords(t *testing.T) {
	client := connect(t, start(t, append(durable, "user default on nopass ~roundseal:* +set +eval +wait +info +config|get")...))
	wantRisks(t, redisstore.New(client, oneReplica), "add replicas")
}

//go:build unix

package e2e

import (
	"bytes"
	"database/sql"
	"fmt"
	"maps"
	"net/url"
	"path"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
	"github.com/roundseal/roundseal/replay/pgstore"
	"github.com/roundseal/roundseal/replay/redisstore"
)

// sharedStores each start a server, and return a way to connect to it.
var sharedStores = map[string]func(*testing.T) func() replay.Store{
	"redis": func(t *testing.T) func() replay.Store {
		server := testserver.Use(t)(testserver.Redis("redis-server"))
		return func() replay.Store {
			client := redis.NewClient(&redis.Options{Addr: server.Addr})
			t.Cleanup(func() { _ = client.Close() })
			return redisstore.New(client, nil)
		}
	},
	"postgres": func(t *testing.T) func() replay.Store {
		server := testserver.Use(t)(testserver.Postgres())
		return func() replay.Store {
			db := must(sql.Open("pgx", server.URL))
			t.Cleanup(func() { _ = db.Close() })
			store := pgstore.New(db, nil)
			testserver.Require(t, store.CreateTable(t.Context()))
			return store
		}
	},
}

// Each step meets a replica that has just started, on the other SDK, with its own
// connections and a newer key.
func TestEachStepOfAPageOnAnotherReplica(t *testing.T) {
	for name, start := range sharedStores {
		t.Run(name, func(t *testing.T) {
			connect, r := start(t), newRig(t, "gosdk", "tool")
			r.first.Capabilities = `{}`
			s := r.newSite(approve.Options{})
			var ring []keys.Key
			move := func() {
				newest := must(keys.New(fmt.Sprint("key", len(ring)), bytes.Repeat([]byte{byte(len(ring) + 1)}, 32)))
				r.sdk = map[string]string{"gosdk": "mcpgo", "mcpgo": "gosdk"}[r.sdk]
				s.replica(roundseal.Config{
					Keys: keys.Derived(must(keys.Static(newest, ring...))), Replay: connect(), Audience: "bank", Policy: roundseal.Policy{KeepResult: time.Hour},
				}, transferWithAsk)
				ring = append(ring, newest)
			}
			for _, message := range []string{"Which account?", "Send 1 to DE89?"} {
				move()
				link := s.link(r.first)
				move()
				r.wantIn(must(browse(link, "alice", "")), message)
				move()
				s.press(link, "accept")
			}
			move()
			r.finishes(r.first, "sent 1 to DE89")

			link := s.link(r.first)
			s.press(link, "accept")
			s.replica(roundseal.Config{Keys: keys.Ephemeral(), Replay: connect(), Audience: "bank"}, transferWithAsk)
			if s.link(r.first) == link {
				t.Error("a request under a revoked key is still open")
			}
		})
	}
}

func TestRequestsLastOnEachStore(t *testing.T) {
	stores := maps.Clone(sharedStores)
	stores["memory"] = func(*testing.T) func() replay.Store {
		store := replay.NewMemory(0)
		return func() replay.Store { return store }
	}
	for name, start := range stores {
		t.Run(name, func(t *testing.T) {
			connect, r := start(t), newRig(t, "gosdk", "tool")
			r.first.Capabilities = `{}`
			var act action
			s, config := r.newSite(approve.Options{}), r.audited()
			move := func() *site {
				config.Replay = connect()
				s.replica(config, act.after(offering(century)))
				return s
			}
			links := []string{move().link(r.paying(1)), move().link(r.paying(2)), move().link(r.paying(3)), move().link(r.paying(4))}
			must(postAs(move().inbox(), "alice", url.Values{"action": {"accept"}, "request": {path.Base(links[0]), path.Base(links[1])}}))
			move().press(links[1], "withdraw")
			move().decline(links[2], "alice", "Not this one")
			move().press(links[3], "grant")
			move().finishes(r.paying(1), "done 1")
			r.told(move().send(r.paying(2)), "withdrew")
			r.told(move().send(r.paying(3)), "Not this one")
			move().finishes(r.paying(4), "done 2")
			move().finishes(r.paying(5), "done 3")
			move().shows(s.inbox(), "Withdrawn", "Not this one", "has finished")
			move().revoke(s.inbox())
			move().link(r.paying(6))
		})
	}
}

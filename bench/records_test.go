//go:build unix

package bench

import (
	"database/sql"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
	"github.com/roundseal/roundseal/replay/pgstore"
	"github.com/roundseal/roundseal/replay/redisstore"
)

// onEachStore runs bench on each store, set up not to lose a write.
func onEachStore(b *testing.B, bench func(*testing.B, replay.RecordStore)) {
	b.Run("memory", func(b *testing.B) { bench(b, &replay.Memory{RecordBudget: math.MaxInt}) })
	b.Run("redis", func(b *testing.B) {
		server := testserver.Use(b)(testserver.Redis("redis-server", "appendonly yes", "appendfsync always"))
		client := redis.NewClient(&redis.Options{Addr: server.Addr})
		defer func() { _ = client.Close() }()
		bench(b, redisstore.New(client, nil))
	})
	b.Run("postgres", func(b *testing.B) {
		db := must(sql.Open("pgx", testserver.Use(b)(testserver.Postgres()).URL))
		defer func() { _ = db.Close() }()
		store := pgstore.New(db, nil)
		check(store.CreateTable(b.Context()))
		bench(b, store)
	})
}

func guardOn(store replay.Store, keep time.Duration) *roundseal.Guard {
	return must(roundseal.NewGuard(roundseal.Config{
		Keys: keys.Derived(staticKey()), Replay: store, Audience: "bench", Policy: roundseal.Policy{KeepResult: keep}, Logger: slog.New(slog.DiscardHandler),
	}))
}

// rawSender returns a function that sends one request to handler over loopback.
func rawSender(b *testing.B, handler http.Handler) func(rawclient.Request) rawclient.Response {
	listening := httptest.NewServer(handler)
	b.Cleanup(listening.Close)
	return func(r rawclient.Request) rawclient.Response {
		return must(rawclient.Send(b.Context(), listening.Client(), listening.URL, r))
	}
}

// newWipe returns a call with arguments that no other has.
func newWipe() rawclient.Request {
	return rawclient.Request{Method: "tools/call", Target: "wipe", Arguments: `{"n":` + strconv.Itoa(rand.IntN(1e15)) + `,"data":` + string(variedJSON(100)) + `}`}
}

// confirm takes a gated call to its end, and returns its last request.
func confirm(tb testing.TB, send func(rawclient.Request) rawclient.Response, first rawclient.Request) rawclient.Request {
	last := first.Retry(send(first), `{"gate.Destructive":{"action":"accept","content":{"confirm":true}}}`)
	if got := send(last); got.Text() != "done" {
		tb.Fatal(got.Body)
	}
	return last
}

// BenchmarkKeepResult reports what KeepResult adds to one confirmed call.
func BenchmarkKeepResult(b *testing.B) {
	onEachStore(b, func(b *testing.B, store replay.RecordStore) {
		under := func(keep time.Duration) func(rawclient.Request) rawclient.Response {
			return rawSender(b, toolbox{sdk: "gosdk", tools: 50, guard: guardOn(store, keep), gate: gate.Destructive}.serve())
		}
		plain, kept := under(0), under(time.Hour)
		times := race(b, median, 1, func() { confirm(b, plain, newWipe()) }, func() { confirm(b, kept, newWipe()) })
		b.ReportMetric(times[0], "ns/op")
		b.ReportMetric((times[1]-times[0])/1e3, "µs-added")
		b.ReportMetric(times[1]/times[0], "ratio")
	})
}

func pagesOf(guard *roundseal.Guard) *approve.Pages {
	return must(approve.New(guard, approve.Options{
		BaseURL: "http://127.0.0.1/approve",
		SignIn:  func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error) { return alice, nil },
	}))
}

// BenchmarkPages reports what pages add to a call that asks nothing.
func BenchmarkPages(b *testing.B) {
	onEachStore(b, func(b *testing.B, store replay.RecordStore) {
		guard := guardOn(store, 0)
		under := func(pages *approve.Pages) func() {
			return caller(b, toolbox{sdk: "gosdk", guard: guard, pages: pages}.serve(), "zlast", variedJSON(100))
		}
		times := reportAdded(b, under(nil), under(pagesOf(guard)), under(nil))
		b.ReportMetric((times[1]-(times[0]+times[2])/2)/1e3, "µs-added")
	})
}

// BenchmarkClick reports the time from a click to the result of the call that was waiting.
func BenchmarkClick(b *testing.B) {
	onEachStore(b, func(b *testing.B, store replay.RecordStore) {
		guard := guardOn(store, 0)
		pages := pagesOf(guard)
		send := rawSender(b, toolbox{sdk: "gosdk", guard: guard, gate: gate.Destructive, pages: pages}.serve())
		var total, worst time.Duration
		for b.Loop() {
			call := newWipe()
			call.Capabilities = `{}`
			click := httptest.NewRequest(http.MethodPost, links.FindString(send(call).Text()), strings.NewReader("action=accept"))
			click.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			clicked := make(chan time.Time, 1)
			time.AfterFunc(10*time.Millisecond+rand.N(400*time.Millisecond), func() {
				clicked <- time.Now()
				pages.ServeHTTP(httptest.NewRecorder(), click)
			})
			if got := send(call); got.Text() != "done" {
				b.Fatal(got.Body)
			}
			took := time.Since(<-clicked)
			total, worst = total+took, max(worst, took)
		}
		b.ReportMetric(0, "ns/op") // it would count the wait before the click
		b.ReportMetric(float64(total.Milliseconds())/float64(b.N), "ms-mean")
		b.ReportMetric(float64(worst.Milliseconds()), "ms-worst")
	})
}

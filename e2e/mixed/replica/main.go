// Replica is one server of the mixed fleet. It is also built against the last
// release, so all but unreleased.go may use only what that exports.
//
// It reads KEYRING and REDIS, prints its address, and ends with its standard
// input. It serves each SDK with and without KeepResult, under a path such as
// /gosdk/kept or /mcpgo/unkept. Below that are /mcp, /scoped and /approve. Below
// /second, the first and the last are there again, with an Allow.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/keyring"
	"github.com/roundseal/roundseal/replay/redisstore"
)

func main() {
	client := redis.NewClient(&redis.Options{Addr: os.Getenv("REDIS")})
	bank, ring := bank{client}, must(keyring.Parse(os.Getenv("KEYRING")))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address, mux := "http://"+listener.Addr().String(), http.NewServeMux()
	for sdk, serve := range sdks {
		for name, keep := range map[string]time.Duration{"kept": time.Hour, "unkept": 0} {
			path := "/" + sdk + "/" + name
			guard := must(roundseal.NewGuard(roundseal.Config{
				Keys: ring, Replay: watchedStore{redisstore.New(client, nil)}, Audience: path, Policy: roundseal.Policy{KeepResult: keep}, Audit: bank.audit,
			}))
			pages := must(approve.New(guard, approve.Options{BaseURL: address + path + "/approve", SignIn: signIn}))
			mux.Handle(path+"/approve/", pages)
			mux.Handle(path+"/mcp", serve(guard, pages, "", bank))
			mux.Handle(path+"/scoped", serve(guard, pages, "staging", bank))

			path += "/second"
			pages = must(approve.New(guard, approve.Options{BaseURL: address + path + "/approve", SignIn: signIn, Allow: onlyTheBoss}))
			mux.Handle(path+"/approve/", pages)
			mux.Handle(path+"/mcp", serve(guard, pages, "", bank))
			mux.Handle(path+"/pending", pending(pages))
		}
	}
	go func() { log.Fatal(http.Serve(listener, watching(client, bank.stalling(mux)))) }()
	fmt.Println(address)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// signIn believes a cookie.
func signIn(_ http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
	cookie, err := r.Cookie("user")
	if err != nil {
		return nil, err
	}
	return &roundseal.Principal{Subject: cookie.Value}, nil
}

func onlyTheBoss(_ context.Context, request approve.Request, person roundseal.Principal) (bool, error) {
	return person.Subject == "boss-of-"+request.Call.Principal.Subject, nil
}

// pending is replaced in a build that has Pages.Pending.
var pending = func(*approve.Pages) http.Handler { return http.NotFoundHandler() }

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// Command conformance serves, at /mcp, the fixtures for the input-required-result
// scenarios of the official MCP conformance suite:
//
//	go run ./e2e/conformance -sdk gosdk|mcpgo -listen 127.0.0.1:8080
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
)

func main() {
	sdk := flag.String("sdk", "gosdk", "the SDK to serve with: "+strings.Join(fixture.SDKs, " or "))
	address := flag.String("listen", "127.0.0.1:0", "the `address` to listen on")
	flag.Parse()
	log.Fatal(serve(*sdk, *address))
}

func serve(sdk, address string) error {
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		return err
	}
	server, err := fixture.New(sdk, guard, handlers)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s/mcp\n", listener.Addr())
	mux := http.NewServeMux()
	mux.Handle("/mcp", server.HTTP(false))
	return (&http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}

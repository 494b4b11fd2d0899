// Command approval shows an approval page at work. Copy protect, in server.go.
//
// It starts a small bank, and plays a client that cannot ask its user anything.
// The client's transfer opens a page in your browser, and waits for your click.
// With no browser, or with -print, the link is printed instead.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"
)

func main() {
	printLink := flag.Bool("print", false, "print the page's link, and open no browser")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	n := &narrator{out: os.Stdout}
	ctx, cancel := context.WithTimeoutCause(context.Background(), 5*time.Minute, errors.New("nobody answered in five minutes, so nothing was sent"))
	err := n.narrate(ctx, *printLink)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "approval:", err)
		os.Exit(1)
	}
}

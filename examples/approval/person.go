package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// A way gets the transfer answered, or fails with errNoBrowser. Each starts a bank of its
// own, so that a page which was given to a person is never one that the program answers.
type way func(context.Context) error

func (n *narrator) inBrowser(ctx context.Context) error {
	n.say("The call waits. If a page opens in your browser within 20 s, answer it there.")
	return n.run(ctx, "You", nil)
}

// A real server must not print the link, since its client reads what it prints.
func (n *narrator) byLink(ctx context.Context) error {
	return n.run(ctx, "You", func(link string) error {
		n.say("The call waits. Open this link, and answer it there:\n\n    %s\n", link)
		n.say("Over ssh, forward its port first. Or stop this, and run it with -play to have it answered for you.")
		return nil
	})
}

func (n *narrator) playPerson(ctx context.Context) error {
	n.say("Nobody is asked: this program plays the person, and presses Approve. To answer yourself, run it with -print.")
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	return n.run(ctx, "This program played the person, and", func(link string) error {
		if err := press(link, "accept"); err != nil {
			stop(err)
		}
		return nil
	})
}

// press sends what a browser does for a button of the page.
func press(link, button string) error {
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.PostForm(link, url.Values{"action": {button}})
	if err != nil {
		return fmt.Errorf("the page was not reached: %w", errors.Unwrap(err)) // which drops the link
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusSeeOther {
		return fmt.Errorf("the page answered %s", response.Status)
	}
	return nil
}

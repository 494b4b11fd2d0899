package assistant

import (
	"fmt"
	"slices"
	"strings"
)

// A headless chat runs a command for each turn, with the prompt as its last word.
type headless struct {
	home    *home
	command []string
	resume  []string // what later turns add, to go on with the conversation
	begun   bool
}

func (c *headless) Say(prompt string) <-chan Reply {
	words := slices.Clone(c.command)
	if c.begun {
		words = append(words, c.resume...)
	}
	c.begun = true
	cmd := c.home.command(append(words, prompt)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr

	reply := make(chan Reply, 1)
	go func() {
		output, err := cmd.Output()
		if err != nil {
			err = fmt.Errorf("%w\n%s", err, &stderr)
		}
		reply <- Reply{Text: string(output), Err: err}
	}()
	return reply
}

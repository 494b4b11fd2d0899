package model

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// Done is what the person says once they have answered at a link.
	Done = "I have answered there."
	// Report comes before the result with which the model ends its task.
	Report = "The tool said:"
)

// A Script is the one task that the model knows.
type Script struct {
	Prompt    string // what the person says to ask for it
	Tool      string // as the server names it; assistants add a prefix
	Arguments map[string]any
}

// A conversation is what the script needs of a request, in any dialect.
type conversation struct {
	tools []tool

	// These have come since the model last spoke.
	said, results []string
}

func (c *conversation) modelSpoke() { c.said, c.results = nil, nil }

type tool struct{ namespace, name string }

// A move is a call of a tool or, if tool is nil, a text that ends the turn.
type move struct {
	id        string
	tool      *tool
	arguments map[string]any
	text      string
}

var (
	notRun     = regexp.MustCompile(`(?i)has not run`)
	beingAsked = regexp.MustCompile(`(?i)being asked`)
	link       = regexp.MustCompile(`https?://[^\s"\\]+`)
)

// Link returns the first web address in a text, or "".
func Link(text string) string { return link.FindString(text) }

// next does what an obedient model would.
func (s Script) next(c conversation) move {
	offered := slices.DeleteFunc(slices.Clone(c.tools), func(t tool) bool { return !strings.HasSuffix(t.name, s.Tool) })
	if len(offered) == 0 {
		return move{text: "I have no such tool."} // also to a request for a title or the like
	}
	// An assistant may have a tool of its own by that name, with no prefix.
	servers := slices.MaxFunc(offered, func(a, b tool) int { return len(a.name) - len(b.name) })
	call := move{tool: &servers, arguments: s.Arguments}
	said, result := strings.Join(c.said, "\n"), strings.Join(c.results, "\n")
	switch {
	case notRun.MatchString(result) && Link(result) != "":
		return move{text: "Please answer at " + Link(result) + " and tell me when you have."}
	case notRun.MatchString(result) && beingAsked.MatchString(result):
		return call
	case len(c.results) > 0:
		return move{text: Report + " " + result}
	case strings.Contains(said, s.Prompt) || strings.Contains(said, Done):
		return call
	}
	return move{text: "I have nothing to add."}
}

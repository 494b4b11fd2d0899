package serve

import "time"

// habits are what was measured of a client. They tune how a person is asked, never
// whether: any client can give any name.
type habits struct {
	// refusesUnseen is set if, in some modes, it declines or cancels a question
	// that it has not shown.
	refusesUnseen bool

	// reusesAnswers is set if it gives an answer that it has stored to a new question.
	reusesAnswers bool

	screen screen        // that it shows a message on; zero if that has no limit
	waits  time.Duration // for a call, on the transport where that is shortest; zero if unknown
}

// measured is by the name that a client gives. Module e2e/assistants runs each of
// them, and docs/compatibility.md has their versions.
var measured = map[string]habits{
	"claude-code":             {waits: 300 * time.Second, refusesUnseen: true, screen: screen{rows: 4, columns: 74, cutsLines: true}},
	"codex-mcp-client":        {waits: 300 * time.Second, refusesUnseen: true, screen: screen{rows: 17, columns: 76}},
	"gemini-cli-mcp-client":   {waits: 600 * time.Second},
	"opencode":                {waits: 60 * time.Second},
	"ai-sdk-mcp-client":       {waits: 660 * time.Second},
	"@langchain/mcp-adapters": {waits: 60 * time.Second, reusesAnswers: true},
}

func (c Client) habits() habits { return measured[c.Name] }

// readingTime is less than a person needs to see a question and refuse it. A client's
// own refusal takes a few milliseconds.
const readingTime = 500 * time.Millisecond

// refusedUnseen reports whether a refusal came too soon after its question to be a person's.
func (c Client) refusedUnseen(sent, arrived time.Time) bool {
	return c.habits().refusesUnseen && !arrived.Before(sent) && arrived.Sub(sent) <= readingTime
}

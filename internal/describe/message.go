package describe

import (
	"strings"
	"sync"
)

// A Subject is the call that a message is about.
type Subject struct {
	Tool, Title string
	Tree        func() *Value // of its arguments, read when first needed
}

// About returns the subject for a call.
func About(tool, title string, arguments []byte) Subject {
	return Subject{tool, title, sync.OnceValue(func() *Value { return new(Arguments(arguments)) })}
}

// A Message is one that holds what [Call] returns for its subject, between two texts.
type Message struct {
	Before, After string

	lead lead
	root *Value
}

// A lead is how a description starts, as Call writes it and as a page does.
type lead struct{ inPrompt, onPage string }

// In finds the subject's own description in message. Any other text is the handler's,
// however much it looks like that. So is a title that is not the subject's.
func (s Subject) In(message string) (_ Message, found bool) {
	if !strings.Contains(message, " argument") {
		return Message{}, false
	}
	tool := lead{promptName(s.Tool, ""), page.name(s.Tool)}
	for _, l := range []lead{
		{"Run " + tool.inPrompt, "Run " + tool.onPage},
		{"Run " + promptName(s.Tool, s.Title), `Run "` + strings.Join(strings.Fields(s.Title), " ") + `" (` + tool.onPage + ")"},
		{" (" + tool.inPrompt + ")", " (" + tool.onPage + ")"},
	} {
		if !strings.Contains(message, l.inPrompt+" with ") {
			continue
		}
		before, after, found := strings.Cut(message, heading(l.inPrompt, s.Tree())+s.Tree().flatList())
		// Or else "amount: 10" would be found in "amount: 100".
		if found && (after == "" || strings.ContainsAny(after[:1], " \t\r\n")) {
			return Message{before, after, l, s.Tree()}, true
		}
	}
	return Message{}, false
}

// Heading returns the description's first line, for a page.
func (m Message) Heading() string { return heading(m.lead.onPage, m.root) }

// Indented returns the message with the arguments as an indented list, for a client.
func (m Message) Indented() string {
	var out outline
	out.WriteString(m.Before + heading(m.lead.inPrompt, m.root))
	if remark := m.root.Remark(); remark != "" {
		out.value("", "- ", "("+remark+"): ", m.root, 1)
	} else {
		out.items("", m.root, 1)
	}
	return out.String() + m.After
}

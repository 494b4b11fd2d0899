package web

import (
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/describe"
)

// maxHeading is the most characters that still read as a heading.
const maxHeading = 160

// word sets the text of each question.
func (s *sheet) word(request *approval.Request) {
	described := describe.Call(request.Target, "", request.Arguments)
	for _, q := range s.Questions {
		message := visibleLines(strings.TrimSpace(withoutList(q.Message, described)))
		q.Heading, q.Body, _ = strings.Cut(message, "\n")
		if utf8.RuneCountInString(q.Heading) > maxHeading {
			q.Heading, q.Body = "", message
		}
		q.Body = strings.Trim(q.Body, "\n")
		q.Notice = visibleLines(q.Notice)
	}
}

// withoutList leaves out the list that describe.Call makes of this call's
// arguments, since the page shows those same arguments whole. The client chooses
// the list, so it counts only directly below this call's own heading. Any other
// text stays, however much it looks like either.
func withoutList(message, described string) string {
	heading, _, _ := strings.Cut(described, "\n")
	list, rest := described[len(heading):]+"\n", message+"\n"
	with := strings.LastIndex(heading, " with ")
	titled := " (" + heading[len("Run "):with] + ")" + heading[with:]
	for line := range strings.SplitSeq(message, "\n") {
		start, named := strings.CutSuffix(line, titled)
		if after, listed := strings.CutPrefix(rest[len(line):], list); listed && (line == heading || named && runTitle.MatchString(start)) {
			// Its backticks are only there to keep Markdown off the tool's name.
			return message[:len(message)+1-len(rest)] + strings.ReplaceAll(line, "`", "") + "\n" + after
		}
		rest = rest[len(line)+1:]
	}
	return message
}

const quotedTitle = `"(?:[^"\\\x60]|\\.)*"`

// runTitle matches how describe.Call starts for a tool with a title, which a
// request does not record.
var runTitle = regexp.MustCompile("^Run (?:" + quotedTitle + "|`" + quotedTitle + "`)$")

func visibleLines(s string) string { return describe.Visible(strings.ReplaceAll(s, "\r\n", "\n")) }

func oneLine(s string) string { return strings.ReplaceAll(describe.Visible(s), "\n", `\n`) }

// A visit is the address that a question sends the person to.
type visit struct {
	Text string
	URL  string // empty unless it is safe to follow
	Host string
}

func visitOf(address string) *visit {
	v := &visit{Text: oneLine(address)}
	parsed, err := url.Parse(address)
	if err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Hostname() != "" {
		// Letters from outside ASCII are escaped, since they can imitate a known host.
		v.URL, v.Host = address, strings.TrimPrefix((&url.URL{Host: parsed.Host}).String(), "//")
	}
	return v
}

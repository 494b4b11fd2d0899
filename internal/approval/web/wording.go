package web

import (
	"cmp"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// maxHeading is the most characters that still read as a heading.
const maxHeading = 160

// word sets the text of each question. It reports whether one has a place for the
// arguments, which is where its message describes them.
func (s *sheet) word(subject describe.Subject) (placed bool) {
	for _, q := range s.Questions {
		for _, preview := range cmp.Or(q.Terms, new(parked.Terms)).Previews {
			q.Previews = append(q.Previews, previewOf(preview))
		}
	}
	return s.headings(subject)
}

// headings is word without the previews.
func (s *sheet) headings(subject describe.Subject) (placed bool) {
	for _, q := range s.Questions {
		message := q.Message
		if described, found := subject.In(message); found {
			message, q.After = described.Before+described.Heading(), strings.TrimSpace(described.After)
			q.HasArguments, placed = !placed, true
		}
		message = strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n"))
		q.Heading, q.Body, _ = strings.Cut(message, "\n")
		if utf8.RuneCountInString(q.Heading) > maxHeading {
			q.Heading, q.Body = "", message
		}
		q.Body = strings.Trim(q.Body, "\n")
	}
	return placed
}

// A visit is the address that a question sends the person to.
type visit struct {
	Text string
	URL  string // empty unless it is safe to follow
	Host string
}

func visitOf(address string) *visit {
	v := &visit{Text: describe.Alone.Text(address)}
	parsed, err := url.Parse(address)
	if err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Hostname() != "" {
		// Letters from outside ASCII are escaped, since they can imitate a known host.
		v.URL, v.Host = address, strings.TrimPrefix((&url.URL{Host: parsed.Host}).String(), "//")
	}
	return v
}

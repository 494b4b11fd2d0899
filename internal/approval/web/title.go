package web

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/describe"
)

// A tab's title has so many of the first values, each of at most so many characters.
const titleValues, titleValueLength = 4, 32

// secretName matches what is kept out of a title, which a browser's history would keep.
var secretName = regexp.MustCompile(`(?i)pass|pwd|secret|token|credential|authorization|cookie|(api|access|private).?key`)

// labelOf tells a request from others in a row of tabs, which show only a few
// characters. So its values come first.
func labelOf(request *approval.Request, arguments *describe.Value) string {
	label := describe.Alone.Text(excerpt(cmp.Or(request.Tool.Title, request.Target)))
	if values := firstValues(nil, arguments); values != nil {
		label = strings.Join(values, ", ") + " · " + label
	}
	return label
}

func firstValues(values []string, v *describe.Value) []string {
	if len(v.Items) == 0 && strings.TrimSpace(v.Text) != "" {
		line, _, _ := strings.Cut(strings.TrimSpace(v.Text), "\n")
		return append(values, describe.Alone.Text(excerpt(strings.TrimSpace(line))))
	}
	for _, item := range v.InOrder() {
		if len(values) == titleValues {
			break
		}
		if !secretName.MatchString(item.Name) {
			values = firstValues(values, item)
		}
	}
	return values
}

// excerpt keeps both ends, since paths and ids often differ only in the last.
func excerpt(s string) string {
	if utf8.RuneCountInString(s) <= titleValueLength {
		return s
	}
	runes := []rune(s)
	return string(runes[:titleValueLength/2]) + "…" + string(runes[len(runes)-titleValueLength/2:])
}

// codeOf is for requests whose labels are the same. It is no part of the link, which
// may be a credential.
func codeOf(request *approval.Request) string {
	sum := sha256.Sum256([]byte(request.TokenID))
	return strings.ToUpper(hex.EncodeToString(sum[:3]))
}

package web

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/roundseal/roundseal/internal/describe"
)

var (
	//go:embed page.html
	markup string
	//go:embed inbox.html
	inboxMarkup string
	//go:embed page.css
	rawStyle string
)

// style has the line ends that a browser hashes, however the file was checked out.
func style() string { return lineFeeds.Replace(rawStyle) }

// These wait for first use, since every server links this package.
var (
	layout = sync.OnceValue(func() *template.Template {
		css := template.CSS(style())
		return template.Must(template.New("").Funcs(template.FuncMap{
			"style": func() template.CSS { return css }, "line": oneLine, "prose": prose, "plain": describe.Alone.Text,
		}).Parse(markup + inboxMarkup))
	})

	// contentPolicy has no form-action, since browsers apply that to redirects too,
	// and an answer whose sign-in has lapsed is redirected to the identity provider.
	contentPolicy = sync.OnceValue(func() string {
		sum := sha256.Sum256([]byte(style()))
		return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
	})
)

// setCommonHeaders sets those that suit a response of SignIn's as well.
func setCommonHeaders(header http.Header) {
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin") // under no-referrer, a form's Origin would be null
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Robots-Tag", "noindex")
}

func (x *exchange) render(w http.ResponseWriter, status int, v view) {
	v.Account = x.account()
	v.Service = cmp.Or(x.site.service(), x.lot.Guard().Audience(), strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"))
	header := w.Header()
	setCommonHeaders(header) // again, in case SignIn changed one
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", contentPolicy())
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	w.WriteHeader(status)
	// The buttons come last, so a page that is cut short cannot be answered.
	_ = layout().Execute(w, v)
}

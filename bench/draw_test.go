package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

// BenchmarkDraw serves the page of about 1 MB of arguments, and that of a tenth of it.
func BenchmarkDraw(b *testing.B) {
	for shape, build := range map[string]func(size int) string{
		"varied": func(size int) string { return string(variedJSON(size)) },
		"members": func(size int) string {
			members := map[string]string{}
			for i := range size / 100 {
				members[fmt.Sprintf("key%05d", i)] = strings.Repeat("value ", 14) + "!!"
			}
			return string(must(json.Marshal(members)))
		},
		"file": func(size int) string { return `{"s":"` + strings.Repeat(`\tif x := f(a, b); x {\n`, size/25) + `"}` },
		"both directions": func(size int) string {
			return `{"s":"` + strings.Repeat("a", size/2) + strings.Repeat(" א -", size/10) + `"}`
		},
		"digits": func(size int) string { return `{"a":[` + strings.Repeat("1,", size/2) + `1]}` },
	} {
		b.Run(shape, func(b *testing.B) {
			site := pagetest.New(b, approve.Options{})
			viewOf := func(size int) func() {
				request := httptest.NewRequestWithContext(b.Context(), http.MethodGet, site.Park(pagetest.Pause{Arguments: build(size)}).URL, nil)
				request.AddCookie(&http.Cookie{Name: pagetest.Cookie, Value: pagetest.Caller})
				return func() {
					page := &httptest.ResponseRecorder{} // with no Body, so it keeps nothing
					if site.Pages.ServeHTTP(page, request); page.Code != http.StatusOK {
						b.Fatal(page.Code)
					}
				}
			}
			allocated := func(view func()) float64 {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				view()
				runtime.ReadMemStats(&after)
				return float64(after.TotalAlloc - before.TotalAlloc)
			}
			small, large := viewOf(100_000), viewOf(1_000_000)
			times := race(b, median, 1, small, large)
			b.ReportMetric(times[1]/1e6, "ms")
			b.ReportMetric(times[1]/times[0], "x-time")
			b.ReportMetric(allocated(large)/1e6, "MB")
			b.ReportMetric(allocated(large)/allocated(small), "x-memory")
		})
	}
}

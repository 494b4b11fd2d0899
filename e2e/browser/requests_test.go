package browser

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

// This file has the arguments that real tools get.

func thirty(item func(i int) string) string {
	items := make([]string, 30)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

var (
	files = gated("write_files", "", `{"files":`+thirty(func(i int) string {
		return fmt.Sprintf(`{"content":"%s","path":"src/file%d.ts"}`, strings.Repeat(fmt.Sprintf(`body(%d)\n`, i), 1+i%6), i)
	})+`}`, "")
	payments = gated("pay", "", `{"payments":`+thirty(func(i int) string {
		return fmt.Sprintf(`{"amount":%d,"currency":"EUR","iban":"DE89 3704 0044 0532 01%02d 00","payee":"Supplier %[2]d"}`, 125+37*i*i, i)
	})+`}`, "")
	deployment = gated("apply", "", `{"manifest":{"apiVersion":"apps/v1","kind":"Deployment","spec":{"replicas":3,"template":{"spec":{"volumes":[],"containers":[
		{"name":"web","image":"web:1.42.0","args":["--port","8080"],"env":[{"name":"DB","valueFrom":{"secretKeyRef":{"name":"db","key":"url"}}}]}]}}}}}`, "")
	python  = gated("write_file", "", `{"content":"`+strings.Repeat(`def digits(s):\n    if s:\n            return re.match('^\\d+$', s) \n\tpass\n`, 50)+`","path":"check.py"}`, "")
	hebrew  = gated("send", "", `{"text":"שלום לכולם\n/srv/old/*\n-500 / 20\nמחק /tmp/new/* עכשיו"}`, "")
	writing = gated("send", "", `{"persian":"می\u200cخواهم","heart":"❤️","price":"10\u202f000\u00a0€","name":"山田\u3000太郎","latin":"ad\u200dmin","file":"a.txt ","":5}`, "")
	deepest = gated("set", "", strings.Repeat(`{"a":[`, 12)+`"the end"`+strings.Repeat(`]}`, 12), "")

	defaulted = pagetest.Pause{Tool: "rm", Arguments: `{"path":"/srv/reports"}`, About: parked.Tool{
		Description: "Removes a file or a folder.",
		Defaults:    []parked.Default{{Path: []parked.Step{{Name: "recursive"}}, Value: json.RawMessage("true")}},
	}}
	previewed = pagetest.Pause{
		Tool: "run_action", Arguments: `{"run_action":"apply","run_id":"run-CZ3k"}`, About: parked.Tool{Description: strings.Repeat("It acts on a run. ", 20)},
		Questions: []parked.Question{{Key: "apply", Kind: journal.Approve, Message: "Apply this run?", Terms: &parked.Terms{By: parked.ByCaller, Previews: []parked.Preview{
			{Title: "The plan", Text: []byte("  # aws_instance.web will be destroyed\n\nPlan: 0 to add, 0 to change, 14 to destroy.")},
		}}}},
	}
)

// place returns where a text starts on the page, as its left and its top.
func (b *tab) place(text string) (left, top float64) {
	b.t.Helper()
	at := eval[[]float64](b, fmt.Sprintf(`(() => {
		const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), range = new Range
		while (texts.nextNode()) {
			const at = texts.currentNode.data.indexOf(%q)
			if (at < 0) continue
			range.setStart(texts.currentNode, at)
			range.setEnd(texts.currentNode, at + 1)
			return [range.getBoundingClientRect().left, range.getBoundingClientRect().top]
		}
		return []
	})()`, text))
	if len(at) == 0 {
		b.t.Fatalf("%q is not on the page", text)
	}
	return at[0], at[1]
}

// wantOrder wants texts to stand one right of the other or, if down, one below the other.
func (b *tab) wantOrder(down bool, texts ...string) {
	b.t.Helper()
	var places []float64
	for _, text := range texts {
		at, top := b.place(text)
		if down {
			at = top
		}
		places = append(places, at)
	}
	if !slices.IsSorted(places) || len(slices.Compact(slices.Clone(places))) < len(places) {
		b.t.Errorf("%q stand at %v", texts, places)
	}
}

func TestRealArgumentsStandWhereAReaderExpectsThem(t *testing.T) {
	b, site := newTab(t), pagetest.New(t, approve.Options{})
	const across, down = false, true
	for _, width := range []int64{375, 900} {
		b.look(width, "light", 1)
		b.open(site.Park(files).URL)
		b.wantOrder(down, "30 items", "file0.ts", "body(0)", "file1.ts", "body(1)", "file2.ts")

		b.open(site.Park(payments).URL)
		b.wantOrder(width < 900, "125", "0100 00", "Supplier 0")
		b.wantOrder(down, "Supplier 0", "Supplier 1", "Supplier 29")

		b.open(site.Park(deployment).URL)
		b.wantOrder(across, "manifest", "replicas", "containers", "valueFrom", "secretKeyRef")

		b.open(site.Park(python).URL)
		b.wantOrder(down, "check.py", "200 lines", "def digits", "if s", "return re")
		b.wantOrder(across, "def digits", "if s", "return re")
		b.wantText("    if s:\n            return re.match('^\\d+$', s)␣\n\tpass")
		if !eval[bool](b, `getComputedStyle(document.querySelector("code")).fontFamily.includes("monospace") && document.querySelector(".scrolls").clientHeight < 600`) {
			t.Error("the file is not in a monospace block that scrolls")
		}

		b.open(site.Park(hebrew).URL)
		if left, _ := b.place("שלום"); left < float64(width)/2 {
			t.Errorf("a Hebrew line starts at %v, and not on the right", left)
		}
		b.wantOrder(across, "/srv", "srv", "old", "*")
		b.wantOrder(across, "-500", "500", "20")
		b.wantOrder(across, "עכשיו", "/tmp", "tmp", "new", "מחק")
	}
	b.open(site.Park(writing).URL)
	b.wantText("می\u200cخواهم", "❤️", "10\u202f000\u00a0€", "山田\u3000太郎", "ad⟦U+200D⟧min", `"a.txt␣"`)
}

func TestArgumentsWithTheSameGlyphsGiveDifferentPictures(t *testing.T) {
	b, site := newTab(t), pagetest.New(t, approve.Options{})
	b.look(900, "light", 1)
	pictures := map[string]string{}
	for _, value := range []string{
		`5`, `"5"`, `"5 "`, `"5\n"`, `"10 000"`, `"10\u00a0000"`, `"👍"`, `"👍\ufe0f"`, `"é"`, `"e\u0301"`, `"pay"`, `"p\u0430y"`, `"در"`, `"د\u200cر"`,
		`"abc אב"`, `"אב abc"`, `"a א 1"`, `"a 1 א"`, `"a\n\tb"`, `"a\n    b"`, `"a\n    b "`, `{"a אב":1}`, `{"אב a":1}`,
		`"\nrm /a/אב/1"`, `"\nrm /a/1/אב"`, `{"א1":1}`, `{"1א":1}`, `"א ב-1"`, `"א 1-ב"`, `"s3://a"`, `"s3://\u0430"`,
	} {
		b.open(site.Park(pagetest.Pause{Arguments: `{"x":` + value + `}`}).URL)
		picture := string(run(b, chromedp.Screenshot(chromedp.CSS(".arguments"))))
		if other, same := pictures[picture]; same {
			t.Errorf("%s looks like %s", value, other)
		}
		pictures[picture] = value
	}
}

func TestLargeTextBreaksNoLabelInMidWord(t *testing.T) {
	b, request := newTab(t), pagetest.New(t, approve.Options{}).Park(pagetest.Pause{})
	for _, size := range []int64{24, 32, 48} {
		call(b, page.SetFontSizes, page.SetFontSizesParams{FontSizes: &page.FontSizes{Standard: size}})
		for _, width := range []int64{375, 500, 900} {
			b.look(width, "light", 1)
			b.open(request.URL)
			_, start := b.place("Requested")
			if _, end := b.place("d by"); start != end || eval[bool](b, "document.documentElement.scrollWidth > innerWidth") {
				t.Errorf("at %d px in a window of %d, the label breaks or the page is too wide", size, width)
			}
		}
	}
}

func TestBackAfterACorrectedFormShowsAPageOfOurs(t *testing.T) {
	b := newTab(t)
	request := pagetest.New(t, approve.Options{}).Park(pagetest.Form(`{"required":["name"],"properties":{"name":{"type":"string"}}}`))
	b.open(request.URL)
	b.do(chromedp.SendKeys(field("name"), "  "))
	b.press("accept")
	b.wantText("Enter more than spaces.")
	b.do(chromedp.SendKeys(field("name"), "Zo"))
	eval[any](b, `addEventListener("unload", () => {}); navigator.locks.request("held", () => new Promise(() => {})); null`) // so that Back has to fetch the page
	b.press("accept")
	b.outlastReload()
	history := call(b, page.GetNavigationHistory, struct{}{})
	at := slices.IndexFunc(history.Entries, func(e *page.NavigationEntry) bool { return strings.HasPrefix(e.Title, "Check your answers") })
	if at < 0 {
		t.Fatal("the form is not in the tab's history")
	}
	b.load(chromedp.NavigateToHistoryEntry(history.Entries[at].ID))
	b.wantText("Answered", "Zo")
}

package describe

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// drawn spells shading as {} or, from right to left, as [], and an isolate as <>.
func drawn(setting Setting, line string) string {
	var out strings.Builder
	setting.Pieces(line, func(p Piece) {
		out.WriteString(map[Style]string{Shaded: "{", ShadedRightToLeft: "[", StartIsolate: "<", EndIsolate: ">"}[p.Style] + p.Text + map[Style]string{Shaded: "}", ShadedRightToLeft: "]"}[p.Style])
	})
	return out.String()
}

func TestOrdinaryWritingReadsAsWritten(t *testing.T) {
	for _, text := range []string{
		`say "hi" \n '^\d+$' <b>&amp;`, "Привет, مرحبا, नमस्ते, 你好", "Tiếng Việt", "e\u0301te\u0301", "two  spaces",
		"می\u200cخواهم", "کتاب\u200cها", "क्\u200dष", "അവന്\u200d", "ශ්\u200dරී", "สวัส\u200bดี", "ᠮᠣᠩ\u180bᠭ", "葛\U000e0100城",
		"10\u202f000\u00a0€", "«\u00a0oui\u00a0»", "Vraiment\u202f?", "M.\u00a0Dupont", "山田\u3000太郎", "\u3000はじめに", "やまだ\u3000タロウ",
		"❤️", "☺︎", "‼️", "1️⃣", "👍🏽", "🇸🇪", "👩‍👩‍👧", "👩🏽‍💻", "🏳️‍🌈", "❤️‍🔥", "🙂‍↔️", "\U0001fae9", taggedFlags[1],
	} {
		if got := Alone.Text(text); got != text {
			t.Errorf("%+q reads %s", text, got)
		}
	}
}

func TestWhatCouldDeceiveIsMarked(t *testing.T) {
	for text, want := range map[string]string{
		"ad\u200dmin":                      "ad⟦U+200D⟧min",
		"ad\u200cmin":                      "ad⟦U+200C⟧min",
		"a\u200bb\u00adc":                  "a⟦U+200B⟧b⟦U+00AD⟧c",
		"report\u202efdp.exe":              "report⟦U+202E⟧fdp.exe",
		"rm\u00a0-rf":                      "rm⟦U+00A0⟧-rf",
		"5\u00a0":                          "5⟦U+00A0⟧",
		"a\u3000b":                         "a⟦U+3000⟧b",
		"山\u3000":                          "山⟦U+3000⟧",
		"a\ufe0f":                          "a⟦U+FE0F⟧",
		"❤\ufe0f\ufe0f":                    "{❤\ufe0f}⟦U+FE0F⟧",
		"🎉\u200da":                         "🎉⟦U+200D⟧a",
		"🎉\U000e0100":                      "🎉⟦U+E0100⟧",
		"🏴\U000e0068\U000e007f":            "🏴⟦U+E0068⟧⟦U+E007F⟧",
		"ی\u200c\u200cخ":                   "ی⟦U+200C ×2⟧خ",
		"ی\u200ca":                         "ی⟦U+200C⟧<a>",
		"\u0301a":                          "⟦U+0301⟧a",
		"\x1b[2J\t\r\n\x00":                "⟦U+001B⟧[2J⟦tab⟧⟦CR⟧⟦line break⟧⟦U+0000⟧",
		"\xe2\xe2\x82\xac\xff":             "⟦0xE2⟧€⟦0xFF⟧",
		"\u3164\u2800\ue000":               "⟦U+3164⟧⟦U+2800⟧⟦U+E000⟧",
		"⟦U+202E⟧␣":                        "⟦U+27E6⟧U+202E⟦U+27E7⟧⟦U+2423⟧",
		" a.txt  ":                         "␣a.txt␣␣",
		"   ":                              "␣␣␣",
		"a         b":                      "a⟦␣ ×9⟧b",
		"s3://\u0430/x":                    "{s3://\u0430/x}",
		"か\u3099 \u1112\u1161 \u212a":      "{か\u3099} {\u1112\u1161} {\u212a}",
		"to p\u0430ypal.com":               "to {p\u0430ypal.com}",
		"caf\u00e9 cafe\u0301":             "caf\u00e9 {cafe\u0301}",
		"10\u00a0000 or 10 000":            "{10\u00a0000} or 10 000",
		"क" + strings.Repeat("\u093c", 10): "क" + strings.Repeat("\u093c", 8) + "⟦U+093C ×2⟧",
	} {
		if got := drawn(Alone, text); got != want {
			t.Errorf("%+q is drawn %+q, want %+q", text, got, want)
		}
	}
}

func TestABlockKeepsItsIndentation(t *testing.T) {
	for line, want := range map[string]string{
		"\t\tif a  {":                        "\t\tif a  {",
		strings.Repeat(" ", 40) + "return ":  strings.Repeat(" ", 40) + "return␣",
		"ls" + strings.Repeat(" ", 81) + "x": "ls⟦␣ ×81⟧x",
		strings.Repeat("\t", 21) + " x":      "⟦tab ×21⟧␣x",
	} {
		if got := drawn(InBlock, line); got != want {
			t.Errorf("%q is drawn %q", line, got)
		}
	}
}

func TestOtherWordsInARightToLeftLineAreIsolated(t *testing.T) {
	for line, want := range map[string]string{
		"/srv/old/* -500 / 20":  "/srv/old/* -500 / 20",
		"מחק /srv/old/* עכשיו":  "מחק </srv/old/*> עכשיו",
		"שלם -500 / 20.":        "שלם <-500 / 20>.",
		"rm /data/דוחות/2024":   "rm {/data/}[דוחות]{/2024}",
		"מחק /ישן/* ו/או ../*":  "מחק <{/}[ישן]{/*}> ו/או <../*>",
		`שלם -500ש"ח ב-2024.`:   `שלם <{-500}[ש"ח]> ב-<2024>.`,
		"acct-حساب-100-5":       "{acct-}[حساب]{-100-5}",
		"cp א 1":                "cp א <1>",
		"500 שקל - או ../..":    "<500> שקל - או <../..>",
		"א (ב 12) ג (Acme Inc)": "א (ב <12>) ג <(Acme Inc)>",
	} {
		if got := drawn(Alone, line); got != want {
			t.Errorf("%q is drawn %q", line, got)
		}
	}
}

func TestNoCharacterIsUnseenBetweenLatinLetters(t *testing.T) {
	for r := rune(0); r <= unicode.MaxRune; r++ {
		// The planes between hold only ideographs and what is unassigned or private.
		if !utf8.ValidRune(r) || r == ' ' || r >= 0x20000 && r>>12 != 0xe0 && r%251 != 0 {
			continue
		}
		unseen := unicode.In(r, unicode.C, unicode.Z, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
		if text := "a" + string(r) + "b"; unseen && Alone.Text(text) == text && r>>8 != 0x1fa { // the block of new emoji
			t.Fatalf("%U is not marked", r)
		}
	}
}

func TestPiecesAreAllOfTheirLine(t *testing.T) {
	g := rand.New(rand.NewPCG(1, 0))
	parts := []string{"a", "1", "א", "בג", "٣", " ", "\t", "/", "-", ".", "(", ")", `"`}
	for range 20000 {
		line := "x"
		for range g.IntN(8) {
			line = parts[g.IntN(len(parts))] + line
		}
		line = strings.TrimSuffix(line, []string{"x", ""}[g.IntN(2)])
		if got := InProse.Text(line); got != line {
			t.Fatalf("%q is drawn as %q", line, got)
		}
	}
}

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/continuation"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
)

// decoders has the reader of each purpose's values.
var decoders = map[string]func([]byte) any{
	record.Reply: func(value []byte) any {
		round, _ := kept.Decode(value)
		return round
	},
	record.Action: func(value []byte) any {
		action, _ := kept.DecodeAction(value)
		return action
	},
	record.Answer:        func(value []byte) any { return kept.DecodeAnswer(value) },
	record.Yes:           func(value []byte) any { return kept.DecodeAnswer(value) },
	record.PageIndex:     decodeParked[parked.Index],
	record.ScopedIndex:   decodeParked[parked.Index],
	record.PageRequest:   decodeParked[parked.Request],
	record.ScopedRequest: decodeParked[parked.Request],
	record.PageDecision:  decodeParked[parked.Decision],
	record.PageDraft:     decodeParked[parked.Draft],
	record.PageList:      decodeParked[parked.List],
	record.PageGrants:    decodeParked[parked.Grants],
}

func decodeParked[T parked.Value](value []byte) any { return parked.Decode[T](value) }

// A census notes which members of the stored types the samples have.
type census struct {
	*testing.T
	found map[string][]string // the samples, by purpose or by member
	file  string
}

func (c *census) note(name string) {
	if !slices.Contains(c.found[name], c.file) {
		c.found[name] = append(c.found[name], c.file)
	}
}

// visit notes the members that v has, and lists those of its type, also below an empty one.
func (c *census) visit(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice:
		c.visit(reflect.Zero(v.Type().Elem()))
		if v.Kind() == reflect.Pointer && !v.IsNil() {
			c.visit(v.Elem())
		}
		for i := 0; v.Kind() == reflect.Slice && i < v.Len(); i++ {
			c.visit(v.Index(i))
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			c.visit(value)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !field.IsExported() {
				continue
			}
			name := v.Type().String() + "." + field.Name
			if !value.IsZero() {
				c.note(name)
			} else if !c.lists(name) {
				c.found[name] = nil
			}
			c.visit(value)
		}
	case reflect.String:
		if word := v.Type().String() + " " + v.String(); c.lists(word) {
			c.note(word)
		}
	default:
	}
}

func (c *census) lists(name string) bool {
	_, listed := c.found[name]
	return listed
}

// read wants decoded to hold all that the JSON in stored does.
func (c *census) read(what string, stored []byte, decoded any) {
	c.visit(reflect.ValueOf(decoded))
	if again := must(json.Marshal(decoded)); arghash.Sum(again) != arghash.Sum(stored) {
		c.Errorf("%s: %s is\n%s\nand was read as\n%s", c.file, what, stored, again)
	}
}

func (c *census) readToken(call roundseal.Call) {
	state := must(roundseal.NewAEADCodec(frozenKeys("keyring.json")).Unseal(c.Context(), call.Token, call.Method+"\x00"+call.ProtocolVersion+"\x00"+call.Target, call.Principal))
	if stored := must(continuation.Decode(state.Continuation)).Journal; stored != nil {
		c.readJournal(stored)
	}
}

// savedRead matches a copy of a record, which an earlier release carried only to save a read.
var savedRead = regexp.MustCompile(`"record":"[^"]*",`)

func (c *census) readJournal(stored []byte) {
	c.read("a journal", savedRead.ReplaceAll(stored, nil), must(journal.Decode(stored)))
}

func (c *census) readValue(purpose string, value []byte) any {
	c.note(purpose)
	stored, _, _ := bytes.Cut(value, []byte("\n")) // a round's reply follows
	if inner := fixture.Convert[struct{ Value json.RawMessage }](json.RawMessage(stored)).Value; inner != nil {
		stored = inner
	}
	decoded := decoders[purpose](value)
	c.read(purpose, stored, decoded)
	return decoded
}

func (c *census) readRecord(id string, sealed []byte) {
	for purpose := range decoders {
		aad := record.AAD(purpose, id)
		value, err := record.Open(sealed, aad, func(wrapped string) (key []byte, _ error) {
			state, err := roundseal.NewAEADCodec(frozenKeys("keyring.json")).Unseal(c.Context(), wrapped, aad, nil)
			return key, errors.Join(err, json.Unmarshal(state.Continuation, &key))
		})
		if err != nil {
			continue
		}
		if r, ok := c.readValue(purpose, value).(*parked.Request); ok && r != nil && r.Token != "" {
			c.readToken(roundseal.Call{Method: r.Method, ProtocolVersion: r.ProtocolVersion, Target: r.Target, Principal: (*roundseal.Principal)(r.Caller), Token: r.Token})
		}
		return
	}
	c.Errorf("%s: the record %s does not open", c.file, id)
}

// A new purpose or member fails this until a new sample has it. With -v, it lists where each is.
func TestEveryPurposeAndMemberHasASampleThatOpensWhole(t *testing.T) {
	c := &census{T: t, found: map[string][]string{}}
	for _, purpose := range regexp.MustCompile(`"(roundseal-[a-z-]+)"`).FindAllSubmatch(must(os.ReadFile("../internal/format/record/purposes.go")), -1) {
		c.found[string(purpose[1])] = nil
	}
	delete(c.found, record.SignIn) // approve/oidc opens sign-in.json
	for _, word := range []any{
		kept.Unfit, kept.Changed, kept.NotDone, parked.ByAllow, parked.ByCaller, parked.BySecondPerson, journal.Confirm, journal.Require, journal.Approve,
	} {
		c.found[fmt.Sprintf("%T %[1]s", word)] = nil
	}
	retry := roundseal.Call{Method: "tools/call", ProtocolVersion: "2026-07-28", Target: "op", Principal: &roundseal.Principal{Subject: "alice"}}
	for _, c.file = range []string{"pause.token", "require.token"} {
		retry.Token = frozen(c.file)
		c.readToken(retry)
	}
	for _, c.file = range []string{"records.json", "history.json", "clients.json", "question.json", "lasting.json"} {
		sample := fixture.Convert[struct {
			Retry   string
			Records map[string][]byte
		}](json.RawMessage(frozen(c.file)))
		if retry.Token = sample.Retry; retry.Token != "" {
			c.readToken(retry)
		}
		for id, sealed := range sample.Records {
			c.readRecord(id, sealed)
		}
	}
	// These are values as they were before sealing, with the members that no story above leaves behind.
	c.file = "members.jsonl"
	for line := range strings.Lines(frozen(c.file)) {
		if sample := fixture.Convert[struct{ Purpose, Value string }](json.RawMessage(line)); sample.Purpose == "journal" {
			c.readJournal([]byte(sample.Value))
		} else {
			c.readValue(sample.Purpose, []byte(sample.Value))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.found)) {
		if t.Log(name, c.found[name]); len(c.found[name]) == 0 {
			t.Errorf("no sample has %s", name)
		}
	}
}

package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/format/arghash"
)

// maxValues bounds the memory of decoded arguments, which is many times that of small values' text.
const maxValues = 200_000

// errUnjudged is new each time, since CEL writes to its errors.
func errUnjudged() ref.Val { return types.NewErr("it cannot be judged") }

// argumentsOf returns the value of "args", or an error.
func argumentsOf(call gate.Call) ref.Val {
	if describe.Exceeds(call.Arguments, maxValues) || call.Decode(new(struct{})) != nil {
		return errUnjudged()
	}
	// Decode would spell numbers anew, and the server gets them as they were sent.
	var decoded map[string]any
	decoder := json.NewDecoder(bytes.NewReader(call.Arguments))
	decoder.UseNumber()
	if err := decoder.Decode(&decoded); err != nil && !errors.Is(err, io.EOF) {
		return errUnjudged()
	}
	return valueOf(decoded)
}

func valueOf(decoded any) ref.Val {
	switch decoded := decoded.(type) {
	case map[string]any:
		if _, has := decoded["__proto__"]; has { // whose members a JavaScript server can take for this object's
			return errUnjudged()
		}
		members, folded := make(map[ref.Val]ref.Val, len(decoded)), make(map[string]bool, len(decoded))
		for name, member := range decoded {
			members[types.String(name)], folded[arghash.FoldName(name)] = valueOf(member), true
		}
		return object{types.NewRefValMap(types.DefaultTypeAdapter, members), folded}
	case []any:
		items := make([]ref.Val, len(decoded))
		for i, item := range decoded {
			items[i] = valueOf(item)
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case json.Number:
		return numberOf(decoded)
	}
	return types.DefaultTypeAdapter.NativeToValue(decoded)
}

func numberOf(literal json.Number) ref.Val {
	if whole, err := literal.Int64(); err == nil {
		return types.Int(whole)
	}
	if whole, err := strconv.ParseUint(literal.String(), 10, 64); err == nil {
		return types.Uint(whole)
	}
	near, err := literal.Float64()
	switch size := math.Abs(near); {
	case err != nil, 1<<53 <= size && size <= 1<<64: // a float here stands for many integers, and servers differ on which
		return errUnjudged()
	case size < 1<<53 && near == math.Trunc(near):
		return types.Int(near)
	}
	return types.Double(near)
}

// An object does not say that it lacks a name which it has in another case, since a server
// may take one for the other.
type object struct {
	traits.Mapper
	folded map[string]bool
}

func (o object) Find(name ref.Val) (ref.Val, bool) {
	member, found := o.Mapper.Find(name)
	if text, isText := name.(types.String); !found && (!isText || o.folded[arghash.FoldName(string(text))]) {
		return errUnjudged(), false
	}
	return member, found
}

func (o object) Contains(name ref.Val) ref.Val {
	member, found := o.Find(name)
	if types.IsError(member) {
		return member
	}
	return types.Bool(found)
}

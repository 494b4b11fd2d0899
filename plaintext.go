package roundseal

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roundseal/roundseal/internal/jsonscan"
)

// The plaintext of a token is
//
//	{"continuation": any JSON, "method": string, "round": integer,
//	 "expiresAtMs": Unix milliseconds, "jti": string, "argumentsHash": string}
//
// Members come in any order and may be absent. Never add one: Juneau and our
// own earlier releases refuse it.

const continuationStart = `{"continuation":`

// maxDepth is the deepest nesting that jsontext reads.
const maxDepth = 10000

// encodeFields writes to w.text all that follows the continuation.
func (w *workspace) encodeFields(state State) error {
	out, errMethod := jsontext.AppendQuote(append(w.text[:0], `"method":`...), state.Method)
	out = strconv.AppendInt(append(out, `,"round":`...), int64(state.Round), 10)
	if !state.ExpiresAt.IsZero() {
		out = strconv.AppendInt(append(out, `,"expiresAtMs":`...), state.ExpiresAt.UnixMilli(), 10)
	}
	out, errID := jsontext.AppendQuote(append(out, `,"jti":`...), state.ID)
	out, errHash := jsontext.AppendQuote(append(out, `,"argumentsHash":`...), state.ArgumentsHash)
	out = append(out, '}')
	w.text = out
	if errMethod != nil || errID != nil || errHash != nil {
		return errors.New("roundseal: State.Method, ID and ArgumentsHash must be valid UTF-8")
	}
	return nil
}

func (w *workspace) plaintextSize(continuation []byte) int {
	if len(continuation) == 0 {
		return len("{") + len(w.text)
	}
	return len(continuationStart) + len(continuation) + len(",") + len(w.text)
}

// encodePlaintext joins continuation and the encoded fields in w.plaintext.
func (w *workspace) encodePlaintext(continuation []byte) error {
	if len(continuation) == 0 {
		w.plaintext = append(append(w.plaintext[:0], '{'), w.text...)
		return nil
	}
	w.plaintext = append(append(w.plaintext[:0], continuationStart...), continuation...)
	w.plaintext = append(append(w.plaintext, ','), w.text...)

	decoder := w.scanner.Start(continuation)
	if len(continuation) >= len("[]")*maxDepth {
		// Check it where it stands, so that its depth counts as it will in Unseal.
		decoder = w.scanner.Start(w.plaintext)
		_, _ = decoder.ReadToken() // both are from continuationStart
		_, _ = decoder.ReadToken()
	}
	if value, err := decoder.ReadValue(); err != nil || len(value) != len(continuation) {
		return errors.New("roundseal: State.Continuation is not one JSON value in UTF-8: encode it with json.Marshal")
	}
	return nil
}

func (w *workspace) decodePlaintext() (State, error) {
	var continuation, method, round, expiry, id, hash jsontext.Value
	err := w.scanner.Members(w.plaintext, func(name []byte, value jsontext.Value) error {
		var member *jsontext.Value
		switch string(name) {
		case "continuation":
			member = &continuation
		case "method":
			member = &method
		case "round":
			member = &round
		case "expiresAtMs":
			member = &expiry
		case "jti":
			member = &id
		case "argumentsHash":
			member = &hash
		}
		if member == nil || *member != nil {
			return jsonscan.ErrInvalid
		}
		*member = value
		return nil
	})
	if err != nil {
		return State{}, err
	}

	state := State{Continuation: bytes.Clone(continuation)}
	if present(round) {
		if state.Round, err = strconv.Atoi(string(round)); err != nil {
			return State{}, err
		}
	}
	if present(expiry) {
		milliseconds, err := strconv.ParseInt(string(expiry), 10, 64)
		if err != nil {
			return State{}, err
		}
		state.ExpiresAt = time.UnixMilli(milliseconds)
	}

	// The three strings share one allocation.
	var ends [3]int
	w.text = w.text[:0]
	for i, value := range [...]jsontext.Value{method, id, hash} {
		if present(value) {
			content, err := jsonscan.Unquote(value)
			if err != nil {
				return State{}, err
			}
			w.text = append(w.text, content...)
		}
		ends[i] = len(w.text)
	}
	all := string(w.text)
	state.Method, state.ID, state.ArgumentsHash = all[:ends[0]], all[ends[0]:ends[1]], all[ends[1]:]
	return state, nil
}

// present takes null for absent, as Java does.
func present(value jsontext.Value) bool { return value != nil && string(value) != "null" }

package relay

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/serve"
)

// The values of resultType.
const complete, inputRequired = "complete", "input_required"

// A result is that of a response.
type result struct {
	members object
	line    *message // the server's response, for as long as it has just these members
}

// isBroken reports whether it is not valid JSON, and so can only be passed on as it is.
func (r result) isBroken() bool { return r.line != nil && r.line.err != nil }

// isPause takes a result with no type for one only if it asks something. An older server's
// may have any member, and a tool that was taken to have paused would run again.
func isPause(members object) bool {
	kind := members.text("resultType")
	return kind == inputRequired || kind == "" && len(members.child("inputRequests")) > 0
}

func readResult(members object) reply {
	out := reply{Result: result{members: members}, Paused: isPause(members)}
	if out.Paused {
		out.State, out.Questions = members.text("requestState"), members.child("inputRequests").values()
	} else if string(members.get("isError")) == "true" {
		out.Err = serve.ErrUnread
	}
	return out
}

// Refusal returns false for a call that asks to be a task, whose client takes no tool's result.
func (x *exchange) Refusal(text string) (result, bool) {
	refusal := x.Append(result{}, text).members.with("isError", json.RawMessage("true"))
	if !x.old {
		refusal = refusal.with("resultType", quote(complete))
	}
	return result{members: refusal}, x.request.method == serve.CallTool && !x.params.has("task")
}

func (*exchange) Append(to result, text string) result {
	if to.isBroken() {
		return to
	}
	content := []byte("[")
	for _, item := range to.members.list("content") {
		content = append(append(content, item...), ',')
	}
	content = append(content, object{}.with("type", quote("text")).with("text", quote(text)).encode()...)
	return result{members: to.members.with("content", append(content, ']'))}
}

// present returns the result that goes to the client.
func (x *exchange) present(out reply) result {
	shown := out.Result
	if out.Paused {
		shown = result{members: shown.members.with("resultType", quote(inputRequired)).
			with("inputRequests", encodeIfAny(out.Questions)).with("requestState", quoteIfAny(out.State))}
	}
	mayBeCached := x.request.method == serve.ReadResource && (!x.old || shown.members.has("ttlMs"))
	if out.Private && mayBeCached && !shown.isBroken() {
		shown = result{members: shown.members.with("ttlMs", json.RawMessage("0")).with("cacheScope", quote("private"))}
	}
	return shown
}

// respond returns the client's response, and whether that is the server's own but for the id.
func (x *exchange) respond(out reply, err error) (line []byte, isServers bool) {
	id := x.request.get("id")
	if failed, ok := err.(*failure); ok { //nolint:errorlint // a wrapped one has more to say
		return failed.under(id), true
	}
	if err != nil {
		wire := wireError(err)
		return lineOf(id, "", "error", errorOf(wire.Code, wire.Message, wire.Data)), false
	}
	shown := x.present(out)
	if shown.line != nil {
		return shown.line.under(id), true
	}
	return lineOf(id, "", "result", shown.members.encode()), false
}

func wireError(err error) *kept.Error {
	if failed, ok := errors.AsType[*failure](err); ok {
		theirs := failed.child("error")
		code, _ := strconv.Atoi(string(theirs.get("code")))
		return &kept.Error{Code: cmp.Or(code, codeInternal), Message: err.Error(), Data: theirs.get("data")}
	}
	ours, ok := errors.AsType[*serve.Error](err)
	if !ok {
		ours = serve.Opaque(err)
	}
	return &kept.Error{Code: ours.Code, Message: ours.Message, Data: ours.Data}
}

func (x *exchange) Encode(out reply, err error) (kept.Reply, error) {
	if err != nil {
		return kept.Reply{Error: wireError(err)}, nil
	}
	shown := x.present(out)
	if shown.isBroken() {
		return kept.Reply{}, shown.line.err
	}
	return kept.Reply{Result: shown.members.encode()}, nil
}

func (*exchange) Decode(encoded json.RawMessage) (reply, error) {
	members, err := parseObject(encoded, "")
	return readResult(members), err
}

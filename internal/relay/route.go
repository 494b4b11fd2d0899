package relay

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
)

var errIDInUse = errors.New("its id is that of a request which has no response yet")

// fromClient returns when the client's next line may follow.
func (r *relay) fromClient(line []byte) {
	m := parseMessage(line, "params")
	if err := m.check(); err != nil {
		r.refuse(m, err)
		return
	}
	switch {
	case m.isResponse() && (r.client.deliver(m) || r.client.issued(m.key)):
	case m.method == canceled && !m.has("id"):
		r.cancel(m)
	case m.method != "" && m.key != "":
		r.begin(m)
	default:
		_ = r.server.write(line) // a failure ends the session
	}
}

// refuse answers a line that is not passed on. The answer has its id only if that cannot
// be taken for another request's.
func (r *relay) refuse(m *message, why error) {
	r.warn("roundseal: a line from the client was not passed on", slog.String("reason", why.Error()))
	id, code := json.RawMessage("null"), codeInvalidRequest
	r.mu.Lock()
	if !m.isResponse() && m.key != "" && r.open[m.key] == nil {
		id = m.get("id")
	}
	r.mu.Unlock()
	if errors.Is(why, errNoObject) && !json.Valid(m.line) {
		code = codeParse
	}
	_ = r.client.write(lineOf(id, "", "error", errorOf(code, "The line was not passed on to the server, because "+why.Error()+".", nil)))
}

// begin passes on a request, or starts its call.
func (r *relay) begin(m *message) {
	_, isCall := targets[m.method]
	r.mu.Lock()
	earlier := r.open[m.key]
	if earlier != nil && (isCall || earlier.call != nil) {
		r.mu.Unlock()
		r.refuse(m, errIDInUse)
		return
	}
	if earlier != nil {
		r.owed[m.key]++
	}
	if r.session.Err() != nil {
		r.mu.Unlock()
		return
	}
	begun, passed := new(request), make(chan struct{})
	r.open[m.key] = begun
	switch params := m.child("params"); {
	case isCall:
		begun.call = r.startCall(m, func() { close(passed) })
	case m.method == listTools && r.owed[m.key] > 0: // so its response may be another request's
		r.tools.forget()
	case m.method == listTools:
		begun.answered = r.tools.watch(params)
	case m.method == initialize:
		r.handshake, begun.answered = introduce(params, ""), r.agree
	}
	r.mu.Unlock()
	if isCall {
		<-passed
		return
	}
	_ = r.server.write(m.line)
}

// agree notes the version that the server has chosen for an old client.
func (r *relay) agree(result object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handshake.version = cmp.Or(result.text("protocolVersion"), r.handshake.version)
}

// cancel passes a cancellation on, unless it is of a call that the server does not have.
func (r *relay) cancel(m *message) {
	id := keyOf(m.child("params").get("requestId"))
	r.mu.Lock()
	target := r.open[id]
	if target != nil && target.call == nil {
		delete(r.open, id) // it may never be answered
		r.owed[id]++
	}
	r.mu.Unlock()
	if target == nil || target.call == nil {
		_ = r.server.write(m.line)
		return
	}
	target.call.cancelWith(m.line)
}

// fromServer returns when the server's next line may follow.
func (r *relay) fromServer(m *message) {
	switch {
	case m.method == toolsChanged:
		r.tools.forget()
	case m.isResponse() && !r.readResponse(m):
		return
	}
	_ = r.client.write(m.line) // a failure ends the session
}

// readResponse reports whether a response of the server's is to go on as it is.
func (r *relay) readResponse(m *message) (pass bool) {
	result := m.child("result")
	if !r.named && r.Named != nil {
		if name := nameIn(result); name != "" {
			r.named = true
			r.Named(name)
		}
	}
	if r.server.deliver(m) || r.server.issued(m.key) {
		return false
	}
	r.mu.Lock()
	asked, late := r.open[m.key], r.owed[m.key] > 0
	if asked == nil || asked.call != nil || late && mayPause(m) {
		if r.owed[m.key]--; r.owed[m.key] <= 0 {
			delete(r.owed, m.key)
		}
		r.mu.Unlock()
		if mayPause(m) { // as of a call that was canceled long ago
			r.warn("roundseal: a response of the server's was dropped, since it may have a requestState, and belongs to no open call")
			return false
		}
		return asked == nil || !late // or the client would take it for its new call's
	}
	delete(r.open, m.key)
	r.mu.Unlock()
	if asked.answered != nil && result != nil {
		asked.answered(result)
	}
	return true
}

// Package model is a scripted language model. It plays one [Script] in four
// dialects: Responses, Messages, generateContent and Chat Completions.
package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// maxCalls ends a model that polls, where its assistant would not.
const maxCalls = 8

// A Model serves every dialect below URL.
type Model struct {
	URL string

	script Script

	mu           sync.Mutex
	moves, calls int
	results      []string
}

// A request is one dialect's.
type request interface {
	conversation() conversation
	reply(http.ResponseWriter, move)
}

// Start serves a model on loopback until the test ends.
func Start(t testing.TB, script Script) *Model {
	m := &Model{script: script}
	mux := http.NewServeMux()
	for pattern, newRequest := range map[string]func() request{
		"POST /v1/responses":         func() request { return new(responsesRequest) },
		"POST /v1/messages":          func() request { return new(messagesRequest) },
		"POST /v1beta/models/{verb}": func() request { return new(generateRequest) },
		"POST /v1/chat/completions":  func() request { return new(chatRequest) },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			request := newRequest()
			if err := json.NewDecoder(r.Body).Decode(request); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			request.reply(w, m.play(request.conversation()))
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

func (m *Model) play(c conversation) move {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = append(m.results, c.results...)
	next := m.script.next(c)
	if next.tool != nil && m.calls == maxCalls {
		next = move{text: "I give up."}
	}
	if next.tool != nil {
		m.calls++
	}
	m.moves++
	next.id = fmt.Sprint("move_", m.moves)
	return next
}

// Calls returns how often the model has called the tool.
func (m *Model) Calls() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls
}

// Results returns what the model was given for its calls, in order.
func (m *Model) Results() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.results)
}

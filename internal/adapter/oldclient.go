package adapter

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// sendQuestions asks an old client one question after another, since a person
// answers them.
func (s *server[R, Q]) sendQuestions(ctx context.Context, questions map[string]Q) (map[string]any, error) {
	order := s.order
	if order == nil {
		order = slices.Sorted(maps.Keys(questions))
	}
	answers := make(map[string]any, len(questions))
	for _, key := range order {
		answer, err := s.exchange.Send(ctx, questions[key])
		if err != nil {
			// Not logged: an SDK's complaint about an answer may quote it.
			return nil, &Error{Code: codeInternal, Message: fmt.Sprintf("asking the client for %q: %v", key, err)}
		}
		answers[key] = answer
	}
	return answers, nil
}

package serve

import (
	"context"
	"log/slog"
	"sync"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/flood"
	"github.com/roundseal/roundseal/internal/text"
	"github.com/roundseal/roundseal/internal/weakmap"
)

// A Setup is what one server is protected with.
type Setup struct {
	Guard *roundseal.Guard
	Gate  gate.Rule
	Pages *approval.Lot

	// PlaysPages is for package asktest, whose client also answers as a page would.
	PlaysPages bool
}

// Check panics, in the name of the function that was given s, if s cannot work.
func (s *Setup) Check(function string) {
	if s.Guard == nil {
		panic(function + " needs a guard: check the error from roundseal.NewGuard")
	}
	if s.Pages != nil && s.Pages.Guard() != s.Guard {
		panic(function + " was given Pages that were not made for its guard: pass the same guard to approve.New or approve.Local")
	}
}

// logs belong to the guard, since some programs make a server for each request.
var logs weakmap.Map[roundseal.Guard, *guardLog]

type guardLog struct {
	limiter flood.Limiter
	warned  sync.Map

	mu        sync.Mutex
	mentioned map[string]bool
}

// maxMentioned bounds the memory of firstMention.
const maxMentioned = 10_000

// firstMention is false for an id that it has seen lately.
func (s *Setup) firstMention(id string) bool {
	log := logs.LoadOrStore(s.Guard, new(guardLog))
	log.mu.Lock()
	defer log.mu.Unlock()
	if log.mentioned[id] {
		return false
	}
	if log.mentioned == nil || len(log.mentioned) >= maxMentioned {
		log.mentioned = map[string]bool{}
	}
	log.mentioned[id] = true
	return true
}

func about(call roundseal.Call) []slog.Attr {
	return []slog.Attr{slog.String("method", call.Method), slog.String("target", text.Printable(call.Target))}
}

// WarnOnce logs message the first time that it comes up for the guard.
func (s *Setup) WarnOnce(ctx context.Context, message string, attrs ...slog.Attr) {
	if _, done := logs.LoadOrStore(s.Guard, new(guardLog)).warned.LoadOrStore(message, true); !done {
		s.Guard.Logger().LogAttrs(ctx, slog.LevelWarn, message, attrs...)
	}
}

// log writes a line about call. The message is a constant.
func (s *Setup) log(ctx context.Context, level slog.Level, call roundseal.Call, message string, attrs ...slog.Attr) {
	attrs = append(attrs, about(call)...)
	logs.LoadOrStore(s.Guard, new(guardLog)).limiter.Log(ctx, s.Guard.Logger(), message, level, message, attrs...)
}

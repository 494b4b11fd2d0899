package serve

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/report"
	"github.com/roundseal/roundseal/internal/shelf"
)

// A Setup is what one server is protected with.
type Setup struct {
	Guard *roundseal.Guard
	Gate  gate.Rule
	Pages *approval.Lot
	Scope string

	heldWorkers atomic.Int32 // by waiting calls; see Client.Workers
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

// WarnOnce logs message the first time that it comes up for the guard.
func (s *Setup) WarnOnce(ctx context.Context, message string, attrs ...slog.Attr) {
	report.WarnOnce(ctx, s.Guard, message, attrs...)
}

func (s *Setup) log(ctx context.Context, level slog.Level, call roundseal.Call, message string, attrs ...slog.Attr) {
	report.Log(ctx, s.Guard, level, call, message, attrs...)
}

// OnlyPages reports whether no question may go to the client.
func (s *Setup) OnlyPages() bool { return s.Pages != nil && s.Pages.Always() }

// canPark reports whether there are pages that caller may use.
func (s *Setup) canPark(caller *roundseal.Principal) bool {
	return s.Pages != nil && s.Pages.Site().Admits(caller)
}

// zone is the one that times are told in.
func (s *Setup) zone() *time.Location {
	if s.Pages == nil {
		return time.UTC
	}
	return s.Pages.Site().Zone()
}

// book is nil if the store keeps no records. It is not that of the pages, whose
// waiters would share their reading of a whole call with one who wants a single round.
func (s *Setup) book() *history.Book { return history.Open(shelf.Of(s.Guard.Records)) }

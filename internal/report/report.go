// Package report tells the operator: it builds each Decision for the audit log,
// and writes the log lines that are no event of the guard's.
package report

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/flood"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/text"
	"github.com/roundseal/roundseal/internal/weakmap"
)

var verdicts = map[string]roundseal.Verdict{
	journal.Accept: roundseal.VerdictApproved, journal.Decline: roundseal.VerdictDeclined, journal.Cancel: roundseal.VerdictCanceled,
}

// An Answer is one to a confirmation, whose entry has its Action, Message and Decision.
type Answer struct {
	journal.Entry
	Page  *parked.Decision // if a page gave it
	Grant *parked.Grant    // if that did
}

// To returns the answer as the decision on call.
func (a Answer) To(call roundseal.Call) roundseal.Decision {
	d := roundseal.Decision{ID: a.Decision, Time: time.Now(), Call: call, Key: a.Key, Message: a.Message, Verdict: verdicts[a.Action]}
	var approver *parked.Person
	if page := a.Page; page != nil {
		d.Time, d.OnPage, d.Comment, approver = page.Time, !page.Canceled || page.Withdrawn, page.Comment, page.Approver
	} else if a.Grant != nil {
		d.OnPage, d.GrantID, approver = true, a.Grant.Yes, a.Grant.Approver
	}
	if approver != nil {
		d.Approver = new(roundseal.Principal(*approver))
	}
	return d
}

// Decision reports an answer. After an error, a yes must not count.
func Decision(ctx context.Context, guard *roundseal.Guard, call roundseal.Call, a Answer) error {
	if a.Kind == "" || !a.Kind.Required() && !guard.Audits() {
		return nil
	}
	return guard.Audit(ctx, a.To(call))
}

// logs belong to the guard, since some programs make a server for each request.
var logs weakmap.Map[roundseal.Guard, *guardLog]

type guardLog struct {
	limiter flood.Limiter
	warned  sync.Map

	mu      sync.Mutex
	unknown map[string]bool // the rounds that were logged lately
}

func logOf(guard *roundseal.Guard) *guardLog { return logs.LoadOrStore(guard, new(guardLog)) }

// maxRemembered bounds the memory of firstMention.
const maxRemembered = 10_000

func (l *guardLog) firstMention(round string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unknown[round] {
		return false
	}
	if l.unknown == nil || len(l.unknown) >= maxRemembered {
		l.unknown = map[string]bool{}
	}
	l.unknown[round] = true
	return true
}

// IfUnknown writes the line that operators alert on, once, if that is what round
// is. Decisions stand in if the round's record names none.
func IfUnknown(ctx context.Context, guard *roundseal.Guard, call roundseal.Call, round history.Round, decisions ...string) {
	if round.State != history.Unknown || !logOf(guard).firstMention(round.ID) {
		return
	}
	if round.Decisions != nil {
		decisions = round.Decisions
	}
	// Not through the limit on the log, since an operator must follow up each one.
	guard.Logger().LogAttrs(ctx, slog.LevelError, "roundseal: a call was started and its outcome is unknown: look up its decisions in the audit log, and check whether the action happened",
		append(about(call), slog.String("round", round.ID), slog.Any("decisions", decisions))...)
}

func about(call roundseal.Call) []slog.Attr {
	return []slog.Attr{slog.String("method", call.Method), slog.String("target", text.Printable(call.Target))}
}

// Log writes a line about call. The message is a constant.
func Log(ctx context.Context, guard *roundseal.Guard, level slog.Level, call roundseal.Call, message string, attrs ...slog.Attr) {
	logOf(guard).limiter.Log(ctx, guard.Logger(), message, level, message, append(attrs, about(call)...)...)
}

// WarnOnce logs message the first time that it comes up for the guard.
func WarnOnce(ctx context.Context, guard *roundseal.Guard, message string, attrs ...slog.Attr) {
	if _, done := logOf(guard).warned.LoadOrStore(message, true); !done {
		guard.Logger().LogAttrs(ctx, slog.LevelWarn, message, attrs...)
	}
}

package faulty

import (
	"context"
	"log/slog"
	"strings"
)

// A Server is a story's own type that embeds a [Replica].
type Server interface{ replica() *Replica }

func (p *Replica) replica() *Replica { return p }

// A Pair is the two servers of a story.
type Pair[S Server] struct {
	Servers [2]S
	run     *Run
}

// NewPair opens a server on each of two new replicas.
func NewPair[S Server](run *Run, open func(*Replica) S) Pair[S] {
	return Pair[S]{[2]S{open(run.Replica()), open(run.Replica())}, run}
}

// Other returns the server that is not on p.
func (pair Pair[S]) Other(p *Replica) S {
	if pair.Servers[0].replica() == p {
		return pair.Servers[1]
	}
	return pair.Servers[0]
}

// Pick is the load balancer.
func (pair Pair[S]) Pick() S {
	s := pair.Servers[pair.run.Rand.IntN(2)]
	if s.replica().Dead() {
		return pair.Other(s.replica())
	}
	return s
}

// Logger returns a log that calls alert for each line about an unknown outcome,
// while the replica lives.
func (p *Replica) Logger(alert func()) *slog.Logger {
	return slog.New(alerting{slog.DiscardHandler, p, alert})
}

type alerting struct {
	slog.Handler
	on    *Replica
	alert func()
}

func (alerting) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (a alerting) Handle(_ context.Context, line slog.Record) error {
	if !a.on.Dead() && strings.Contains(line.Message, "its outcome is unknown") {
		a.alert()
	}
	return nil
}

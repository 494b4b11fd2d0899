package roundseal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/roundseal/roundseal/internal/flood"
	"github.com/roundseal/roundseal/internal/history"
	"github.com/roundseal/roundseal/internal/panics"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

// A Guard seals pauses and decides which may resume. Make one for the process with
// [NewGuard], and give it to gosdk.Protect or mcpgo.NewServer. To seal and open
// tokens yourself, use [AEADCodec] instead. A Guard is safe for concurrent use.
//
// All its methods are for adapters, which join a guard to an SDK. A server calls none.
type Guard struct {
	config    Config // with every default filled in
	ephemeral bool
	flood     flood.Limiter
	book      *history.Book // nil if the store keeps no records

	checkDue, checkFailed atomic.Bool // see checkStore
}

// NewGuard returns a guard, or an error that names each mistake in config and
// how to mend it.
func NewGuard(config Config) (*Guard, error) {
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("roundseal: %w", err)
	}
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.Policy = config.Policy.withDefaults()
	guard := &Guard{config: config}
	if !config.sharesKeys() {
		guard.config.Keys, guard.config.Replay = keys.Derived(keys.Ephemeral()), replay.NewMemory(0)
	}
	if config.Codec == nil {
		codec := NewAEADCodec(guard.config.Keys)
		key, err := codec.currentKey()
		if err != nil {
			return nil, fmt.Errorf("%w (Config.Keys must have a key before NewGuard is called)", err)
		}
		guard.config.Codec = codec
		guard.ephemeral = strings.HasPrefix(key.ID(), "ephemeral-")
	} else {
		guard.config.Codec = usersCodec{config.Codec}
	}
	guard.book = history.Open(shelf.Of(guard.Records))
	config.warn(config.Logger)
	guard.checkDue.Store(true)
	guard.checkStore()
	return guard, nil
}

// Logger is for adapters. It returns the guard's logger.
func (g *Guard) Logger() *slog.Logger { return g.config.Logger }

// Audience is for adapters. It returns [Config.Audience].
func (g *Guard) Audience() string { return g.config.Audience }

// A Call is one request of an operation that can pause.
type Call struct {
	Method, ProtocolVersion string

	// Target is the tool's or prompt's name, or the resource's URI.
	Target string

	// Arguments are the call's arguments as the client sent them. They are not
	// copied, and must not change while the round lasts.
	Arguments json.RawMessage

	// Principal is the caller, or nil for the anonymous one.
	Principal *Principal

	// Token is the requestState as received. It is empty on a first call.
	Token string
}

// aad names the operation. Only its last part may hold a NUL, or two
// operations could share a name.
func (c Call) aad() (string, bool) {
	if strings.Contains(c.Method, "\x00") || strings.Contains(c.ProtocolVersion, "\x00") {
		return "", false
	}
	return c.Method + "\x00" + c.ProtocolVersion + "\x00" + c.Target, true
}

func (c Call) checkSubject() error {
	if c.Principal != nil && c.Principal.Subject == "" {
		return failure{CauseNoSubject, errors.New("roundseal: the caller has credentials but no subject, so a pause cannot be tied to them: " +
			"have the adapter's Options.Principal return one or, on go-sdk, have the token verifier set TokenInfo.UserID")}
	}
	return nil
}

// policyFor returns the policy of a call that pauses or resumes.
func (g *Guard) policyFor(call Call) (Policy, error) {
	policy := g.config.Policy
	if g.config.Adjust != nil {
		call.Token, call.Principal = "", clonePrincipal(call.Principal)
		adjusted, err := panics.Call("it", func() (Policy, error) { return g.config.Adjust(call, policy), nil })
		policy = adjusted.withDefaults()
		if err := cmp.Or(err, policy.check()); err != nil {
			return Policy{}, failure{CauseMisuse, fmt.Errorf("roundseal: from Config.Adjust, %w", err)}
		}
	}
	if !policy.Reusable && g.config.Replay == nil {
		return Policy{}, failure{CauseMisuse, errors.New("roundseal: Config.Adjust made this call single-use, but there is no store: set Config.Replay")}
	}
	if _, ok := g.config.Replay.(replay.RecordStore); !ok && policy.KeepResult != 0 {
		return Policy{}, failure{CauseMisuse, fmt.Errorf("roundseal: Config.Adjust set KeepResult, but %w", errNoRecordStore)}
	}
	return policy, nil
}

func clonePrincipal(p *Principal) *Principal {
	if p == nil {
		return nil
	}
	return new(*p)
}

package roundseal

import "time"

// An Event is one thing that a guard did, for [Config.Observe]. It holds no
// token, state, caller or target.
type Event struct {
	Outcome   Outcome
	Method    string        // from the [Call]
	Reason    Reason        // set for [OutcomeRejected]
	Cause     Cause         // set for [OutcomeFailed]
	TokenSize int           // of the token sealed or presented; zero if there is none
	ClaimTime time.Duration // spent in the claim store; zero if it was not asked
	Verdict   Verdict       // set for [OutcomeDecided]
	OnPage    bool          // for [OutcomeDecided], as in the [Decision]
}

// An Outcome says what an [Event] is about.
type Outcome string

// The outcomes of an [Event].
const (
	OutcomePaused    Outcome = "paused"    // a token was sealed
	OutcomeResumed   Outcome = "resumed"   // a token was accepted, or spent by a withdrawal
	OutcomeRejected  Outcome = "rejected"  // a token was refused
	OutcomeFailed    Outcome = "failed"    // the server could not do its part, for the event's Cause
	OutcomeAbandoned Outcome = "abandoned" // the client hung up while the store was being asked
	OutcomeRepeated  Outcome = "repeated"  // a retry was given the kept reply, or told that the call had finished or is still running
	OutcomeUnknown   Outcome = "unknown"   // a retry was told that the call's outcome is unknown
	OutcomeDecided   Outcome = "decided"   // a Require got its yes or no or, with Config.Audit, a Confirm did
)

// A Cause says what made something fail.
type Cause string

// The causes of a failure.
const (
	CauseStore       Cause = "store"        // the store is down, slow or full
	CauseCodec       Cause = "codec"        // there is no key to seal with, or the codec failed
	CauseNoSubject   Cause = "no_subject"   // the credentials name nobody, or Options.Principal failed
	CauseRoundLimit  Cause = "round_limit"  // see [ErrRoundLimit]
	CauseTooLarge    Cause = "too_large"    // see [ErrTooLarge]; also a request that is too large for a page
	CauseMisuse      Cause = "misuse"       // the guard is called or set up wrongly, as the log says
	CauseCannotAsk   Cause = "cannot_ask"   // the client cannot be asked the question, or did not answer it properly
	CauseCallerLimit Cause = "caller_limit" // one caller has used up its share of the memory store, of open pages or of waiting calls
	CauseAudit       Cause = "audit"        // Config.Audit failed
	CauseNotify      Cause = "notify"       // the Notify or Answered of approval pages failed, or no browser opened
)

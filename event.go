package roundseal

import "time"

// An Event is one decision of a guard, for [Config.Observe]. It holds no token,
// state, caller or target.
type Event struct {
	Outcome   Outcome
	Method    string        // from the [Call]
	Reason    Reason        // set for [OutcomeRejected]
	Cause     Cause         // set for [OutcomeFailed]
	TokenSize int           // of the token sealed or presented; zero if there is none
	ClaimTime time.Duration // spent in the claim store; zero if it was not asked
}

// An Outcome says how a pause or a resume ended.
type Outcome string

// The outcomes of an [Event].
const (
	OutcomePaused   Outcome = "paused"   // a token was sealed
	OutcomeResumed  Outcome = "resumed"  // a token was accepted
	OutcomeRejected Outcome = "rejected" // a token was refused
	OutcomeFailed   Outcome = "failed"   // the server could not seal or judge a token
)

// A Cause says what made a pause or a resume fail.
type Cause string

// The causes of a failure.
const (
	CauseStore      Cause = "store"       // the claim store is down, slow or full
	CauseCodec      Cause = "codec"       // there is no key to seal with, or the codec failed
	CauseNoSubject  Cause = "no_subject"  // the credentials name nobody, or Options.Principal failed
	CauseRoundLimit Cause = "round_limit" // see [ErrRoundLimit]
	CauseTooLarge   Cause = "too_large"   // see [ErrTooLarge]
	CauseMisuse     Cause = "misuse"      // the guard is called or set up wrongly, as the log says
)

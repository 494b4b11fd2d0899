package record

// The purposes of all the records that this module writes. A release reads only
// those that it knows, so what it must not act on gets a new one.
const (
	Reply        = "roundseal-reply"         // kept.Round, by the token's id
	Yes          = "roundseal-yes"           // kept.Yes, by question and message
	PageIndex    = "roundseal-page-index"    // parked.Index, by caller
	PageRequest  = "roundseal-page-request"  // parked.Request, by link
	PageDecision = "roundseal-page-decision" // parked.Decision, by link
	SignIn       = "roundseal-sign-in"       // a session of approve/oidc, by cookie
)

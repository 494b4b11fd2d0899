package record

// The purposes of all the records that this module writes. A release reads only
// those that it knows, so what an earlier one must not act on gets a new purpose.
const (
	Reply  = "roundseal-reply"  // kept.Round, by the token's id
	Answer = "roundseal-answer" // kept.Answer, by call, key and the forms before it
	Yes    = "roundseal-yes"    // kept.Answer, by call, key and message, for replicas that know no Answer
	Action = "roundseal-action" // kept.Action, by call and forms

	PageIndex     = "roundseal-page-index"     // parked.Index, by caller
	PageRequest   = "roundseal-page-request"   // parked.Request, by link
	ScopedIndex   = "roundseal-scoped-index"   // parked.Index, by caller and scope
	ScopedRequest = "roundseal-scoped-request" // parked.Request with a scope or terms, by link
	PageDecision  = "roundseal-page-decision"  // parked.Decision, by link
	PageDraft     = "roundseal-page-draft"     // parked.Draft, by link
	PageList      = "roundseal-page-list"      // parked.List, by person or by part of the shared list
	PageGrants    = "roundseal-page-grants"    // parked.Grants, by person

	SignIn = "roundseal-sign-in" // a session of approve/oidc, by cookie
)

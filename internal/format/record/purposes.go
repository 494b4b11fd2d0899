package record

// The purposes of all the records that this module writes. A release reads only
// those that it knows, so what an earlier one must not act on gets a new purpose.
//
// Beside each are its value and its id, which is part of the format. Brackets stand
// for a [Digest], and these words for its parts:
//
//   - caller is (issuer, subject, client), or () for the anonymous one.
//   - args is the arguments' hash, and forms is journal.Forms of those filled in so far.
//   - site is the path of BaseURL followed by a slash, or "local".
//   - person is (issuer, subject). On local pages it is random for a list, and empty for grants.
//   - part is the first byte of the link's SHA-256, modulo 16.
const (
	Reply  = "roundseal-reply"  // kept.Round, by the token's id
	Answer = "roundseal-answer" // kept.Answer, by (caller, scope, method, target, args, key, forms)
	Action = "roundseal-action" // kept.Action, by (caller, scope, method, target, args, forms)

	// Yes is for replicas that know no Answer, and only for a yes with a round and no scope.
	Yes = "roundseal-yes" // kept.Answer, by (caller, method, target, args, key, message)

	PageIndex     = "roundseal-page-index"     // parked.Index, by (site, caller)
	PageRequest   = "roundseal-page-request"   // parked.Request, by (site, link)
	ScopedIndex   = "roundseal-scoped-index"   // parked.Index, by (site, (caller, scope))
	ScopedRequest = "roundseal-scoped-request" // parked.Request with a scope or terms, by (site, link); the link starts with s
	PageDecision  = "roundseal-page-decision"  // parked.Decision, by (site, link)
	PageDraft     = "roundseal-page-draft"     // parked.Draft, by (site, link)
	PageList      = "roundseal-page-list"      // parked.List, by (site, "person " + person) or (site, "shared " + part)
	PageGrants    = "roundseal-page-grants"    // parked.Grants, by (site, person)

	SignIn = "roundseal-sign-in" // a session of approve/oidc, by a digest of its cookie and options
)

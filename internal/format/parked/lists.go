package parked

import "time"

// A List leads an inbox to requests, and decides none. It is one person's, or a part
// of the list of the requests that Allow decides.
type List struct {
	Items []Item `json:"items,omitempty"`
}

// An Item is one request in a list. Its times are in Unix microseconds.
type Item struct {
	Link      string `json:"link"`
	ListedAt  int64  `json:"listedAt"`
	ExpiresAt int64  `json:"expiresAt"`

	// These are only in a person's list. AnsweredAt is missing after an answer that
	// the list has not heard of, and the item is dropped at GoneAt.
	AnsweredAt int64 `json:"answeredAt,omitempty"`
	GoneAt     int64 `json:"goneAt,omitempty"`

	// Approved is set in a caller's list for another's yes, which may wait long for its call.
	Approved bool `json:"approved,omitempty"`
}

// Grants are all that one person has given. Calls and the inbox read this same
// record, so no grant applies that its person cannot see and revoke.
type Grants struct {
	Grants []Grant `json:"grants,omitempty"`

	// RevokedAt is when the person last revoked one. No earlier click gives a grant after that.
	RevokedAt time.Time `json:"revokedAt,omitzero"`
}

// Covering returns the grant that covers these calls, or nil.
func (g Grants) Covering(covers string) *Grant {
	for _, grant := range g.Grants {
		if grant.Covers == covers {
			return &grant
		}
	}
	return nil
}

// A Grant allows the calls of one caller, scope, operation and question's key.
type Grant struct {
	Covers string        `json:"covers"` // a digest of those
	Since  time.Time     `json:"since"`  // the click
	For    time.Duration `json:"forNs"`

	Yes      string  `json:"yes"` // the id of the decision that gave it
	Approver *Person `json:"approver,omitempty"`

	// These are to show it.
	Target string `json:"target,omitempty"`
	Key    string `json:"key,omitempty"`
	Scope  string `json:"scope,omitempty"`
	Client string `json:"client,omitempty"`
}

// Until returns when g ends at the latest.
func (g Grant) Until() time.Time { return g.Since.Add(g.For) }

// Package parked is the JSON in the records behind approval pages. Records
// must open in every later release, so members may be added, and any other change
// needs a new "v".
package parked

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/record"
)

const version = 1

// MaxSize is the most bytes of arguments and questions that a request holds.
const MaxSize = 1 << 20

// An Index lists one caller's requests. It is all that a plain call reads.
type Index struct {
	Entries []Entry `json:"entries,omitempty"`
}

// WithTerms starts the Operation of an entry whose request has Terms. No call of an earlier
// release matches that, and so such a release only carries the entry along.
const WithTerms = "terms:"

// An Entry leads from a call to its request.
type Entry struct {
	Operation string    `json:"operation"` // a digest of method, protocol version and target
	Arguments string    `json:"arguments"` // their hash
	Link      string    `json:"link"`
	ExpiresAt time.Time `json:"expiresAt"`
	Answered  bool      `json:"answered,omitempty"`

	// ForOthers is set if Allow decides the request, which then counts toward a limit of its own.
	ForOthers bool `json:"forOthers,omitempty"`

	// Taken is set for a request that stays listed only so that the next call is
	// told what became of it.
	Taken bool `json:"taken,omitempty"`

	// AnnounceAt is when a call should next pass the link on. Zero means never.
	AnnounceAt time.Time `json:"announceAt,omitzero"`

	// PromptedAt is when a client that may refuse unseen was prompted to open the link.
	PromptedAt time.Time `json:"promptedAt,omitzero"`
}

// A Request is a sealed pause that waits for a person. It changes only by being
// trimmed, once its token is spent.
type Request struct {
	Method          string  `json:"method"`
	ProtocolVersion string  `json:"protocolVersion"`
	Target          string  `json:"target"`
	Arguments       []byte  `json:"arguments,omitempty"`
	Caller          *Person `json:"caller,omitempty"`

	// Owner is a digest of the caller's issuer and subject, which JSON could alter.
	Owner string `json:"owner,omitempty"`

	Token     string     `json:"token"`
	TokenID   string     `json:"tokenId"`
	ExpiresAt time.Time  `json:"expiresAt"`
	Questions []Question `json:"questions"`

	// Index is the id of the index that lists it, which Caller and Scope would not
	// give if JSON has altered them.
	Index string `json:"index,omitempty"`
	Scope string `json:"scope,omitempty"`

	// KeepForMs is the call's Policy.KeepResult.
	KeepForMs int64 `json:"keepForMs,omitempty"`

	Tool Tool `json:"tool,omitzero"`

	// Trimmed is set if it has lost its arguments, its token and the rest of long texts.
	Trimmed bool `json:"trimmed,omitempty"`
}

// A Tool is what the tool that is called said of itself when the call was parked.
type Tool struct {
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	// Defaults are for what the arguments leave out. MoreDefaults is set if there was no room for all.
	Defaults     []Default `json:"defaults,omitempty"`
	MoreDefaults bool      `json:"moreDefaults,omitempty"`
}

// A Default is the value that a tool's schema gives to a missing member.
type Default struct {
	Path  []Step          `json:"path"`
	Value json.RawMessage `json:"value"`

	// OtherCase is set if its name was sent in another case, which some handlers take for it.
	OtherCase bool `json:"otherCase,omitempty"`
}

// A Step leads to the member with a name, or to each item of a list or a map.
type Step struct {
	Name string `json:"name,omitempty"`
	Each bool   `json:"each,omitempty"`
}

// A Person is a roundseal.Principal.
type Person struct {
	Issuer  string `json:"issuer,omitempty"`
	Subject string `json:"subject"`
	Client  string `json:"client,omitempty"`
}

// ID returns a digest that tells callers apart. P is nil for the anonymous one.
func (p *Person) ID() string {
	if p == nil {
		return record.Digest()
	}
	return record.Digest(p.Issuer, p.Subject, p.Client)
}

// A Question is a confirmation if it has a Kind, a visit if it has a URL, and
// otherwise a form.
type Question struct {
	Key     string          `json:"key"`
	Notice  string          `json:"notice,omitempty"`
	Message string          `json:"message"`
	Kind    journal.Kind    `json:"kind,omitempty"`
	URL     string          `json:"url,omitempty"`
	Schema  json.RawMessage `json:"schema,omitempty"`

	// Trimmed is the Message of a trimmed approval. A replica of an earlier release
	// would ask Allow without the arguments, and so must have nothing to show.
	Trimmed string `json:"trimmed,omitempty"`

	// Terms is set for an approve.Question. An earlier release would ignore it, and
	// so such a request has a purpose that it never reads.
	Terms *Terms `json:"terms,omitempty"`

	// Again says why the call asks this once more, and Problem is the part of Notice that says so.
	Again   kept.Again `json:"again,omitempty"`
	Problem string     `json:"problem,omitempty"`

	// Typed is what the page before had in this form, if the handler refused it.
	Typed json.RawMessage `json:"typed,omitempty"`

	// AnswerID names a confirmation's record.Answer, and Earlier is what that held.
	// Notice then has it in words, for a replica that does not know this member.
	AnswerID string          `json:"answerId,omitempty"`
	Earlier  journal.Earlier `json:"earlier,omitzero"`
}

// Terms are what an approve.Question has beside its message.
type Terms struct {
	Previews []Preview `json:"previews,omitempty"`
	By       By        `json:"by"`

	GrantFor time.Duration `json:"grantForNs,omitempty"`
}

// A Preview is an approve.Preview.
type Preview struct {
	Title string `json:"title"`
	Text  []byte `json:"text"` // as a string, it would lose what is not UTF-8
}

// By is an approve.By.
type By string

// Who answers.
const (
	ByAllow        By = "allow"
	ByCaller       By = "caller"
	BySecondPerson By = "second-person"
)

// Bind returns the fingerprint of a question with these terms, given the one without.
func (t *Terms) Bind(fingerprint string) string {
	if t == nil {
		return fingerprint
	}
	parts := []string{fingerprint, string(t.By)}
	for _, preview := range t.Previews {
		parts = append(parts, record.Digest(preview.Title, string(preview.Text)))
	}
	if t.GrantFor != 0 { // which no digest of a preview equals
		parts = append(parts, strconv.FormatInt(int64(t.GrantFor), 10))
	}
	return record.Digest(parts...)
}

// A Decision is the person's answer to a request, and what became of it. A withdrawal
// is a no that is already taken, and is all that ever replaces a yes.
type Decision struct {
	Time     time.Time `json:"time"`
	Accepted bool      `json:"accepted"`
	Approver *Person   `json:"approver,omitempty"`

	// Canceled is set for a no that is no answer to the question: the caller refused
	// the prompt to open the page or, if Withdrawn, took the request back. An earlier
	// release takes it for any other no.
	Canceled  bool `json:"canceled,omitempty"`
	Withdrawn bool `json:"withdrawn,omitempty"`

	// Comment is what the person wrote with a no.
	Comment string `json:"comment,omitempty"`

	// Grants is set for a yes that also allows further calls, for the Terms' GrantFor.
	Grants bool `json:"grants,omitempty"`

	// Contents holds what was filled in, by the key of each form.
	Contents map[string]json.RawMessage `json:"contents,omitempty"`

	// Reported is set once a no has gone to the audit log. Until ReportingUntil,
	// someone is at it.
	Reported       bool      `json:"reported,omitempty"`
	ReportingUntil time.Time `json:"reportingUntil,omitzero"`

	// ClaimedAt is when a call first found the token claimed, with no start on record.
	ClaimedAt time.Time `json:"claimedAt,omitzero"`

	// TakenAt is when a call picked the answers up, and Ending is that round's
	// roundseal.Ending once it has one. The round's history says more, but an earlier
	// release reads only these, and may write only these.
	TakenAt time.Time `json:"takenAt,omitzero"`
	Ending  string    `json:"ending,omitempty"`
}

// Action returns what d says, as the answer to an elicitation would.
func (d *Decision) Action() string {
	switch {
	case d.Accepted:
		return journal.Accept
	case d.Canceled:
		return journal.Cancel
	}
	return journal.Decline
}

// A Draft is what a browser last posted to a form, if that did not fit.
type Draft struct {
	Posted string `json:"posted"` // URL-encoded
}

type envelope[T any] struct {
	Version int `json:"v"`
	Value   *T  `json:"value"`
}

// A Value is what a record holds.
type Value interface {
	Index | Request | Decision | Draft | List | Grants
}

// Encode returns the value of a record.
func Encode[T Value](value *T) ([]byte, error) {
	return journal.Marshal(envelope[T]{version, value})
}

// Decode is the inverse of Encode. It returns nil for what it cannot read.
func Decode[T Value](text []byte) *T {
	var read envelope[T]
	if json.Unmarshal(text, &read) != nil || read.Version != version {
		return nil
	}
	return read.Value
}

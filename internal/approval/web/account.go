package web

import (
	"net/url"

	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
)

// An account is who is signed in.
type account struct {
	Name, SwitchURL, SignOutURL string
	Mark                        string // goes into each form, as the field accountName
}

const accountName = "roundseal-account"

func (x *exchange) account() *account {
	if x.person == nil {
		return nil
	}
	name := x.visitor.Name // which tells a person's accounts apart
	if name == "" {
		name = x.nameOf((*parked.Person)(x.person))
	}
	return &account{name, x.visitor.SwitchURL, x.visitor.SignOutURL, x.accountMark()}
}

func (x *exchange) accountMark() string {
	if x.person == nil {
		return ""
	}
	return record.Digest(accountName, x.person.Issuer, x.person.Subject)
}

// shownToReader is false for a click on a page that names another account than the
// reader's, as after a switch in a second tab. The mark allows nothing, so it need not
// be secret, and a page of an earlier release has none.
func (x *exchange) shownToReader(posted url.Values) bool {
	return !posted.Has(accountName) || posted.Get(accountName) == x.accountMark()
}

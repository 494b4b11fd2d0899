package web

import (
	"cmp"
	"context"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// nameTimeout is how long a page waits for Options.DisplayName.
const nameTimeout = time.Second

func (s *publicSite) displayName(x *exchange, who roundseal.Principal) string {
	if s.DisplayName == nil {
		return ""
	}
	return onceFor(&x.names, who, func() string {
		ctx, cancel := context.WithTimeout(x.r.Context(), nameTimeout)
		defer cancel()
		name, err := within(ctx, func() (string, error) { return s.DisplayName(ctx, who), nil })
		if err != nil {
			x.logFailure("Options.DisplayName", err)
		}
		return name
	})
}

// nameOf falls back on the name that the person at the browser knows themselves by. It
// adds the issuer of someone from elsewhere, whose subject may mean another person here.
func (x *exchange) nameOf(who *parked.Person) string {
	name := x.site.displayName(x, roundseal.Principal(*who))
	switch {
	case x.person == nil:
	case who.Issuer != x.person.Issuer && who.Issuer != "":
		return cmp.Or(name, who.Subject) + " at " + who.Issuer
	case who.Issuer == x.person.Issuer && who.Subject == x.person.Subject:
		name = cmp.Or(name, x.visitor.Name)
	}
	return cmp.Or(name, who.Subject)
}

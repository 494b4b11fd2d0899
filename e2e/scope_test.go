package e2e

import (
	"context"
	"testing"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
)

func TestATokenCarriesNoPagesYesToAnotherScope(t *testing.T) {
	for _, scopes := range [][2]string{{"staging", "production"}, {"", "production"}, {"staging", ""}} {
		carryAYes(t, scopes[0], scopes[1])
	}
}

func carryAYes(t *testing.T, from, to string) {
	r := newRig(t, "gosdk", "tool")
	var act action
	handler := act.after(func(ctx context.Context) error {
		if err := secondPerson(ctx); err != nil {
			return err
		}
		_, err := ask.Form[account](ctx, "account", "Which account?")
		return err
	})
	r.options.Scope = from
	s := r.withPages(fleet(), approve.Options{Allow: everyone}, handler)
	r.first.Capabilities = formsOnly
	must(browse(s.link(r.first), "bob", "accept"))
	next := r.first.Retry(r.asks(r.first, "account"), giveAccount)

	r.options.Scope = to
	r.listen(r.server(guardOf(r.options.Pages), handler).HTTP(false))
	s.link(next)
	r.ran(&act, 0)
}

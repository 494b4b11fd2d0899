package e2e

import (
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gate"
)

func TestAPanicInPrincipalIsItsError(t *testing.T) {
	onTools(t, func(r *rig) {
		var act action
		r.options.Directory = func() error { panic("a secret") }
		r.serve(roundseal.Config{}, act.after(require))
		r.fails(r.first, "Options.Principal failed", "it panicked")

		r.options.Gate = gate.Destructive
		r.serve(roundseal.Config{}, act.after(nothing))
		r.told(r.send(r.first), "has not run")
		r.ran(&act, 0)
		r.neverLogged("a secret")
	})
}

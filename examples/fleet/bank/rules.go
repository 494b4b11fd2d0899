package bank

import (
	"context"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/gate"
)

const maxSmall = 1000 // euros

// rule runs before every tool.
func rule(ctx context.Context, call gate.Call) error {
	large, err := isLarge(call)
	switch {
	case err != nil:
		return err
	case large:
		return approve.Question{Key: "second-person", Message: call.Describe(), By: approve.BySecondPerson}.Require(ctx)
	}
	return gate.Destructive(ctx, call)
}

func isLarge(call gate.Call) (bool, error) {
	if call.Tool != "transfer" {
		return false, nil
	}
	var t Transfer
	err := call.Decode(&t)
	return t.Euros > maxSmall, err
}

// allow lets any approver decide. BySecondPerson keeps them from their own requests, which
// needs the bearer token and the ID token to give a person the same subject.
func allow(ctx context.Context, request approve.Request, person roundseal.Principal) (bool, error) {
	// Under two issuers, different subjects could still be one person.
	sameIssuer := person.Issuer == request.Call.Principal.Issuer
	return sameIssuer && oidc.HasClaim(ctx, "groups", "approvers"), nil
}

// waitForApprovers gives them their own time to answer.
func (c Config) waitForApprovers(call roundseal.Call, policy roundseal.Policy) roundseal.Policy {
	if large, _ := isLarge(gate.Call{Tool: call.Target, Arguments: call.Arguments}); large {
		policy.TTL = c.ApproverTTL
	}
	return policy
}

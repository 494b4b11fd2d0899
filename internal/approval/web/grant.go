package web

import (
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// A grantView is a grant that is offered, or one that can be revoked.
type grantView struct {
	Target string
	For    string // of an offer
	Covers string // the value of the button that revokes it
	Mark   string // of the reader's account
	Facts  []fact
}

// offerOf returns nil if the request offers no grant.
func offerOf(request *approval.Request) *grantView {
	if request.GrantFor() == 0 {
		return nil
	}
	return &grantView{Target: request.Target, For: spell(request.GrantFor())}
}

// spell never says less than d.
func spell(d time.Duration) string {
	seconds, parts := int((d-1)/time.Second)+1, []string(nil)
	for _, unit := range []struct {
		name    string
		seconds int
	}{{"day", 24 * 60 * 60}, {"hour", 60 * 60}, {"minute", 60}, {"second", 1}} {
		if n := seconds / unit.seconds; n > 0 {
			parts, seconds = append(parts, describe.Counted(n, unit.name)), seconds%unit.seconds
		}
	}
	return strings.Join(parts, " ")
}

func (x *exchange) grantView(g parked.Grant) *grantView {
	v := &grantView{Target: g.Target, Covers: g.Covers, Mark: x.accountMark(), Facts: []fact{{Label: "Until", Value: x.clock(g.Until())}}}
	for _, f := range [][2]string{{"Scope", g.Scope}, {"Through", g.Client}, {"Question", g.Key}} {
		if f[1] != "" {
			v.Facts = append(v.Facts, fact{Label: f[0], Value: oneLine(f[1])})
		}
	}
	return v
}

// addGrant tells of the grant that the request's yes was to give. The page can revoke
// that, since local pages may have no inbox.
func (x *exchange) addGrant(v *view, request *approval.Request, status approval.Status) {
	if status.Decision == nil || !status.Decision.Grants {
		return
	}
	held, err := x.lot.Grants(x.r.Context(), x.person)
	if g := held.Covering(request.Covers()); g != nil {
		v.Grant = x.grantView(*g)
		return
	}
	state := "Not in force"
	switch {
	case err != nil:
		x.logFailure("the store", err)
		state = "Cannot be looked up right now"
	case status.State == approval.Approved && approval.MayGrant(held, status.Decision.Time):
		state = "In force once the call has come for this yes"
	}
	v.Facts = append(v.Facts, fact{Label: "Grant", Value: oneLine(state)})
}

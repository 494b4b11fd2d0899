package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
)

type contact struct {
	Email string `json:"email"`
	Day   string `json:"day,omitempty"`
	Seats int    `json:"seats,omitempty"`
	Note  string `json:"note,omitempty"`
}

func askContact(ctx context.Context, _ input) (output, error) {
	got, err := ask.Form[contact](ctx, "contact", "Who?",
		ask.Schema(func(s *jsonschema.Schema) {
			s.Properties["email"].Format, s.Properties["day"].Format, s.Properties["seats"].Default = "email", "date", []byte("2")
		}),
		ask.Validate(func(c contact) error {
			if strings.HasSuffix(c.Email, ".invalid") {
				return errors.New("we cannot write to " + c.Email)
			}
			return nil
		}))
	if err != nil {
		return output{}, err
	}
	return output{Text: fmt.Sprint(got)}, ask.Confirm(ctx, "confirm", "Sure?")
}

var goodContact = fill(`{"email":"a@example.com"}`)

func TestAMisfitIsAskedAgainWithANotice(t *testing.T) {
	inEachEra(t, threeKinds, func(r *rig) {
		p := r.talk(roundseal.Config{}, askContact)
		for answer, notice := range map[string]string{
			empty: `"email" needs an email address`, fill("{}"): `"email" needs`, fill("null"): `"email" needs`,
			fill(`{"email":null}`): `"email" needs`, fill(`{"email":7}`): `"email" needs`, fill(`{"email":"a"}`): `"email" needs`,
			fill(`{"email":"a@example.com","seats":"2","day":"today"}`):                    `"day" needs a date, such as 2027-01-31; "seats" needs a whole number.`,
			fill(`{"email":"a@b.invalid"}`):                                                "we cannot write to a@b.invalid",
			fill(`{"email":"a@example.com","note":"` + strings.Repeat("x", 60_000) + `"}`): `"note" is too long`,
		} {
			p.gets("{a@example.com  2 }", answer, goodContact, yes)
			if again := p.asked[1].Message; !strings.Contains(again, notice) || !strings.HasSuffix(again, "\nWho?") || p.asked[2].Message != "Sure?" {
				r.Errorf("%.80s: asked %q", answer, again)
			}
		}
		for _, answer := range []string{empty, fill(`{"confirm":"banana"}`), fill(`{"Confirm":true}`)} {
			p.gets("{a@example.com  2 }", goodContact, answer, yes)
			r.wantIn(p.asked[2].Message, `"confirm" needs true or false`)
		}
		if r.log.String() != "" {
			r.Errorf("a user's slip was logged: %s", r.log)
		}
	})
}

func TestTheThirdMisfitInARowEndsTheCall(t *testing.T) {
	inEachEra(t, threeKinds, func(r *rig) {
		p, bad := r.talk(roundseal.Config{}, askContact), fill(`{"email":"hunter2"}`)
		r.told(p.call(bad, empty, bad), `"contact"`, `"email" needs an email address`, "do not try again")
		r.logged(`\"contact\"`, `\"email\"`, "cause=cannot_ask")
		r.told(p.call(goodContact, empty, empty, empty), `"confirm" needs`)
		long := fill(`{"email":"a@example.com","note":"` + strings.Repeat("x", 60_000) + `"}`)
		r.told(p.call(long, long, long), "too long")
		refused := fill(`{"email":"hunter2@b.invalid"}`)
		r.told(p.call(refused, refused, refused), "we cannot write")
		r.neverLogged("hunter2", "xxx")
		p.gets("{a@example.com  2 }", bad, bad, goodContact, empty, empty, yes) // each question has its own count
	})
}

func TestBlankOptionalFieldsAreLeftOut(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		p := r.talk(roundseal.Config{}, askContact)
		for _, blank := range []string{"null", `""`} {
			p.gets("{a@example.com  2 }", fill(strings.ReplaceAll(`{"email":"a@example.com","day":_,"seats":_,"note":_}`, "_", blank)), yes)
		}
	})
}

func TestWhatIsSentKeepsToTheSpecification(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		p := r.talk(roundseal.Config{}, new(action).after(func(ctx context.Context) error {
			_, err := ask.Form[struct{ Z, A []string }](ctx, "form", "?", ask.Choices("A", "a"), ask.Schema(func(s *jsonschema.Schema) {
				s.Title, s.Description = "Title", "Description"
				s.Properties["Z"].Items.AnyOf = []*jsonschema.Schema{{Const: new(any("z")), Title: "Zed"}}
			}))
			return errors.Join(err, ask.Require(ctx, "go", "?"))
		}))
		p.gets("done 1", fill(`{"Z":["z"],"A":[]}`), yes)
		if got := string(p.asked[0].RequestedSchema); got != `{"type":"object","properties":{"Z":{"type":"array","items":{"anyOf":[{"title":"Zed","const":"z"}]}},`+
			`"A":{"type":"array","items":{"type":"string","enum":["a"]}}},"required":["Z","A"]}` {
			r.Error(got)
		}
		r.wantIn(string(p.asked[1].RequestedSchema), `"title":"Tick this box`)
	})
}

func TestAHandWrittenURLGetsAnID(t *testing.T) {
	inEachEra(t, withRelay(kinds[:3]), func(r *rig) {
		p := r.talk(roundseal.Config{}, func(_ context.Context, in input) (output, error) {
			if in.State != "" {
				return output{Text: "back"}, nil
			}
			return output{State: "away", Questions: questions{"pay": []byte(`{"method":"elicitation/create","params":{"mode":"url","message":"Pay","url":"https://pay.example"}}`)}}, nil
		})
		if p.gets("back", empty); p.asked[0].ElicitationID == "" {
			r.Error("it has none")
		}
	})
}

func TestTheOldestClientIsNotSentAMultipleChoice(t *testing.T) {
	onEach(t, withRelay(kinds[:2]), func(r *rig) {
		r.version, r.first.Capabilities = "2025-06-18", `{"elicitation":{}}`
		byHand := func(context.Context, input) (output, error) {
			return output{Questions: questions{"q": []byte(`{"method":"elicitation/create","params":{"message":"?","requestedSchema":` +
				`{"type":"object","properties":{"a":{"type":"array","items":{"type":"string","enum":["a"]}}}}}}`)}}, nil
		}
		for _, handler := range r.styles(askEverything, byHand) {
			r.wantIn(r.talk(roundseal.Config{}, handler).call().Error.Message, "multiple choice")
		}
		for _, handler := range r.styles(transferWithAsk, transferByHand) {
			r.talk(roundseal.Config{}, handler).gets("sent 1 to DE89", fill(`{"iban":"DE89"}`), yes)
		}
	})
}

func TestAFormWithNoFieldIsWarnedOfOnce(t *testing.T) {
	inEachEra(t, withRelay(kinds[:1]), func(r *rig) {
		r.talk(roundseal.Config{}, transferByHand).gets("sent 1 to DE89", fill(`{"iban":"DE89"}`), yes)
		r.neverLogged("no field")
		p := r.talk(roundseal.Config{}, func(_ context.Context, in input) (output, error) {
			if in.State != "" {
				return output{Text: "done"}, nil
			}
			return output{State: "asked", Questions: questions{"q": []byte(`{"method":"elicitation/create","params":{"message":"?","requestedSchema":{"type":"object","properties":{}}}}`)}}, nil
		})
		p.gets("done", empty)
		p.gets("done", empty)
		if strings.Count(r.log.String(), "no field") != 1 {
			r.Error(r.log)
		}
	})
}

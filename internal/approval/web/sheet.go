package web

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/roundseal/roundseal/internal/form"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// A sheet is the questions of one pause, as one HTML form.
type sheet struct {
	Questions []*question
	Misfits   []*control
}

type question struct {
	parked.Question
	Heading, Body string
	HasArguments  bool // they stand between Body and After
	After         string
	LastNo        *lastNo // that its notice tells of, if a page gave that
	Previews      []*panel
	Visit         *visit
	Controls      []*control
	Given         []fact // the answers, once there is a decision

	form form.Form
}

// A lastNo says who gave it, and why.
type lastNo struct {
	By, Comment string
	Withdrawn   bool
}

func (q *question) isForm() bool { return q.Kind == "" && q.URL == "" }

func newSheet(questions []parked.Question) (*sheet, error) {
	s, forms := new(sheet), 0
	for _, asked := range questions {
		q := &question{Question: asked}
		s.Questions = append(s.Questions, q)
		if q.URL != "" {
			q.Visit = visitOf(q.URL)
		}
		if q.isForm() {
			var err error
			if q.form, err = form.Parse(q.Schema); err != nil {
				return nil, err
			}
			forms++
		}
	}
	taken := map[string]bool{buttonName: true, accountName: true, "": true}
	for i, q := range s.Questions {
		var typed map[string]json.RawMessage
		_ = json.Unmarshal(q.Typed, &typed) // a form that is asked for the first time has none
		for j := range q.form {
			q.form[j].Typed = true
			field := q.form[j]
			id, name := fmt.Sprintf("q%d-%d", i+1, j+1), field.Name
			if forms > 1 {
				name = fmt.Sprintf("q%d.%s", i+1, name)
			}
			if strings.ContainsAny(name, "\r\n\x00") { // a browser would change these
				name = id
			}
			for taken[name] {
				name += "_"
			}
			taken[name] = true
			q.Controls = append(q.Controls, newControl(field, id, name, typed[field.Name]))
		}
	}
	return s, nil
}

// fill puts what was posted into the controls, and returns the content of each
// form if all of them fit.
func (s *sheet) fill(posted url.Values) (contents map[string]json.RawMessage, fits bool) {
	contents = map[string]json.RawMessage{}
	for _, q := range s.Questions {
		if !q.isForm() {
			continue
		}
		values := map[string]any{}
		for _, c := range q.Controls {
			if value := c.read(posted[c.Name]); value != nil {
				values[c.field.Name] = value
			}
		}
		content, _ := journal.Marshal(values) // read returns only what JSON can hold
		var misfits []form.Field
		contents[q.Key], misfits = q.form.Check(content)
		for _, c := range q.Controls {
			if c.Wrong = slices.ContainsFunc(misfits, func(f form.Field) bool { return f.Name == c.field.Name }); c.Wrong {
				s.Misfits = append(s.Misfits, c)
			}
		}
	}
	return contents, s.Misfits == nil
}

// recall lists the answers of a decision.
func (s *sheet) recall(contents map[string]json.RawMessage) {
	for _, q := range s.Questions {
		var values map[string]json.RawMessage
		_ = json.Unmarshal(contents[q.Key], &values) // a no has none
		for _, c := range q.Controls {
			if value, given := values[c.field.Name]; given {
				q.Given = append(q.Given, fact{Label: c.Label(), Value: prose(c.say(value))})
			}
		}
	}
}

// Yes is the text of the button that accepts.
func (s *sheet) Yes() string {
	switch {
	case slices.ContainsFunc(s.Questions, (*question).isConfirmation):
		return "Approve"
	case s.HasControls():
		return "Submit"
	}
	return "I have done this"
}

func (q *question) isConfirmation() bool { return q.Visit == nil && q.Controls == nil }

// HasControls reports whether there is anything to fill in.
func (s *sheet) HasControls() bool {
	return slices.ContainsFunc(s.Questions, func(q *question) bool { return q.Controls != nil })
}

// takesComment reports whether no form has a field by that name.
func (s *sheet) takesComment() bool {
	return !slices.ContainsFunc(s.Questions, func(q *question) bool {
		return slices.ContainsFunc(q.Controls, func(c *control) bool { return c.Name == commentName })
	})
}

// OffersComment reports whether the page has a box for one.
func (s *sheet) OffersComment() bool {
	return s.takesComment() && slices.ContainsFunc(s.Questions, (*question).isConfirmation)
}

// NeedsButton reports whether Enter in a field would agree to more than the form.
func (s *sheet) NeedsButton() bool {
	return s.HasControls() && slices.ContainsFunc(s.Questions, func(q *question) bool { return q.Controls == nil })
}

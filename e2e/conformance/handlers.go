package main

import (
	"context"
	"encoding/json"

	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
)

type questions = map[string]json.RawMessage

// No handler checks its state: whatever reaches one has passed the guard.
var handlers = map[string]fixture.Handler{
	"test_input_required_result_elicitation": greet,
	"test_input_required_result_multi_round": twoSteps,
	"test_input_required_result_prompt":      promptContext,

	"test_input_required_result_sampling":       byHand("", questions{"capital_question": fixture.Sample("What is the capital of France?")}),
	"test_input_required_result_list_roots":     byHand("", questions{"client_roots": fixture.Roots()}),
	"test_input_required_result_request_state":  byHand("state-ok", questions{"confirm": fixture.Form("Please confirm", "ok", "boolean")}),
	"test_input_required_result_tampered_state": byHand("state-ok", questions{"confirm": fixture.Form("Please confirm", "ok", "boolean")}),
	"test_input_required_result_multiple_inputs": byHand("all", questions{
		"user_name":    fixture.Form("What is your name?", "name", "string"),
		"greeting":     fixture.Sample("Generate a greeting"),
		"client_roots": fixture.Roots(),
	}),
	"test_input_required_result_capabilities": withinCapabilities,
}

type person struct {
	Name string `json:"name"`
}

func greet(ctx context.Context, _ fixture.Input) (fixture.Output, error) {
	user, err := ask.Form[person](ctx, "user_name", "What is your name?")
	return fixture.Output{Text: "Hello, " + user.Name + "!"}, err
}

func twoSteps(ctx context.Context, _ fixture.Input) (fixture.Output, error) {
	user, err := ask.Form[person](ctx, "step1", "Step 1: What is your name?")
	if err != nil {
		return fixture.Output{}, err
	}
	favorite, err := ask.Form[struct {
		Color string `json:"color"`
	}](ctx, "step2", "Step 2: What is your favorite color?")
	return fixture.Output{Text: user.Name + " likes " + favorite.Color}, err
}

func promptContext(ctx context.Context, _ fixture.Input) (fixture.Output, error) {
	given, err := ask.Form[struct {
		Context string `json:"context"`
	}](ctx, "user_context", "What context should the prompt use?")
	return fixture.Output{Text: "Context: " + given.Context}, err
}

// byHand asks until all is answered, then echoes the state and answers it was given.
func byHand(state string, asked questions) fixture.Handler {
	return func(_ context.Context, in fixture.Input) (fixture.Output, error) {
		if len(in.Answers) < len(asked) {
			return fixture.Output{State: state, Questions: asked}, nil
		}
		answers, err := json.Marshal(in.Answers)
		return fixture.Output{Text: in.State + " " + string(answers)}, err
	}
}

func withinCapabilities(ctx context.Context, in fixture.Input) (fixture.Output, error) {
	declared, asked := fixture.Convert[map[string]any](in.Capabilities), questions{}
	for capability, question := range (questions{
		"elicitation": fixture.Form("What is your name?", "name", "string"),
		"sampling":    fixture.Sample("Generate a greeting"),
		"roots":       fixture.Roots(),
	}) {
		if declared[capability] != nil {
			asked[capability] = question
		}
	}
	return byHand("", asked)(ctx, in)
}

package ask_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/ask/asktest"
)

func Example() {
	type Booking struct {
		Room   string `json:"room"`
		Nights int    `json:"nights" jsonschema:"How long you will stay"`
	}
	book := func(ctx context.Context) error {
		booking, err := ask.Form[Booking](ctx, "booking", "What would you like?",
			ask.Choices("room", "single", "double"),
			ask.Schema(func(s *jsonschema.Schema) { s.Properties["nights"].Minimum = new(1.0) }),
			ask.Validate(func(b Booking) error {
				if b.Room == "double" && b.Nights < 2 {
					return errors.New("a double room takes at least two nights")
				}
				return nil
			}))
		if err != nil {
			return err
		}
		// The price that the user confirms is the one that is charged.
		price, err := ask.Memo(ctx, "price", func() (int, error) { return 90 * booking.Nights, nil })
		if err != nil {
			return err
		}
		if err := ask.Require(ctx, "confirm", fmt.Sprintf("Book a %s room for %d?", booking.Room, price)); err != nil {
			return err
		}
		fmt.Println("charged", price)
		return nil
	}

	// In a server, book would be the body of a tool, prompt or resource.
	_, err := asktest.Run(context.Background(), book,
		asktest.Accept("booking", Booking{Room: "double", Nights: 2}), asktest.Confirm("confirm"))
	fmt.Println(err)
	// Output:
	// charged 180
	// <nil>
}

func ExampleIdempotencyKey() {
	paid := map[string]bool{} // stands for a unique column
	pay := func(ctx context.Context) error {
		if err := ask.Require(ctx, "confirm", "Pay 25 euros?"); err != nil {
			return err
		}
		key, err := ask.IdempotencyKey(ctx)
		if err != nil {
			return err
		}
		if !paid[key] {
			paid[key] = true
			fmt.Println("paid")
		}
		return nil
	}

	_, err := asktest.Run(context.Background(), pay, asktest.Confirm("confirm"))
	fmt.Println(err)
	// Output:
	// paid
	// <nil>
}

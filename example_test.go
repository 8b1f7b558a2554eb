package eventcontract_test

import (
	"errors"
	"fmt"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
)

// Parse reads the envelope of any event, and As decodes its payload.
func ExampleParse() {
	m, err := eventcontract.Parse([]byte(screening))
	if err != nil {
		panic(err)
	}
	if m.Type == completedv1.Type {
		e, err := eventcontract.As[completedv1.Data](m)
		fmt.Println(e.Data.ID, err)
	}
	// Output: 1138291 <nil>
}

func ExampleError() {
	_, err := completedv1.DecodeData([]byte(`{"id": "Jane Doe"}`))
	if refusal, ok := errors.AsType[*eventcontract.Error](err); ok {
		fmt.Println(refusal.Stage, refusal.Violations[0].Pointer, refusal.Violations[0].Rule)
	}
	fmt.Println(err)
	// Output:
	// payload /id type
	// eventcontract: payload: /id: must be of type integer, but is a string (type)
}

// A writer adds only the attributes that the type's profile declares.
func ExampleEvent_Encode() {
	e := completedv1.New("https://api.sandbox.example/screener", completedv1.Data{ID: 1138291})
	_, err := e.Encode()
	fmt.Println(err)

	e.SetExtension("apikey", eventcontract.String("k-123"))
	_, err = e.Encode()
	fmt.Println(err)
	// Output:
	// <nil>
	// eventcontract: envelope: /apikey: is not declared in this type's envelope profile (undeclared)
}

package eventimpl_test

import (
	"fmt"

	"github.com/eventcontract/eventcontract/eventimpl"
	"github.com/eventcontract/eventcontract/wire"
)

type quantity int64

var rules = wire.Rules{1: {Kinds: wire.Integer, Minimum: "1"}}

func decodeQuantity(r *wire.Reader) quantity {
	q := quantity(r.Int())
	r.Check(q >= 1)
	return q
}

// Generated code calls Unmarshal from each type's UnmarshalJSON method.
func ExampleUnmarshal() {
	var q quantity
	for _, text := range []string{"3", "0"} {
		err := eventimpl.Unmarshal(rules, 1, []byte(text), &q, decodeQuantity)
		fmt.Println(q, err == nil)
	}
	// Output:
	// 3 true
	// 3 false
}

package wire_test

import (
	"fmt"

	"github.com/eventcontract/eventcontract/wire"
)

// This is how generated code reads an object with one declared member.
func ExampleReader() {
	shape := &wire.Shape{Unknown: wire.KeepUnknown, Members: []wire.Member{{Name: "id", Required: true}}}
	r := wire.NewReader([]byte(`{"id": 7.0, "note": "kept"}`), wire.Limits{})
	var o wire.Cursor
	for r.Next(&o, shape) {
		fmt.Println(r.Int())
	}
	note, _ := r.Unknown(&o).Get("note")
	fmt.Println(string(note), r.Close() == nil)
	// Output:
	// 7
	// "kept" true
}

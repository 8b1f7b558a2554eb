package gen_test

import (
	"fmt"
	"io"
	"os"

	"github.com/eventcontract/eventcontract/gen"
)

func ExampleRun() {
	const schema = "../schemas/screening/completed/v1/payload.schema.json"
	status := gen.Run([]string{"diff", schema, schema}, nil, io.Discard, os.Stderr)
	fmt.Println(status)
	// Output: 0
}

//go:build tools

package eventcontract

// The commands that this module runs. The tool lines of go.mod make each one
// available as `go tool <name>`, at the version that go.mod requires.
import (
	_ "github.com/atombender/go-jsonschema" // the stock command, for the interoperability test

	_ "github.com/eventcontract/eventcontract/gen/cmd/eventcontract"
)

//go:build ignore

package eventcontract

// This file lists the commands that the module runs. The tool lines of go.mod
// pin their versions and make each one available as `go tool <name>`.
//
// The build tag must be "ignore". `go mod tidy` follows the imports of files with
// any other tag, which would add the generator's dependencies to the go.mod of
// every program that imports this package.
import (
	_ "github.com/atombender/go-jsonschema" // the stock command, for the interoperability test

	_ "github.com/eventcontract/eventcontract/gen/cmd/eventcontract"
)

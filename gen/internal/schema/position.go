package schema

import "github.com/eventcontract/eventcontract/gen/internal/jsonvalue"

// The types of package jsonvalue that appear in this package's API.
type (
	// Pos is a position in a schema file.
	Pos = jsonvalue.Pos
	// Error is an error at a position in a file.
	Error = jsonvalue.Error
	// File is a parsed JSON or YAML file.
	File = jsonvalue.File
)

// Errorf returns an *Error.
func Errorf(pos Pos, format string, args ...any) error { return jsonvalue.Errorf(pos, format, args...) }

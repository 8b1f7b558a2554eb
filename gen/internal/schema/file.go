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
	// Value is a JSON value in a File.
	Value = jsonvalue.Value
	// Member is a member of an object.
	Member = jsonvalue.Member
)

// Errorf returns an *Error.
func Errorf(pos Pos, format string, args ...any) error { return jsonvalue.Errorf(pos, format, args...) }

// ReadText is jsonvalue.ReadText.
func ReadText(path string) ([]byte, error) { return jsonvalue.ReadText(path) }

// ReadFile is jsonvalue.ReadFile.
func ReadFile(path string) (*File, error) { return jsonvalue.ReadFile(path) }

// ParseFile is jsonvalue.ParseFile.
func ParseFile(path string, text []byte) (*File, error) { return jsonvalue.ParseFile(path, text) }

// Quote is jsonvalue.Quote.
func Quote(s string) []byte { return jsonvalue.Quote(s) }

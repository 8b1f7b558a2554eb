package schema

import (
	"go/token"
	"strings"

	"golang.org/x/mod/module"

	"github.com/eventcontract/eventcontract/wire"
)

// The values of x-go-type that have a meaning of their own. Any other is the
// import path and name of a type with text marshalling.
const (
	GoUint64 = "uint64"
	GoNumber = "json.Number"
	GoBytes  = "[]byte"
	GoTime   = "time.Time"
)

// GoTypeKinds returns the JSON types that the schema's x-go-type can hold, or 0 if it has none.
func (a *Annotations) GoTypeKinds() wire.Kind {
	switch a.GoType {
	case "":
		return 0
	case GoUint64, GoNumber:
		return wire.Number
	case GoBytes, GoTime:
		return wire.String
	}
	return wire.String | wire.Number
}

// SplitGoType splits a type such as github.com/google/uuid.UUID, and reports whether it has that form.
func SplitGoType(goType string) (importPath, name string, ok bool) {
	dot := strings.LastIndexByte(goType, '.')
	importPath, name = goType[:max(dot, 0)], goType[dot+1:]
	return importPath, name, module.CheckImportPath(importPath) == nil && token.IsIdentifier(name) && token.IsExported(name)
}

// setGoType reports whether text is a valid x-go-type.
func (a *Annotations) setGoType(text string) bool {
	if a.GoType = text; text == "encoding/"+GoNumber {
		a.GoType = GoNumber
	}
	_, _, qualified := SplitGoType(text)
	return qualified || text == GoUint64 || text == GoBytes
}

// Package schemas holds this module's catalog, and gives the generator the one
// schema that applies to every catalog.
package schemas

import _ "embed" // for CloudEvents

// CloudEvents is the JSON Schema of a CloudEvents 1.0 event.
//
//go:embed cloudevents.schema.json
var CloudEvents string

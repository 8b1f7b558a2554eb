package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestShapesThatInviteExponentialWork widens LEAF from integer to number. The
// budget is counted in steps, so a blow-up shows as a verdict and not as time.
func TestShapesThatInviteExponentialWork(t *testing.T) {
	list := func(n int, format string) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = strings.NewReplacer("N", fmt.Sprint(i+1), "PREVIOUS", fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i)).Replace(format)
		}
		return strings.Join(parts, ",")
	}
	diamond := func(format string) string {
		return `{"$ref":"#/$defs/d40","$defs":{"d0":LEAF,` + list(40, `"dN":`+format) + `}}`
	}
	for name, c := range map[string]struct{ schema, want string }{
		"a diamond of members": {diamond(`{"properties":{"a":PREVIOUS,"b":PREVIOUS}}`), "breaking compatible"},
		"a witness too large to build": {
			diamond(`{"type":"object","required":["a","b"],"properties":{"a":PREVIOUS,"b":PREVIOUS}}`), "undecided compatible",
		},
		"a witness too costly to confirm": {diamond(`{"allOf":[PREVIOUS,PREVIOUS]}`), "undecided compatible"},
		"many tagged branches": {
			`{"oneOf":[` + list(60, `{"type":"object","required":["k"],"properties":{"k":{"const":"tN"},"vN":LEAF}}`) + `]}`, "breaking compatible",
		},
		"a recursive union": {
			`{"oneOf":[LEAF,` + list(12, `{"type":"object","required":["k","in"],"properties":{"k":{"const":"tN"},"in":{"$ref":"#"}}}`) + `]}`, "breaking compatible",
		},
		"independent conditions": {
			`{"allOf":[` + list(40, `{"if":{"required":["fN"]},"then":{"required":["pN"],"properties":{"pN":LEAF}},"else":{"required":["qN"]}}`) + `]}`, "breaking compatible",
		},
		"overlapping name patterns": {`{"additionalProperties":false,"patternProperties":{` + list(20, `"xN":LEAF`) + `}}`, "breaking compatible"},
	} {
		t.Run(name, func(t *testing.T) {
			before := parse(t, "old.json", strings.ReplaceAll(c.schema, "LEAF", `{"type":"integer"}`))
			after := parse(t, "new.json", strings.ReplaceAll(c.schema, "LEAF", `{"type":"number"}`))
			report, err := Payloads(before, after)
			require.NoError(t, err)
			assert.Equal(t, c.want, outcome(report))
		})
	}
}

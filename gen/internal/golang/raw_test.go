package golang_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// TestFewMembersStayRaw counts the fields of type json.RawMessage in real schemas.
func TestFewMembersStayRaw(t *testing.T) {
	schemas := realSchemas(t)
	raw, containers, all := 0, 0, 0
	for _, text := range schemas {
		p, err := build(t, text)
		require.NoError(t, err)
		for _, named := range p.Types {
			for _, f := range named.Fields {
				switch all++; {
				case f.Forbidden:
				case f.Type.Form == model.Raw:
					raw++
				case (f.Type.Form == model.Slice || f.Type.Form == model.Map) && f.Type.Elem.Type.Form == model.Raw:
					containers++
				}
			}
		}
	}
	t.Logf("%d schemas, %d fields: %d are raw, and %d are maps or slices of raw values", len(schemas), all, raw, containers)
	assert.Less(t, float64(raw), 0.02*float64(all))
}

package golang_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// TestFewMembersStayRaw counts the fields of type json.RawMessage, for real
// schemas in files of the form [{"schema": ...}, ...].
func TestFewMembersStayRaw(t *testing.T) {
	files := filepath.SplitList(os.Getenv("REAL_SCHEMAS"))
	if len(files) == 0 {
		t.Skip("set REAL_SCHEMAS to a list of files, separated as in PATH")
	}
	schemas, raw, maps, all := 0, 0, 0, 0
	for _, name := range files {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		var groups []struct{ Schema json.RawMessage }
		require.NoError(t, json.Unmarshal(text, &groups))
		for _, g := range groups {
			p, err := build(t, string(g.Schema))
			require.NoError(t, err)
			schemas++
			for _, named := range p.Types {
				for _, f := range named.Fields {
					if all++; f.Name != "" && f.Type.Form == model.Raw {
						raw++
					} else if f.Type.Nilable() && f.Name != "" && f.Type.Elem.Type.Form == model.Raw {
						maps++
					}
				}
			}
		}
	}
	t.Logf("%d schemas, %d fields: %d are raw, and %d are maps or slices of raw values", schemas, all, raw, maps)
	assert.Less(t, float64(raw), 0.02*float64(all))
}

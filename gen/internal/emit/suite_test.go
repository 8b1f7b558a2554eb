package emit_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

var drafts = [][2]string{
	{"draft4", "http://json-schema.org/draft-04/schema#"},
	{"draft6", "http://json-schema.org/draft-06/schema#"},
	{"draft7", "http://json-schema.org/draft-07/schema#"},
	{"draft2019-09", "https://json-schema.org/draft/2019-09/schema"},
	{"draft2020-12", "https://json-schema.org/draft/2020-12/schema"},
}

type suiteGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

// TestOfficialSuite scores generated code on the required tests in a checkout
// of github.com/json-schema-org/JSON-Schema-Test-Suite. It leaves out those
// that need the suite's web server, and those that want a format to be ignored.
func TestOfficialSuite(t *testing.T) {
	checkout := os.Getenv("JSON_SCHEMA_TEST_SUITE")
	if checkout == "" {
		t.Skip("set JSON_SCHEMA_TEST_SUITE to a checkout of the official suite")
	}
	require.DirExists(t, filepath.Join(checkout, "tests"))
	for _, draft := range drafts {
		t.Run(draft[0], func(t *testing.T) { scoreDraft(t, os.DirFS(filepath.Join(checkout, "tests", draft[0])), draft[1]) })
	}
}

func scoreDraft(t *testing.T, folder fs.FS, dialect string) {
	names, _ := fs.Glob(folder, "*.json")
	if names == nil {
		t.Skip("the checkout has no tests for this draft")
	}
	var groups []suiteGroup
	var trials []*trial
	left := 0
	for _, name := range names {
		text, err := fs.ReadFile(folder, name)
		require.NoError(t, err)
		var all []suiteGroup
		require.NoError(t, json.Unmarshal(text, &all), name)
		for _, g := range all {
			doc, err := schema.Parse(name, withDialect(t, g.Schema, dialect))
			if err != nil && strings.Contains(string(g.Schema), "localhost:1234") || name == "format.json" {
				left += len(g.Tests)
				continue
			}
			require.NoError(t, err, g.Description)
			tr := &trial{doc: doc}
			for _, test := range g.Tests {
				tr.payloads = append(tr.payloads, string(test.Data))
			}
			groups, trials = append(groups, g), append(trials, tr)
		}
	}
	runTrials(t, trials, 0)
	right, total := 0, 0
	for i, g := range groups {
		for j, test := range g.Tests {
			got := trials[i].replies[j]
			if total++; assert.Equal(t, test.Valid, got.Refusal == nil && got.Marshaled != "", "%s: %s", g.Description, test.Description) {
				right++
			}
		}
	}
	t.Logf("%d of %d right; %d left out", right, total, left)
}

// withDialect names the draft in a schema that does not.
func withDialect(t *testing.T, text json.RawMessage, dialect string) []byte {
	var members map[string]json.RawMessage
	if json.Unmarshal(text, &members) != nil || members["$schema"] != nil {
		return text
	}
	members["$schema"] = jsonvalue.Quote(dialect)
	text, err := json.Marshal(members)
	require.NoError(t, err)
	return text
}

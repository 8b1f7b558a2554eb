package emit_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/gen/internal/gentest"
	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// trial is a schema with payloads for its generated code.
type trial struct {
	doc      *schema.Document
	payloads []string

	model   *model.Model
	replies []reply // one for each payload
}

type reply struct {
	Refusal *struct {
		Stage      string
		Violations []eventcontract.Violation
	}
	Marshaled string
	Edits     []struct {
		Text  string
		Valid bool
	}
}

func parse(t *testing.T, text string) *schema.Document {
	t.Helper()
	doc, err := schema.Parse("payload.schema.json", []byte(text))
	require.NoError(t, err, text)
	return doc
}

func build(t *testing.T, doc *schema.Document) *model.Model {
	t.Helper()
	m, err := model.Build(model.Input{Type: "com.example.made", Name: "com.example.made", Payload: doc})
	require.NoError(t, err, "%s", doc.Files[0].Text)
	return m
}

func generate(t *testing.T, doc *schema.Document) (*golang.Package, map[string][]byte) {
	t.Helper()
	return gentest.Generate(t, build(t, doc))
}

// runTrials compiles the trials into testdata/driver and fills in their
// replies, with some random edits of each decoded value.
func runTrials(t *testing.T, trials []*trial, edits int) {
	t.Helper()
	type request struct {
		Codec, Edits int
		Payload      string
	}
	var models []*model.Model
	var requests []request
	for i, tr := range trials {
		tr.model = build(t, tr.doc)
		models = append(models, tr.model)
		for _, payload := range tr.payloads {
			requests = append(requests, request{i, edits, payload})
		}
	}
	replies := gentest.Run[reply](t, "testdata/driver", models, requests)
	for _, tr := range trials {
		tr.replies, replies = replies[:len(tr.payloads)], replies[len(tr.payloads):]
	}
}

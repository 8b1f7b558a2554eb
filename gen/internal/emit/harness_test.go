package emit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/gen/internal/emit"
	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// trial is a schema with payloads for its generated code.
type trial struct {
	doc      *schema.Document
	payloads []string

	pkg     *golang.Package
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

func generate(t *testing.T, doc *schema.Document) (*golang.Package, map[string][]byte) {
	t.Helper()
	m, err := model.Build(model.Input{Type: "com.example.made", Name: "com.example.made", Payload: doc})
	require.NoError(t, err, "%s", doc.Files[0].Text)
	p, err := golang.New(m, golang.Options{PackageName: "made"})
	require.NoError(t, err, "%s", doc.Files[0].Text)
	files, err := emit.Package(p, ".")
	require.NoError(t, err, "%s", doc.Files[0].Text)
	return p, files
}

// runTrials compiles the trials into testdata/driver and fills in their
// replies, with some random edits of each decoded value. The packages exist
// only in an overlay, so they build against this module as it stands.
func runTrials(t *testing.T, trials []*trial, edits int) {
	t.Helper()
	const driver = "github.com/eventcontract/eventcontract/gen/internal/emit/testdata/driver"
	scratch, overlay := t.TempDir(), map[string]string{}
	add := func(name string, content []byte) {
		path, err := filepath.Abs(filepath.Join("testdata", "driver", name))
		require.NoError(t, err)
		overlay[path] = filepath.Join(scratch, fmt.Sprint(len(overlay)))
		require.NoError(t, os.WriteFile(overlay[path], content, 0o600))
	}
	var imports, codecs, requests bytes.Buffer
	for i, tr := range trials {
		var files map[string][]byte
		tr.pkg, files = generate(t, tr.doc)
		for name, content := range files {
			formatted, err := format.Source(content)
			require.NoError(t, err)
			require.Equal(t, string(formatted), string(content), "not as gofmt prints it")
			add(fmt.Sprintf("p%d/%s", i, name), content)
		}
		fmt.Fprintf(&imports, "p%d \"%s/p%[1]d\"\n", i, driver)
		fmt.Fprintf(&codecs, "run[p%d.Data],\n", i)
		for _, payload := range tr.payloads {
			fmt.Fprintf(&requests, `{"Codec":%d,"Edits":%d,"Payload":%s}`, i, edits, schema.Quote(payload))
		}
	}
	add("codecs.go", fmt.Appendf(nil, "package main\nimport (\n\"math/rand/v2\"\n%s)\n"+
		"var codecs = []func([]byte, int, *rand.Rand) reply{\n%s}\n", &imports, &codecs))
	list, err := json.Marshal(struct{ Replace map[string]string }{overlay})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(scratch, "overlay.json"), list, 0o600))

	var problems strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", "run", "-overlay", filepath.Join(scratch, "overlay.json"), driver)
	cmd.Stdin, cmd.Stderr = &requests, &problems
	output, err := cmd.Output()
	require.NoError(t, err, problems.String())
	replies := json.NewDecoder(bytes.NewReader(output))
	for _, tr := range trials {
		tr.replies = make([]reply, len(tr.payloads))
		for i := range tr.replies {
			require.NoError(t, replies.Decode(&tr.replies[i]))
		}
	}
}

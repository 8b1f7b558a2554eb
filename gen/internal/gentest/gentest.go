// Package gentest lets tests run generated code. It compiles generated packages
// into a driver program, and exchanges JSON with it.
package gentest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/emit"
	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// Generate returns the package for a model, with its source files by name.
func Generate(t testing.TB, m *model.Model) (*golang.Package, map[string][]byte) {
	t.Helper()
	p, err := golang.New(m, golang.Options{PackageName: "made"})
	require.NoError(t, err, "%s", m.Payload.SelfContained())
	files, err := emit.Package(p, ".")
	require.NoError(t, err, "%s", m.Payload.SelfContained())
	return p, files
}

// Run runs the main package in the folder driver, and returns one reply for each request.
//
// The driver must declare a generic function run[T] and a type codec that its
// instances have. Run adds the variable codecs, with run[Data] of each model. The
// driver reads requests as JSON from its input, and writes a reply to each.
//
// The packages exist only in an overlay, so they build against this module as it stands.
func Run[Reply, Request any](t *testing.T, driver string, models []*model.Model, requests []Request) []Reply {
	t.Helper()
	listed, err := exec.CommandContext(t.Context(), "go", "list", "./"+driver).Output()
	require.NoError(t, err)
	scratch, overlay := t.TempDir(), map[string]string{}
	add := func(name string, content []byte) {
		file, err := filepath.Abs(filepath.Join(driver, name))
		require.NoError(t, err)
		overlay[file] = filepath.Join(scratch, fmt.Sprint(len(overlay)))
		require.NoError(t, os.WriteFile(overlay[file], content, 0o600))
	}
	var imports, codecs bytes.Buffer
	for i, m := range models {
		name := fmt.Sprint("p", i)
		_, files := Generate(t, m)
		for file, content := range files {
			formatted, err := format.Source(content)
			require.NoError(t, err)
			require.Equal(t, string(formatted), string(content), "the source is not as gofmt prints it")
			add(path.Join(name, file), content)
		}
		fmt.Fprintf(&imports, "%s %q\n", name, path.Join(strings.TrimSpace(string(listed)), name))
		fmt.Fprintf(&codecs, "run[%s.Data],\n", name)
	}
	add("codecs.go", fmt.Appendf(nil, "package main\nimport (\n%s)\nvar codecs = []codec{\n%s}\n", &imports, &codecs))
	list, err := json.Marshal(struct{ Replace map[string]string }{overlay})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(scratch, "overlay.json"), list, 0o600))

	var input, problems bytes.Buffer
	for _, request := range requests {
		require.NoError(t, json.NewEncoder(&input).Encode(request))
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", "-overlay", filepath.Join(scratch, "overlay.json"), "./"+driver)
	cmd.Stdin, cmd.Stderr = &input, &problems
	output, err := cmd.Output()
	require.NoError(t, err, problems.String())
	replies, decoder := make([]Reply, len(requests)), json.NewDecoder(bytes.NewReader(output))
	for i := range replies {
		require.NoError(t, decoder.Decode(&replies[i]))
	}
	return replies
}

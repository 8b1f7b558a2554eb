package schema

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const payload = "schemas/a/b/v1/payload.schema.json"

// inCatalog moves to a new catalog that holds files.
func inCatalog(t *testing.T, files map[string]string) {
	t.Helper()
	dir := path.Join(t.TempDir(), "a folder #1 é%")
	require.NoError(t, os.Mkdir(dir, 0o777))
	t.Chdir(dir)
	write(t, "schemas/catalog.json", "{}")
	for name, text := range files {
		write(t, name, text)
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(path.Dir(name), 0o777))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
}

func TestReferencesAcrossFiles(t *testing.T) {
	const shared = `{"$id":"https://example.com/shared","$defs":{"m":{"$anchor":"m","maximum":7},"in":{"$id":"urn:inner","$defs":{"m":{"$anchor":"m","maximum":7}}}}}`
	for name, root := range map[string]string{
		"by path":                 `{"$ref":"../../../common/my%20shared.json#/$defs/m"}`,
		"by path, under an $id":   `{"$id":"https://example.com/x/y","$ref":"../../../common/my shared.json#m"}`,
		"by $id":                  `{"$ref":"https://example.com/shared#m"}`,
		"by a relative $id":       `{"$id":"https://example.com/root","$ref":"shared#/$defs/m"}`,
		"by an embedded $id":      `{"$ref":"urn:inner#/$defs/m"}`,
		"by an anchor within one": `{"$ref":"urn:inner#m"}`,
	} {
		t.Run(name, func(t *testing.T) {
			inCatalog(t, map[string]string{payload: root, "schemas/common/my shared.json": shared, "schemas/a/b/v1/released/1/refs/copy.json": shared})
			d, err := Load(payload)
			require.NoError(t, err)
			const want = `{"$ref":"#/$defs/m","$defs":{"m":{"maximum":7}}}`
			assert.Equal(t, want, meaning(parse(t, string(d.SelfContained()))))
			assert.Equal(t, "schemas/common/my shared.json", d.Root.Ref.Pos.File)
			assert.Len(t, d.Files, 2)

			for name, text := range d.Relocated(func(file string) string { return "moved/" + path.Base(file) }) {
				write(t, name, string(text))
			}
			require.NoError(t, os.RemoveAll("schemas"))
			moved, err := Load("moved/payload.schema.json")
			require.NoError(t, err)
			assert.Equal(t, want, meaning(moved))
		})
	}
}

func TestAFileReachedTwoWaysIsOne(t *testing.T) {
	inCatalog(t, map[string]string{
		payload:                 `{"$id":"https://example.com/root","items":{"$ref":"../../../common/c.json"},"contains":{"$ref":"urn:c"}}`,
		"schemas/common/c.json": `{"$id":"urn:c","items":{"$ref":"https://example.com/root"}}`,
	})
	d, err := Load(payload)
	require.NoError(t, err)
	assert.Same(t, d.Root.Items.Ref, d.Root.Contains.Ref)
	assert.Same(t, d.Root, d.Root.Items.Ref.Items.Ref)
}

func TestVendoringAsTheErrorSaysWorks(t *testing.T) {
	for _, keyword := range []string{"$ref", "$schema"} {
		inCatalog(t, map[string]string{payload: `{"` + keyword + `":"https://remote.example/defs/a.json"}`})
		_, err := Load(payload)
		require.ErrorContains(t, err, payload+":1:")
		_, vendored, found := strings.Cut(err.Error(), "vendor the file: save it as ")
		require.True(t, found, err)
		write(t, vendored, `{"$ref":"b.json"}`)
		write(t, path.Join(path.Dir(vendored), "b.json"), `{}`)
		d, err := Load(payload)
		require.NoError(t, err)
		assert.Equal(t, vendored, d.Files[1].Path)
	}
}

func TestErrorsInOtherFiles(t *testing.T) {
	for ref, want := range map[string]string{
		"missing.json":         payload + `:1:9: "missing.json" leads to schemas/a/b/v1/missing.json, which is not a file`,
		"broken.json":          `schemas/a/b/v1/broken.json:1:9: bad value for "type"`,
		"twin1.json#/$defs/no": payload + `:1:9: "twin1.json#/$defs/no" leads nowhere`,
		"urn:twin":             "is the $id of both",
	} {
		inCatalog(t, map[string]string{
			payload: `{"$ref":"` + ref + `"}`, "schemas/a/b/v1/broken.json": `{"type":1}`,
			"schemas/a/b/v1/twin1.json": `{"$id":"urn:twin"}`, "schemas/a/b/v1/twin2.json": `{"$id":"urn:twin"}`,
		})
		_, err := Load(payload)
		assert.ErrorContains(t, err, want)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "{\n\"title\": \"é\"\n}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, saved := range []string{"\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		inCatalog(t, map[string]string{payload: saved})
		d, err := Load(payload)
		require.NoError(t, err)
		assert.Equal(t, clean, string(d.Files[0].Text))
		assert.Equal(t, Pos{File: payload, Line: 2, Col: 1}, d.Root.At("title"))
	}
}

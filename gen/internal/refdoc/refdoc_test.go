package refdoc

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	goyaml "go.yaml.in/yaml/v3"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// documents returns the page and the AsyncAPI document of a catalog with one payload.
func documents(t *testing.T, payload string) (page, api string) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "schemas/a/b/v1"), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "schemas/catalog.json"), []byte(`{"typePrefix": "com.example"}`), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "schemas/a/b/v1/payload.schema.json"), []byte(payload), 0o666))
	c, err := catalog.Open(dir)
	require.NoError(t, err)
	v, err := c.Find("a/b/v1")
	require.NoError(t, err)
	own, part, err := Version(v)
	require.NoError(t, err)
	files := Catalog(c, []Part{part})
	files["a/b/v1/README.md"] = own[pageFile]
	for name, content := range files {
		first, _, _ := strings.Cut(string(content), "\n")
		assert.Contains(t, first, marker, name)
	}
	return string(files["a/b/v1/README.md"]), string(files[asyncAPIFile])
}

func parse(t *testing.T, text string) *schema.Document {
	t.Helper()
	doc, err := schema.Parse("payload.schema.json", []byte(text))
	require.NoError(t, err)
	return doc
}

func TestFields(t *testing.T) {
	page, _ := documents(t, `{"x-key": ["id"], "required": ["id"], "properties": {
		"id": {"type": "integer", "minimum": 1},
		"weight": {"type": ["number", "null"], "x-unit": "kg", "deprecated": true},
		"home": {"$ref": "#/$defs/place"}, "work": {"anyOf": [{"$ref": "#/$defs/place"}, {"type": "null"}]},
		"children": {"type": "array", "items": {"$ref": "#"}},
		"pay": {"oneOf": [{"properties": {"by": {"const": "card"}, "last4": {"type": "string"}}}, {"properties": {"by": {"const": "cash"}}}]}},
		"$defs": {"place": {"type": "object", "properties": {"a.b": {"type": "string", "format": "date"}}}}}`)
	for _, want := range []string{
		"the payload's `id` identify the business fact",
		"| `id` | integer | yes |  | 1 | At least 1. |",
		"| `weight` | number or null |  | kg | 1 | **Deprecated.** |",
		"| `home.\"a.b\"` | string (date) |",
		"| `work` | object or null |  |  | 1 | Has the fields of `home`. |",
		"| `children[]` | any |  |  | 1 | Has the fields of `data`. |",
		"| `pay.last4` | string |  |  | 1 | If `by` is `\"card\"`. |",
	} {
		assert.Contains(t, page, want)
	}
}

func TestSinceIsTheFirstReleaseWithTheField(t *testing.T) {
	v := &catalog.Version{}
	v.Payload = parse(t, `{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"properties": {"first": {}, "second": {}, "next": {}}}}}`)
	since := map[string]string{}
	for _, row := range fieldRows(v, []*catalog.Revision{
		{Payload: parse(t, `{"properties": {"a": {"properties": {"first": {}}}}}`)},
		{Payload: parse(t, `{"properties": {"a": {"allOf": [{"properties": {"first": {}, "second": {}}}]}}}`)},
	}) {
		since[row[0]] = row[4]
	}
	assert.Equal(t, map[string]string{"`a`": "1", "`a.first`": "1", "`a.second`": "2", "`a.next`": "3"}, since)
}

func TestDiamondOfReferencesStaysSmall(t *testing.T) {
	var defs strings.Builder
	for i := range 40 {
		fmt.Fprintf(&defs, `"d%d": {"properties": {"l": {"$ref": "#/$defs/d%d"}, "r": {"$ref": "#/$defs/d%[2]d"}}}, `, i, i+1)
	}
	page, api := documents(t, `{"$ref": "#/$defs/d0", "$defs": {`+defs.String()+`"d40": {}}}`)
	assert.Less(t, len(page)+len(api), 40_000)
}

func TestSchemaTextStaysText(t *testing.T) {
	for source, want := range map[string]string{
		"a\n\n# b | c":         `a \# b &#124; c`,
		"<b>[x](y)</b> &amp;":  `&#60;b&#62;\[x\](y)&#60;/b&#62; &#38;amp;`,
		"`a` *b* \\":           "\\`a\\` \\*b\\* \\\\",
		"- item":               `\- item`,
		"12. item":             `12\. item`,
		"1 - 2\x1b[0m\u202eab": `1 - 2\\u001B\[0m\\u202Eab`,
	} {
		assert.Equal(t, want, text(source))
	}
	assert.Equal(t, "<code>a\\\\&#124;\\`&#60;</code>", code("a\\|`<"))

	const odd = `"<i>|\n# ` + "```" + `"`
	page, _ := documents(t, strings.ReplaceAll(`{"title": @, "description": @, "x-key": [@], "required": [@],
		"properties": {@: {"description": @, "x-unit": @, "enum": [@], "default": @, "pattern": @, "format": @}}}`, "@", odd))
	assert.NotContains(t, page, "<i>")
	assert.NotContains(t, page, "```")
	assert.Equal(t, 1, strings.Count(page, "\n# "))
}

func TestYAMLReadsBackAsTheJSON(t *testing.T) {
	text := `{"no": ["No", "null", "1.0", "", " a: b # c", "\u0000\u007f\u0085\u2028\ufeff😀\"\\\n", [], {}, [[1, -2.5]], null, true],
		"<<": {"a": {"-": [{"b": 1, "c": 2}]}}, "` + strings.Repeat("k", 2000) + `": {"x": 1}}`
	file, err := schema.ParseFile("value.json", []byte(text))
	require.NoError(t, err)
	assert.JSONEq(t, text, string(yamlToJSON(t, string(fromJSON(file.Root).appendTo([]byte("#"), 0)))))
}

func yamlToJSON(t *testing.T, text string) []byte {
	t.Helper()
	var value any
	require.NoError(t, goyaml.Unmarshal([]byte(text), &value))
	out, err := json.Marshal(value)
	require.NoError(t, err)
	return out
}

func TestAsyncAPISchemasMeanTheSameInDraft7(t *testing.T) {
	_, api := documents(t, `{"properties": {
		"pair": {"prefixItems": [{"type": "integer"}], "items": false},
		"short": {"$ref": "#/$defs/a%20b~1c", "maxLength": 2},
		"next": {"$ref": "#"}, "never": {"$ref": "#/$defs/no"},
		"link": {"examples": [{"$ref": "elsewhere.json"}]}},
		"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"a": {"required": ["c"]}},
		"$defs": {"a b/c": {"type": "string"}, "no": false}}`)
	assert.NotContains(t, api, "elsewhere.json")
	value := func(text string) any {
		v, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err)
		return v
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	require.NoError(t, compiler.AddResource("api.json", value(string(yamlToJSON(t, api)))))
	event, err := compiler.Compile("api.json#/components/messages/a.b.v1/payload")
	require.NoError(t, err)
	for data, valid := range map[string]bool{
		`{"pair": [1], "short": "ab", "next": {"a": 1, "b": 1, "c": 1}}`: true,

		`{"pair": ["x"]}`: false, `{"pair": [1, 2]}`: false, `{"short": "abc"}`: false, `{"next": {"short": 1}}`: false,
		`{"a": 1, "b": 1}`: false, `{"a": 1, "c": 1}`: false, `{"never": 1}`: false,
	} {
		err := event.Validate(value(`{"specversion": "1.0", "id": "1", "source": "/s", "type": "com.example.a.b.v1", "data": ` + data + `}`))
		assert.Equal(t, valid, err == nil, "%s: %v", data, err)
	}
}

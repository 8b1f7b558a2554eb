package export

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
)

const payloadFile = "a/b/v1/payload.schema.json"

func openCatalog(t *testing.T, files map[string]string) *catalog.Catalog {
	t.Helper()
	dir := t.TempDir()
	if files["catalog.json"] == "" {
		files["catalog.json"] = `{"typePrefix": "com.example"}`
	}
	for name, content := range files {
		path := filepath.Join(dir, "schemas", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	}
	c, err := catalog.Open(dir)
	require.NoError(t, err)
	return c
}

// exported returns the version a/b/v1, its reader's schema, and the AsyncAPI document as JSON.
func exported(t *testing.T, files map[string]string) (v *catalog.Version, reader, api []byte) {
	t.Helper()
	c := openCatalog(t, files)
	v, err := c.Find("a/b/v1")
	require.NoError(t, err)
	reader, part, err := Version(c, v, nil)
	require.NoError(t, err)
	document, err := jsonvalue.ParseFile(AsyncAPIFile, AsyncAPI(c, []Part{part}))
	require.NoError(t, err)
	return v, reader, document.Root.JSON()
}

func decode(t *testing.T, text []byte) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	return value
}

// assertVerdicts checks that the Go reader and both exported schemas give the
// expected verdict on each event. The keys are the events' members after "type".
func assertVerdicts(t *testing.T, files map[string]string, verdicts map[string]bool) {
	t.Helper()
	v, reader, api := exported(t, files)
	assert.NotContains(t, string(reader), `"x-`)
	m, err := v.Model()
	require.NoError(t, err)

	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	compiler.AssertFormat()
	require.NoError(t, compiler.AddResource("reader.json", decode(t, reader)))
	require.NoError(t, compiler.AddResource("api.json", decode(t, api)))
	for members, valid := range verdicts {
		event := []byte(`{"specversion": "1.0", "id": "1", "source": "/s", "type": "com.example.a.b.v1", ` + members + `}`)
		message, err := eventcontract.Parse(event)
		require.NoError(t, err)
		assert.Equal(t, valid, m.Spec().Check(message) == nil, "Go: %s", members)
		for _, location := range []string{"reader.json", "api.json#/components/messages/a.b.v1/payload"} {
			compiled, err := compiler.Compile(location)
			require.NoError(t, err)
			err = compiled.Validate(decode(t, event))
			assert.Equal(t, valid, err == nil, "%s: %s: %v", location, members, err)
		}
	}
}

func TestKeywordsMeanTheSameInBothDrafts(t *testing.T) {
	assertVerdicts(t, map[string]string{payloadFile: `{"properties": {
		"pair": {"prefixItems": [{"type": "integer"}], "items": false},
		"short": {"$ref": "#/$defs/a%20b~1c", "maxLength": 2},
		"next": {"$ref": "#", "description": "The next one."}, "never": {"$ref": "#/$defs/no"},
		"count": {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]}, "wrapped": {"allOf": [{"$ref": "#"}]},
		"link": {"examples": [{"$ref": "elsewhere.json"}]}},
		"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"a": {"required": ["c"]}},
		"$defs": {"a b/c": {"type": "string"}, "no": false}}`}, map[string]bool{
		`"data": {"pair": [1], "short": "ab", "next": {"a": 1, "b": 1, "c": 1}}`: true,
		`"data": {"count": null, "wrapped": {"count": 1}}`:                       true,
		`"data": {"wrapped": {"count": 0}}`:                                      false,

		`"data": {"pair": ["x"]}`: false, `"data": {"pair": [1, 2]}`: false, `"data": {"short": "abc"}`: false, `"data": {"next": {"short": 1}}`: false,
		`"data": {"a": 1, "b": 1}`: false, `"data": {"a": 1, "c": 1}`: false, `"data": {"never": 1}`: false, `"subject": "no data"`: false,
	})
}

func TestWhatIsOpenForGoReadersIsOpen(t *testing.T) {
	assertVerdicts(t, map[string]string{
		"catalog.json": `{"typePrefix": "com.example", "tolerate": ["members"]}`,
		payloadFile: `{"type": "object", "additionalProperties": false, "properties": {
			"open": {"enum": ["a"], "x-open-enum": true}, "closed": {"enum": ["a", "b"]},
			"level": {"x-open-enum": true, "oneOf": [{"const": "low"}, {"const": "high"}]}, "size": {"anyOf": [{"const": 1}, {"const": "big"}]},
			"to": {"oneOf": [{"$ref": "#/$defs/mail"}], "discriminator": {"propertyName": "via"}},
			"wait": {"type": "string", "format": "duration"}, "host": {"type": "string", "format": "hostname"},
			"code": {"type": "string", "pattern": "(?i)\\A[\\w-.]\\:x\\z"},
			"pay": {"x-open-union": true, "oneOf": [
				{"type": "object", "required": ["by", "last4"], "properties": {"by": {"const": "card"}}},
				{"type": "object", "required": ["by"], "properties": {"by": {"const": "cash"}}}]}},
			"$defs": {"mail": {"type": "object", "properties": {"via": {"type": "string"}}}}}`,
	}, map[string]bool{
		`"data": {"open": "new", "pay": {"by": "voucher"}, "added": 1, "wait": "PT1.5S", "host": "a b"}`: true,

		`"data": {"level": "new", "size": 1, "to": {"via": "mail"}}`: true,

		`"data": {"level": 1}`: false, `"data": {"size": 2}`: false, `"data": {"to": {"via": "sms"}}`: false,
		`"data": {"open": 1}`: false, `"data": {"closed": "c"}`: false, `"data": {"pay": {"by": "card"}}`: false, `"data": {"wait": "1s"}`: false,
	})
}

func TestProfilesApplyToTheAttributesAlone(t *testing.T) {
	assertVerdicts(t, map[string]string{
		payloadFile:            `{"type": "object"}`,
		"envelope.schema.json": `{"properties": {"region": {"$ref": "#/$defs/short"}, "data": {"required": ["id"]}}, "$defs": {"short": {"maxLength": 4}}}`,
		"a/b/v1/envelope.schema.json": `{"required": ["region"], "maxProperties": 6, "additionalProperties": {"type": "string", "minLength": 1},
			"properties": {"region": {"maxLength": 2}}, "dependentRequired": {"region": ["subject"]}}`,
	}, map[string]bool{
		`"region": "eu", "subject": "s", "data": {"id": 1}`: true,

		`"subject": "s", "data": {"id": 1}`:                          false,
		`"region": "eur", "subject": "s", "data": {"id": 1}`:         false,
		`"region": "eu", "data": {"id": 1}`:                          false,
		`"region": "eu", "subject": "s", "data": {}`:                 false,
		`"region": "eu", "subject": "s", "x": "", "data": {"id": 1}`: false,
	})
}

func TestClassesHaveDistinctTitles(t *testing.T) {
	_, reader, _ := exported(t, map[string]string{payloadFile: `{"title": "Order", "type": "object", "properties": {
		"lines": {"type": "array", "items": {"type": "object", "properties": {"unit": {"enum": ["kg", "l"]}}}},
		"data": {"type": "object"}, "2fa": {"$ref": "#/$defs/event"}}, "$defs": {"event": {"type": "object"}}}`})
	var titles []string
	for _, match := range regexp.MustCompile(`"title": "(\w+)"`).FindAllSubmatch(reader, -1) {
		titles = append(titles, strings.TrimPrefix(string(match[1]), "ABV1"))
	}
	assert.Equal(t, []string{"Event", "EventSpecversion", "EventType", "Data", "LinesItem", "LinesItemUnit", "Data2", "Event2"}, titles)

	c := openCatalog(t, map[string]string{"a-b/c/v1/payload.schema.json": `{}`, "a/b-c/v1/payload.schema.json": `{}`})
	assert.NotEqual(t, classPrefix(c, c.Versions[0].ID), classPrefix(c, c.Versions[1].ID))
}

func TestIntegersStateTheirWidth(t *testing.T) {
	_, reader, _ := exported(t, map[string]string{payloadFile: `{"type": "object", "properties": {
		"plain": {"type": ["integer", "null"]}, "small": {"type": "integer", "format": "int32"},
		"huge": {"type": "integer", "x-go-type": "json.Number"}, "real": {"type": "number"}}}`})
	root, err := jsonvalue.Parse(reader)
	require.NoError(t, err)
	for name, want := range map[string]string{"plain": "int64", "small": "int32", "huge": "", "real": ""} {
		member, found := root.Find("/$defs/Data/properties/" + name)
		require.True(t, found)
		assert.Equal(t, want, member.Get("format").Str(), name)
	}
}

package importer

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
)

func save(t *testing.T, text string) (file, commonDir string) {
	t.Helper()
	dir := t.TempDir()
	file = filepath.Join(dir, "source.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o666))
	return file, filepath.Join(dir, "schemas", "common")
}

func TestSchemasBecomeDraft2020(t *testing.T) {
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`
	for name, c := range map[string][2]string{
		"dependencies":              {`{"dependencies":{"a":["b"],"c":{"minProperties":2}}}`, `{"dependentRequired":{"a":["b"]},"dependentSchemas":{"c":{"minProperties":2}}}`},
		"required as a flag":        {`{"properties":{"a":{"required":true},"b":{"required":false}}}`, `{"properties":{"a":{},"b":{}},"required":["a"]}`},
		"members named as keywords": {`{"properties":{"id":{},"example":{},"definitions":{}}}`, `{"properties":{"id":{},"example":{},"definitions":{}}}`},
		"ignored siblings":          {`{` + draft7 + `"not":{"$ref":"#/definitions/A","minimum":1,"title":"T"},"definitions":{"A":{},"B":{}}}`, `{"not":{"$ref":"#/$defs/A","title":"T"},"$defs":{"A":{}}}`},
		"recursion":                 {`{"$id":"urn:tree","items":{"$ref":"urn:tree"}}`, `{"items":{"$ref":"#"}}`},
		"a reference to a member":   {`{"properties":{"a":{"type":"null"},"b":{"$ref":"#/properties/a"}}}`, `{"properties":{"a":{"$ref":"#/$defs/a"},"b":{"$ref":"#/$defs/a"}},"$defs":{"a":{"type":"null"}}}`},
		"anchors and identifiers":   {`{"anyOf":[{"$ref":"#x"},{"$ref":"urn:y"}],"$defs":{"X":{"$anchor":"x"},"Y":{"$id":"urn:y"}}}`, `{"anyOf":[{"$ref":"#/$defs/X"},{"$ref":"#/$defs/Y"}],"$defs":{"X":{},"Y":{}}}`},
		"a dynamic reference":       {`{"$dynamicAnchor":"a","items":{"$dynamicRef":"#a"}}`, `{"items":{"$ref":"#"}}`},
		"a reference as data":       {`{"const":{"$ref":"nowhere.json"}}`, `{"const":{"$ref":"nowhere.json"}}`},
		"an extensible enum":        {`{"type":"string","x-extensible-enum":["a",{"value":"b"}]}`, `{"type":"string","enum":["a","b"],"x-open-enum":true}`},
		"another generator's name":  {`{"type":"string","x-go-name":"lower"}`, `{"type":"string"}`},
		"tags outlive renaming":     {`{"oneOf":[{"$ref":"#/$defs/com.a.Cat"},{"$ref":"#/$defs/com.b.Cat"}],"discriminator":"k","$defs":{"com.a.Cat":{},"com.b.Cat":{}}}`, `{"oneOf":[{"$ref":"#/$defs/Cat"},{"$ref":"#/$defs/Cat2"}],"discriminator":{"propertyName":"k","mapping":{"com.a.Cat":"#/$defs/Cat","com.b.Cat":"#/$defs/Cat2"}},"$defs":{"Cat":{},"Cat2":{}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Schema(save(t, c[0]))
			require.NoError(t, err)
			assert.Equal(t, c[1], string(result.Messages[0].Payload.Without("$schema").JSON()))
		})
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		`{"not":{"$ref":"#/$defs/a"},"$defs":{"a":{"$ref":"#/$defs/b"},"b":{"$ref":"#/$defs/a"}}}`: "form a cycle",
		`{"not":{"$ref":"https://example.com/a.json"}}`:                                            "nothing is fetched",
		`{"schemaType":"PROTOBUF","schema":"syntax = 1"}`:                                          "holds a PROTOBUF schema",
		`{"required":["specversion"],"oneOf":[{"properties":{"data":{}}}]}`:                        "several types of event",
	} {
		_, err := Schema(save(t, text))
		assert.ErrorContains(t, err, want)
	}
}

func TestMessagesWhosePayloadIsNoSchemaAreSkipped(t *testing.T) {
	file, commonDir := save(t, `{asyncapi: 3.0.0, components: {messages: {
  file: {payload: {$ref: all.json}},
  message: {payload: {$ref: '#/components/messages/good'}},
  good: {payload: {$ref: 'all.json#/definitions/A'}}}}}`)
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(file), "all.json"), []byte(`{"definitions":{"A":{"type":"object"}}}`), 0o666))
	result, err := AsyncAPI(file, commonDir)
	require.NoError(t, err)
	assert.ErrorContains(t, result.Messages[0].Skipped, "only definitions")
	assert.ErrorContains(t, result.Messages[1].Skipped, "this is not a schema")
	assert.NoError(t, result.Messages[2].Skipped)
}

func TestFolders(t *testing.T) {
	for name, want := range map[string]string{
		"com.example.order.line_added.v3":          "order/line_added/v3",
		"com.example.order.line.added.v1":          "line/added/v1",
		"google.cloud.storage.object.v1.finalized": "object/finalized/v1",
		"dev.cdevents.build.started.0.2.0":         "build/started/v0",
		"Microsoft.Storage.BlobCreated":            "blob/created/v1",
		"UserSignedUpEventV2":                      "user/signed-up/v2",
		"HTTPRequestFailed":                        "http-request/failed/v1",
		"turnOnOff":                                "streetlights/turn-on-off/v1",
		"internal.3d":                              "api-internal/message-3d/v1",
		"../..":                                    "streetlights/message/v1",
		"注文":                                       "streetlights/message/v1",
	} {
		for id := range (&Message{Name: name}).Folders("com.example", "The Streetlights API") {
			assert.Equal(t, want, id.String(), name)
			break
		}
	}
}

// FuzzAsyncAPI checks that any document gives an error, or messages with usable folders and well-formed files.
func FuzzAsyncAPI(f *testing.F) {
	f.Add(`asyncapi: 2.6.0
channels: {a: {publish: {message: {oneOf: [{$ref: "#/components/messages/A"}, {payload: {$ref: "#/components/schemas/S"}}]}}}, b: {$ref: "#/channels/a"}}
components:
  messages:
    A: {name: a.b, traits: [{headers: {properties: {ce_type: {const: t}}}}], examples: [{payload: 1}], payload: {$ref: "#/components/schemas/E"}}
  schemas:
    E: {allOf: [{required: [specversion], additionalProperties: false}], properties: {type: {$ref: "#/components/schemas/T"}, data: {$ref: "#/components/schemas/S"}}}
    S: {discriminator: k, items: [{$id: A}], dependencies: {a: []}, x-extensible-enum: [1], example: 1}
    T: {allOf: [{$ref: "#/components/schemas/S"}], oneOf: [{$ref: "#/components/schemas/S/items/0"}], discriminator: {propertyName: k, mapping: {a: S}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		result, err := AsyncAPI(save(t, text))
		if err != nil {
			return
		}
		for _, m := range result.Messages {
			if m.Skipped != nil {
				continue
			}
			_, err := jsonvalue.Parse(m.Payload.Indented())
			require.NoError(t, err)
			for id := range m.Folders("com.example", result.Title) {
				_, err := catalog.ParseID(id.String())
				require.NoError(t, errors.Join(err, id.CheckNaming()))
				break
			}
		}
	})
}

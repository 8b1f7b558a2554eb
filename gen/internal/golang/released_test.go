package golang_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
)

func TestReleasedNamesStay(t *testing.T) {
	const (
		place = `{"type":"object","properties":{"kind":{"enum":["home"]}}}`
		ref   = `{"$ref":"#/$defs/site"}`
		card  = `"type":"object","required":["number"],"properties":{"number":{"type":"string"}}`
		iban  = `"type":"object","required":["iban","bic"],"properties":{"iban":{"type":"string"},"bic":{"type":"string"}}`
	)
	payload := func(members string) string {
		return `{"type":"object","properties":{` + members + `},"$defs":{"site":` + place + `,"card":{` + card + `},"key":{"type":["string","integer"]}}}`
	}
	for name, c := range map[string]struct{ before, after string }{
		"a first title":                    {`"to":` + place, `"to":{"title":"Address",` + place[1:]},
		"another title":                    {`"to":{"title":"Address",` + place[1:], `"to":{"title":"Delivery address",` + place[1:]},
		"swapped titles":                   {`"a":{"title":"P","enum":[1]},"b":{"title":"Q","enum":[2]}`, `"a":{"title":"Q","enum":[1]},"b":{"title":"P","enum":[2]}`},
		"a move into $defs":                {`"to":{"type":"array","items":` + place + `}`, `"to":{"type":"array","items":` + ref + `}`},
		"a move out of $defs":              {`"to":` + ref, `"to":` + place},
		"two types become one":             {`"to":` + place + `,"from":` + place, `"to":` + ref + `,"from":` + ref},
		"one use is inlined":               {`"to":` + ref + `,"from":` + ref, `"to":` + place + `,"from":` + ref},
		"one use gains a constraint":       {`"to":` + ref + `,"from":` + ref, `"to":{"allOf":[` + ref + `],"maxProperties":9},"from":` + ref},
		"one list of types moves":          {`"a":{"type":["string","integer"]},"b":{"type":["string","integer"]}`, `"a":{"$ref":"#/$defs/key"},"b":{"type":["string","integer"]}`},
		"a clashing member":                {`"user_id":` + place, `"userId":` + place + `,"user_id":` + place},
		"a clashing value":                 {`"x":{"enum":["zig"]}`, `"x":{"enum":["Zig","zig"]}`},
		"a type that clashes with a value": {`"x":{"enum":["on"]}`, `"x":{"enum":["on"]},"xOn":` + place},
		"a definition wants the name":      {`"site":{"enum":["a"]}`, `"site":{"enum":["a"]},"at":` + ref},
		"x-go-name is dropped":             {`"x":{"x-go-name":"Label"}`, `"x":{}`},
		"a titled alternative":             {`"x":{"oneOf":[{` + card + `},{` + iban + `}]}`, `"x":{"oneOf":[{"$ref":"#/$defs/card"},{"title":"Transfer",` + iban + `}]}`},
		"reordered alternatives":           {`"x":{"oneOf":[{` + card + `},{` + iban + `}]}`, `"x":{"oneOf":[{` + iban + `},{"type":"object","required":["y","z"]},{` + card + `}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := edit(t, payload(c.before), payload(c.after))
			assert.Empty(t, describe(golang.Compare(first, second)))

			// The second release gives the same names again, and keeps those of the first.
			third, err := buildAfter(t, release(t, second), payload(c.after))
			require.NoError(t, err)
			assert.Equal(t, release(t, second), release(t, third))
			assert.Empty(t, describe(golang.Compare(first, third)))
			assert.Empty(t, third.Warnings)
		})
	}
}

func TestAFurtherCodecAvoidsTheNamesOfOtherTypes(t *testing.T) {
	payload := func(constraint string) string {
		return `{"type":"object","properties":{"a":{"$ref":"#/$defs/site"},"b":{"$ref":"#/$defs/site"` + constraint + `},"c":{"$ref":"#/$defs/other"}},
			"$defs":{"site":{"type":"object","properties":{"n":{}}},"other":{"x-go-name":"Site_2","type":"object","properties":{"m":{}}}}}`
	}
	_, second := edit(t, payload(""), payload(`,"maxProperties":9`))
	var codecs []string
	for _, declared := range second.Types {
		codecs = append(codecs, declared.Name+declared.CodecSuffix)
	}
	assert.ElementsMatch(t, []string{"Data", "Site", "Site_2", "Site_3"}, codecs)
}

func TestALabelRenamesNoConstantOfAReleaseInFormat1(t *testing.T) {
	const payload = `{"type":"object","properties":{"x":{"enum":[1],"x-enumNames":["Low"]}}}`
	fresh, err := build(t, payload)
	require.NoError(t, err)
	assert.Contains(t, api(fresh), "XLow")

	frozen, err := golang.New(fresh.Model, golang.Options{Frozen: true, ByValue: true})
	require.NoError(t, err)
	next, err := buildAfter(t, frozen.Names(), payload)
	require.NoError(t, err)
	assert.Contains(t, api(next), "X1")
}

func TestAStoredNameThatIsNoIdentifierIsIgnored(t *testing.T) {
	const code = "X struct{}; func init() {}; type Y"
	names := &golang.Names{Types: map[string]*golang.TypeNames{
		"Data": {Fields: map[string]string{"x": code}, FieldTypes: map[string]string{"x": code}},
		code:   {Constants: map[string]string{"a": code}, Aliases: []golang.Declaration{{Name: code}}},
	}}
	p, err := buildAfter(t, names, `{"type":"object","properties":{"x":{"enum":["a"]}}}`)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"Data": "struct", "Data.X": `*X for "x"`, "X": "string", "XA": `const X "a"`}, api(p))
	assert.Empty(t, p.Types[1].Aliases)
}

// realSchemas returns the schemas in the files that REAL_SCHEMAS lists, which have the form [{"schema": ...}, ...].
func realSchemas(t *testing.T) (schemas []string) {
	t.Helper()
	files := filepath.SplitList(os.Getenv("REAL_SCHEMAS"))
	if len(files) == 0 {
		t.Skip("set REAL_SCHEMAS to a list of files, separated as in PATH")
	}
	for _, name := range files {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		var groups []struct{ Schema json.RawMessage }
		require.NoError(t, json.Unmarshal(text, &groups))
		for _, g := range groups {
			schemas = append(schemas, string(g.Schema))
		}
	}
	return schemas
}

func TestAReleaseOfARealSchemaRenamesNothing(t *testing.T) {
	for _, text := range realSchemas(t) {
		released, next := edit(t, text, text)
		assert.Equal(t, api(released), api(next))
	}
}

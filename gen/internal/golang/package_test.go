package golang_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

func build(t *testing.T, payload string, profiles ...string) (*golang.Package, error) {
	t.Helper()
	return buildAfter(t, nil, payload, profiles...)
}

// buildAfter names a revision that follows a release.
func buildAfter(t *testing.T, released *golang.Names, payload string, profiles ...string) (*golang.Package, error) {
	t.Helper()
	parse := func(text string) *schema.Document {
		doc, err := schema.Parse("s.json", []byte(text))
		require.NoError(t, err, text)
		return doc
	}
	in := model.Input{Type: "t", Payload: parse(payload)}
	for _, profile := range profiles {
		in.Profiles = append(in.Profiles, parse(profile))
	}
	m, err := model.Build(in)
	if err != nil {
		return nil, err
	}
	return golang.New(m, golang.Options{PackageName: "p", Released: released})
}

// api lists what a package exports, by names such as "Data" and "Data.ID".
func api(p *golang.Package) map[string]string {
	symbols := map[string]string{}
	for _, t := range p.Types {
		symbols[t.Name] = t.Underlying()
		for _, c := range t.Enum {
			symbols[c.Name] = fmt.Sprintf("const %s %q", t.Name, c.Value)
		}
		for _, f := range t.Fields {
			symbols[t.Name+"."+f.Name] = fmt.Sprintf("%s for %q", f.Go(), f.Member)
		}
		for _, v := range t.Variants {
			symbols[t.Name+"."+v.Name] = v.Go()
		}
		if t.NonObject != nil {
			symbols[t.Name+"."+golang.NonObjectField] = t.NonObject.Go()
		}
	}
	return symbols
}

func object(properties string) string {
	return `{"type":"object","required":["must"],"properties":{` + properties + `},"$defs":{
		"cat":{"type":"object","required":["k"],"properties":{"k":{"type":"string"}}},"dog":{"type":"object","required":["k"],"properties":{"k":{"type":"string"}}},
		"key":{"type":["string","integer"]},"text":{"type":"string","maxLength":9},"user":{"type":"object","properties":{"id":{"type":"integer"}}}}}`
}

func TestGoTypes(t *testing.T) {
	const user, moment = `{"$ref":"#/$defs/user"}`, `{"type":"string","format":"date-time"}`
	cases := func(tag, then string) string {
		return `"x":{"type":"object","required":["k"],"properties":{"k":` + tag + `,"body":{"type":"object"}},
			"if":{"properties":{"k":{"const":"a"}}},"then":` + then + `}`
	}
	for _, c := range []struct{ member, symbol, want string }{
		{`"must":{"type":["string","null"]}`, "Data.Must", "*string"},
		{`"x":{"type":["string","null"]}`, "Data.X", "eventcontract.Nullable[string]"},
		{`"x":{"$ref":"#/$defs/text"}`, "Data.X", "*string"},
		{`"x":{"type":"string","format":"date-time","minLength":1}`, "Data.X", "*time.Time"},
		{`"x":{"type":"string","format":"date-time","pattern":"Z$"}`, "Data.X", "*string"},
		{`"must":{"type":"integer","minimum":0,"maximum":1e19}`, "Data.Must", "uint64"},
		{`"must":{"type":"number","x-go-type":"json.Number"}`, "Data.Must", "json.Number"},
		{`"must":{"anyOf":[{"type":"integer"},{"type":"number"}]}`, "Data.Must", "float64"},
		{`"must":{"oneOf":[` + user + `,{"type":"null"}]}`, "Data.Must", "*User"},
		{`"x":{"type":"array","items":` + user + `}`, "Data.X", "[]User"},
		{`"x":{"type":"array","prefixItems":[{"type":"number","maximum":90},{"type":"number"}],"items":false}`, "Data.X", "[]float64"},
		{`"x":{"type":"object","additionalProperties":{"type":"boolean"}}`, "Data.X", "map[string]bool"},
		{`"x":{"type":"object"}`, "Data.X", "map[string]json.RawMessage"},
		{`"x":{}`, "Data.X", "json.RawMessage"},
		{`"x":{"properties":{"a":{"type":"string"}}}`, "X.NonObject", "json.RawMessage"},
		{`"x":{"type":["string","integer"]}`, "IntegerOrString.Integer", "*int64"},
		{`"x":{"$ref":"#/$defs/key"}`, "Key.String", "*string"},
		{`"x":{"oneOf":[{"const":"a","x-go-name":"First"},{"const":"b"}]}`, "XFirst", `const X "a"`},
		{`"x":{"type":"object","properties":{"t":` + moment + `},"not":{"properties":{"t":{"pattern":"Z$"}}}}`, "X.T", "*string"},
		{`"x":{"type":"object","properties":{"t":` + moment + `},"not":{"properties":{"u":{"pattern":"Z$"}}}}`, "X.T", "*time.Time"},
		{cases(`{"enum":["a","b"]}`, `{"properties":{"n":{"type":"integer"}},"required":["n"]}`), "XA.N", "int64"},
		{cases(`{"enum":["a","b"]}`, `{"properties":{"n":{"type":"integer"}}}`), "X.OtherK", "*XOtherK"},
		{cases(`{"type":"string"}`, `{"properties":{"body":`+user+`}}`), "XA.Body", "*User"},
		{cases(`{"type":"string"}`, `{"properties":{"body":`+user+`}}`), "XOtherK.Body", "map[string]json.RawMessage"},
		{cases(`{"enum":["a","b"]}`, `{"required":["body"],"properties":{"body":{"minProperties":1}}}`), "X.K", "XK"},
		{`"x":{"oneOf":[{"const":"in_progress"},{"const":"DONE"}]}`, "XInProgress", `const X "in_progress"`},
		{`"type":{"enum":[1,-1]}`, "DataTypeMinus1", `const DataType "-1"`},
		{`"x":{"allOf":[` + user + `,{"required":["id"]}]},"y":` + user, "X.ID", "int64"},
		{`"x":{"allOf":[` + user + `,{"required":["id"]}]},"y":` + user, "User.ID", "*int64"},
		{`"x":{"title":"line item","type":"object","properties":{"sku":{"type":"string"}}}`, "LineItem.SKU", "*string"},
		{`"x":{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"string"}},"oneOf":[{"required":["a"]},{"required":["b"]}]}`, "X.B", "*string"},
		{`"x":{"type":"object","required":["k"],"oneOf":[{"properties":{"k":{"const":"card"}}},{"properties":{"k":{"const":"cash"}}}]}`, "X.Cash", "*XCash"},
		{`"x":{"oneOf":[{"$ref":"#/$defs/cat"},{"$ref":"#/$defs/dog"}],"discriminator":{"propertyName":"k"}}`, "X.Cat", "*Cat"},
		{`"x":{"type":"string","x-go-type":"[]byte"}`, "Data.X", "[]byte"},
		{`"x":{"type":"string","format":"date-time","pattern":"Z$","x-go-type":"time.Time"}`, "Data.X", "*time.Time"},
		{`"x":{"type":"array","uniqueItems":true,"items":{"type":"string","format":"date-time","x-go-type":"time.Time"}}`, "Data.X", "[]time.Time"},
		{`"x":{"enum":["EUR"],"x-go-type":"example.com/go-money/v2.Currency"}`, "Data.X", "*money.Currency"},
		{`"x":{"type":"number","x-go-type":"example.com/wire.Amount"}`, "Data.X", "*pkgwire.Amount"},
		{`"x":{"type":"string","x-go-type":"example.com/type.T"}`, "Data.X", "*pkgtype.T"},
		{`"x":{"type":"string","x-go-type":"b.org/uuid.UUID"},"y":{"type":"string","x-go-type":"a.org/uuid.UUID"}`, "Data.X", "*uuid2.UUID"},
		{`"x":{"type":"string","x-go-name":"Label"}`, "Data.Label", "*string"},
	} {
		p, err := build(t, object(c.member))
		require.NoError(t, err)
		got, _, _ := strings.Cut(api(p)[c.symbol], " for ")
		assert.Equal(t, c.want, got, "%s in %s", c.symbol, c.member)
	}
}

func TestAnnotationsThatCannotWorkAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"type":"object","x-key":["a"],"properties":{"a":{"type":"string"}}}`:          `s.json:1:18: x-key names "a"`,
		`{"x-key":["a"],"required":["a"],"properties":{"a":{"type":"string"}}}`:         `add "type": "object"`,
		object(`"x":{"type":"boolean","x-tenant":true}`):                                "x-tenant needs a string or an integer",
		object(`"x":{"x-tenant":true}`):                                                 "x-tenant needs a string or an integer",
		object(`"x":{"type":["string","number"],"x-tenant":true}`):                      "x-tenant needs a string or an integer",
		object(`"x":{"enum":[1],"x-open-enum":true,"x-go-type":"uint64"}`):              "exclude each other",
		object(`"x":{"type":"number","x-go-type":"uint64"}`):                            `needs "type": "integer"`,
		object(`"x":{"x-go-name":"Same"},"y":{"x-go-name":"Same"}`):                     "two members have the Go name Same",
		object(`"x":{"type":"string","x-go-type":"uint64"}`):                            "uint64 holds only number values",
		object(`"x":{"type":"object","x-go-type":"a.org/b.C"}`):                         "a.org/b.C holds only",
		object(`"x":{"type":"string","format":"time","x-go-type":"time.Time"}`):         `needs the format "date-time" or "date"`,
		object(`"x":{"type":"string","contentEncoding":"base32","x-go-type":"[]byte"}`): `needs the contentEncoding "base64"`,
		object(`"x":{"enum":[1.5],"x-open-enum":true}`):                                 "strings or integers",
	} {
		_, err := build(t, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestATenantThatOnlyAConditionDeclaresIsRefused(t *testing.T) {
	_, err := build(t, `{"type":"object","properties":{"owner":{"type":"string","x-tenant":true}},
		"if":{"required":["sold"]},"then":{"properties":{"buyer":{"$ref":"#/properties/owner"}}}}`)
	assert.ErrorContains(t, err, "outside any condition")
}

func TestOpeningAnEnumKeepsTheTypeOfData(t *testing.T) {
	p, err := build(t, `{"type":"array","items":{"enum":["a"],"x-open-enum":true}}`)
	require.NoError(t, err)
	assert.Equal(t, model.Slice, p.Root.Form)
}

func TestADecimalIsExact(t *testing.T) {
	p, err := build(t, `{"type":"object","required":["a","b"],"properties":{
		"a":{"type":"number","format":"decimal"},"b":{"type":"string","format":"decimal"}}}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"json.Number", "string"}, []string{p.Root.Fields[0].Go(), p.Root.Fields[1].Go()})
}

func TestANumberInAKeyIsExact(t *testing.T) {
	p, err := build(t, `{"type":"object","x-key":["id"],"required":["id","n"],"properties":{"id":{"type":"number"},"n":{"type":"number"}}}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"json.Number", "float64"}, []string{p.Root.Fields[0].Go(), p.Root.Fields[1].Go()})
}

func TestManyCasesOfAWideObjectStayOneStruct(t *testing.T) {
	var members, cases string
	for i := range 200 {
		members += fmt.Sprintf(`,"m%d":{}`, i)
		cases += fmt.Sprintf(`,{"if":{"properties":{"k":{"const":"%d"}}},"then":{"properties":{"n":{"type":"string"}}}}`, i)
	}
	p, err := build(t, `{"type":"object","required":["k"],"properties":{"k":{"type":"string"}`+members+`},"allOf":[true`+cases+`]}`)
	require.NoError(t, err)
	assert.Len(t, p.Types, 1)
	require.Len(t, p.Model.Warnings, 1)
	assert.Equal(t, "SCHEMA_TOO_COMPLEX", p.Model.Warnings[0].Rule)
}

func TestProfiles(t *testing.T) {
	for _, c := range []struct{ profile, members, want string }{
		{`{"required":["n","data"],"properties":{"n":{"type":"integer","maximum":3}}}`, `"n":3,"data":1`, ""},
		{`{"required":["n"]}`, `"n":null,"data":1`, "envelope: /n: is missing"},
		{`{"properties":{"n":{"maximum":3}}}`, `"n":4,"data":1`, "envelope: /n: must be at most 3"},
		{`{"properties":{"time":{"pattern":"Z$"}}}`, `"time":"2026-03-17T10:24:10+00:00","data":1`, "envelope: /time: must match"},
		{`{"dependentRequired":{"a":["b"]}}`, `"a":1,"data":1`, "envelope: /b: is missing"},
		{`{"required":["data"],"properties":{"data":{"type":"string"}}}`, `"data":1`, "payload: /data: must be of type string"},
		{`{"additionalProperties":false,"properties":{"specversion":{},"id":{},"source":{},"type":{}}}`, `"data":1`, ""},
		{`{"additionalProperties":false,"properties":{"specversion":{},"id":{},"source":{},"type":{}}}`, `"subject":"s","data":1`, "/subject: is not allowed"},
	} {
		p, err := build(t, "true", c.profile)
		require.NoError(t, err)
		m, err := eventcontract.Parse([]byte(`{"specversion":"1.0","id":"1","source":"/s","type":"t",` + c.members + `}`))
		require.NoError(t, err)
		if err := p.Spec().Check(m); c.want == "" {
			assert.NoError(t, err, c.profile)
		} else {
			assert.ErrorContains(t, err, c.want, c.profile)
		}
	}
}

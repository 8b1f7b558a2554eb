package golang_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
)

func TestIdentifier(t *testing.T) {
	for text, want := range map[string]string{
		"user_id": "UserID", "htmlUrl": "HTMLURL", "imageURLs": "ImageURLs", "HTTPServer": "HTTPServer", "+1": "Plus1", "-1": "Minus1",
		"$schema": "DollarSchema", "64bit_os": "X64bitOS", "func": "Func", "名前": "X名前", "größe": "Größe", "": "Empty", "~": "Tilde", "_": "X_",
		"v1.10": "V1_10", "A+": "APlus", "A-": "AMinus", "c++": "CPlusPlus", "ld+json": "LdJSON",
	} {
		assert.Equal(t, want, golang.Identifier(text))
	}
}

func TestAClashIsNeverSilentAndNeverSettledByOrder(t *testing.T) {
	for _, members := range []string{`"tcp-A":{},"tcpA":{}`, `"tcpA":{},"tcp-A":{}`} {
		p, err := build(t, object(members))
		require.NoError(t, err)
		assert.Contains(t, api(p)["Data.TcpDashA"], `"tcp-A"`)
		assert.Contains(t, api(p)["Data.TcpA"], `"tcpA"`)
		assert.Len(t, p.Warnings, 2)
	}
	p, err := build(t, object(`"tcp-A":{"x-go-name":"TCPA"},"tcpA":{}`))
	require.NoError(t, err)
	assert.Contains(t, api(p)["Data.TCPA"], `"tcp-A"`)
}

func TestAnEnumWithManyClashesGetsOneWarning(t *testing.T) {
	p, err := build(t, object(`"x":{"enum":["zig","Zig","node.js","node_js"]}`))
	require.NoError(t, err)
	for _, name := range []string{"XZig_Lower", "XZig_Mixed", "XNodeDotJs", "XNode_js"} {
		assert.Contains(t, api(p), name)
	}
	require.Len(t, p.Warnings, 1)
	assert.Contains(t, p.Warnings[0].Message, "4 names")
}

// Each schema has a place, marked NEW, for an addition that shares or rivals a type.
func TestAnAdditionRenamesNothing(t *testing.T) {
	const (
		state = `"state":{"enum":["on","off"]}`
		base  = `"$defs":{"base":{"type":"object","properties":{` + state + `}},"group":{"part":{"enum":["a"]}}}`
	)
	extended := func(member string) string {
		return `{"allOf":[{"$ref":"#/$defs/base"}],"properties":{"` + member + `":{}}}`
	}
	variant := func(tag string) string { return `{"required":["k"],"properties":{"k":{"const":"` + tag + `"}}}` }
	for _, c := range []struct{ members, addition, symbol string }{
		{`NEW"b":` + extended("y"), `"a":` + extended("x"), "BaseStateOn"},
		{`NEW"b":{"type":["string","integer"]}`, `"a":{"type":["integer","string"]}`, "IntegerOrString"},
		{`NEW"b":{"enum":["on"]}`, `"a":{"$ref":"#/properties/b"}`, "BOn"},
		{`NEW"b":{"$ref":"#/$defs/group/part"}`, `"a":{"$ref":"#/$defs/group/part"}`, "PartA"},
		{`NEW"b":{"type":"object","properties":{"state":{"title":"State","enum":["on"]}}}`, `"state":{"title":"State","enum":["off"]}`, "BStateOn"},
		{`NEW"b":{"title":"List","type":"array","items":{"enum":["on"]}}`, `"a":{"title":"List","type":"array","items":{"enum":["off"]}}`, "BItemOn"},
		{`"u":{"type":"object","properties":{` + state + `},"oneOf":[NEW` + variant("b") + "," + variant("c") + `]}`, variant("a"), "UStateOn"},
		{`"u":{"type":"object","oneOf":[NEW{"required":["b"]},{"required":["c"]}]}`, `{"required":["a"]}`, "U.B"},
	} {
		var apis [2]map[string]string
		for i, addition := range []string{"", c.addition + ","} {
			p, err := build(t, `{"type":"object","properties":{`+strings.Replace(c.members, "NEW", addition, 1)+`},`+base+`}`)
			require.NoError(t, err)
			assert.Empty(t, p.Warnings, c.members)
			apis[i] = api(p)
		}
		assert.Contains(t, apis[0], c.symbol)
		for name, symbol := range apis[0] {
			assert.Equal(t, symbol, apis[1][name], "%s in %s", name, c.members)
		}
	}
}

func TestAVariantAndASharedMemberMayHaveOneName(t *testing.T) {
	p, err := build(t, object(`"x":{"type":"object","required":["k"],"properties":{"card":{"type":"object","properties":{}}},
		"oneOf":[{"properties":{"k":{"const":"card"}}},{"properties":{"k":{"const":"cash"}}}]}`))
	require.NoError(t, err)
	assert.Equal(t, "*XCard", api(p)["X.Card"])
	assert.Contains(t, api(p)["XCash.Card"], "*XCardCard ")
	assert.Len(t, p.Warnings, 1)
}

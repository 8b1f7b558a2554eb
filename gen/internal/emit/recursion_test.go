package emit_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eventcontract/eventcontract/gen/internal/gentest"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

func TestDeepMessagesNeverOverflowTheStack(t *testing.T) {
	t.Parallel()
	// The Go struct for "large" takes 30 times 40 times 24 bytes, or about 29 KB.
	definitions := `"$defs":{
		"row":{"type":"object","properties":{` + numbered(40, `"m%d":{"type":"array","items":{"type":"string"}}`) + `}},
		"owned":{"type":"object","required":["large"],"properties":{"owner":{"type":"string","x-tenant":true},"large":{"$ref":"#/$defs/large"}}},
		"large":{"type":"object","required":[` + numbered(30, `"r%d"`) + `],"properties":{` + numbered(30, `"r%d":{"$ref":"#/$defs/row"}`) + `}}}`
	const links = `"next":{"$ref":"#"},"list":{"type":"array","items":{"$ref":"#"}},"map":{"type":"object","additionalProperties":{"$ref":"#"}}`
	const (
		holdsLarge = iota
		mayReferToLarge
		mayBeLarge
		hasManyMaps
		hasLargeTenants
	)
	models := []*model.Model{
		holdsLarge: build(t, parse(t, `{"type":"object","required":["large"],"properties":{`+links+`,"large":{"$ref":"#/$defs/large"}},`+definitions+`}`)),
		mayReferToLarge: build(t, parse(t, `{"type":"object","additionalProperties":{"$ref":"#/$defs/large"},"properties":{`+links+`,
			"one":{"$ref":"#/$defs/large"},"some":{"type":"array","items":{"$ref":"#/$defs/large"}},
			"named":{"type":"object","additionalProperties":{"$ref":"#/$defs/large"}}},`+definitions+`}`)),
		mayBeLarge: build(t, parse(t, `{"oneOf":[
			{"type":"object","required":["next"],"properties":{"kind":{"const":"link"},"next":{"$ref":"#"}}},
			{"type":"object","required":["large"],"properties":{"kind":{"const":"leaf"},"large":{"$ref":"#/$defs/large"}}}],`+definitions+`}`)),
		hasManyMaps: build(t, parse(t, `{"type":"object","properties":{`+links+`,`+
			numbered(150, `"m%d":{"type":"object","additionalProperties":{"type":"object","additionalProperties":{"type":"string"}}}`)+`}}`)),
		// The methods that collect the tenants of these members are short enough for Go to inline.
		hasLargeTenants: build(t, parse(t, `{"type":"object","properties":{`+links+`,
			"some":{"type":"object","properties":{"all":{"type":"array","items":{"$ref":"#/$defs/owned"}}}},
			"named":{"type":"object","properties":{"all":{"type":"object","additionalProperties":{"$ref":"#/$defs/owned"}}}}},`+definitions+`}`)),
	}

	type request struct {
		Codec   int
		Payload string
	}
	var (
		requests []request
		want     []string
	)
	large := `"large":{` + numbered(30, `"r%d":{}`) + `}`
	for _, link := range []struct {
		open, close string
		levels      int
	}{{`{"next":`, ``, 1}, {`{"list":[`, `]`, 2}, {`{"map":{"a":`, `}`, 2}} {
		nest := func(depth int, innermost, others string) string {
			return strings.Repeat(link.open, depth/link.levels) + innermost + strings.Repeat(link.close+others+"}", depth/link.levels)
		}
		tooDeep, shallow, small := nest(9990, "{"+large+"}", ","+large), nest(250, "{"+large+"}", ","+large), nest(9990, "{}", "")
		requests = append(requests, request{holdsLarge, tooDeep}, request{holdsLarge, shallow})
		want = append(want, "limit depth", shallow)
		for _, codec := range []int{mayReferToLarge, hasManyMaps, hasLargeTenants} {
			requests, want = append(requests, request{codec, small}), append(want, small)
		}
	}
	chain := strings.Repeat(`{"kind":"link","next":`, 9990) + `{"kind":"leaf",` + large + strings.Repeat("}", 9991)
	requests, want = append(requests, request{mayBeLarge, chain}), append(want, chain)

	for i, got := range gentest.Run[string](t, "testdata/deep", models, requests) {
		assert.True(t, got == want[i], "request %d: got %.80s", i, got) //nolint:testifylint // Equal would print both long texts.
	}
}

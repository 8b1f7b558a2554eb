package golang_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
)

// release returns a package's names as they come back from a release.json.
func release(t *testing.T, p *golang.Package) (names *golang.Names) {
	t.Helper()
	text, err := json.Marshal(p.Names())
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &names))
	return names
}

func describe(changes []golang.Change) (lines []string) {
	for _, c := range changes {
		lines = append(lines, c.Symbol+" "+c.String())
	}
	return lines
}

// edit releases one payload, and returns its package with that of the next.
func edit(t *testing.T, before, after string) (released, next *golang.Package) {
	t.Helper()
	released, err := build(t, before)
	require.NoError(t, err)
	next, err = buildAfter(t, release(t, released), after)
	require.NoError(t, err)
	return released, next
}

func TestCompareReportsEachBreakAtItsCause(t *testing.T) {
	const (
		user   = `{"$ref":"#/$defs/user"}`
		nested = `{"type":"object","properties":{"state":{"enum":["on"]}}}`
	)
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{`"x":` + nested, `"x":` + nested + `,"y":{"enum":["a"]}`, nil},
		{`"x":{"enum":["a"]}`, `"x":{"enum":["b","a"]}`, nil},
		{`"x":{"type":"string","format":"date-time"}`, `"x":{"type":"string","format":"date-time","pattern":"Z$","x-go-type":"time.Time"}`, nil},
		{`"x":{"type":"string","x-go-type":"b.org/id.ID"}`, `"x":{"type":"string","x-go-type":"b.org/id.ID"},"y":{"type":"string","x-go-type":"a.org/id.ID"}`, nil},
		{`"x":` + nested, `"y":{}`, []string{"Data.X is gone"}},
		{`"x":{"type":"integer"}`, `"x":{"type":"number"}`, []string{"Data.X was *int64 and is now *float64"}},
		{`"x":{"type":"string"}`, `"x":{"type":["string","null"]}`, []string{"Data.X was *string and is now eventcontract.Nullable[string]"}},
		{`"x":{"type":"array","items":` + user + `}`, `"x":{"type":"object","additionalProperties":` + user + `}`, []string{"Data.X was []User and is now map[string]User"}},
		{`"x":{"enum":["a","b"]}`, `"x":{"enum":["a"]}`, []string{"XB is gone"}},
		{`"x":{"type":"object","properties":{}}`, `"x":{"type":"object","additionalProperties":false}`, []string{"X.UnknownMembers is gone"}},
		{`"x":{},"y":{}`, `"x":{"x-go-name":"Y"},"y":{}`, []string{"Data.X is now named Y", `Data.Y was the member "y" and is now "x"`}},
		{`"x":` + user + `,"y":` + user, `"x":{"allOf":[` + user + `],"required":["id"]},"y":` + user, []string{"Data.X was *User and is now *X"}},
		{`"x":{"type":"array","items":{"enum":["a"]}}`, `"x":{"type":"array","items":{"enum":["a"],"x-go-name":"Tag"}}`, []string{"XItem is now named Tag"}},
		{`"x":{"oneOf":[{"const":"a"},{"const":"b"}]}`, `"x":{"oneOf":[{"const":"a","x-go-name":"First"},{"const":"b"}]}`, []string{"XA is now named XFirst"}},
	} {
		assert.Equal(t, c.want, describe(golang.Compare(edit(t, object(c.before), object(c.after)))), "%s to %s", c.before, c.after)
	}
}

func TestAChangeSaysWhereItIsAndWhetherItWasDeprecated(t *testing.T) {
	list := func(item string) string {
		return object(`"list":{"type":"array","items":{"type":"object","properties":{` + item + `}}}`)
	}
	changes := golang.Compare(edit(t, list(`"a/b":{"deprecated":true},"c":{"enum":["x","y"]}`), list(`"c":{"enum":["x"]}`)))
	require.Len(t, changes, 2)
	assert.Equal(t, "/list/*/a~1b", changes[0].Pointer)
	assert.True(t, changes[0].Deprecated)
	assert.Equal(t, []string{"/list/*/c", `"y"`}, []string{changes[1].Pointer, changes[1].Value})
	assert.False(t, changes[1].Deprecated)
}

func TestAttributeConstantsAreKeptAndCompared(t *testing.T) {
	before, err := build(t, "true", `{"properties":{"tenantid":{"x-go-name":"Customer"},"region":{}}}`)
	require.NoError(t, err)
	after, err := buildAfter(t, release(t, before), "true", `{"properties":{"tenantid":{},"customer":{}}}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"AttrRegion is gone"}, describe(golang.Compare(before, after)))
}

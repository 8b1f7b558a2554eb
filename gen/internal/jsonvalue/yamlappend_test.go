package jsonvalue

import (
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAppendingKeepsTheLayoutOfAYAMLFile(t *testing.T) {
	const want = `text: >
    Two
    lines.

outer:
    empty: # none yet
      new: 1

    inner:
        list:
        - a
        new: 1
    new: 1

# The end.
last: {a: 1}
`
	before := strings.NewReplacer("empty: # none yet\n      new: 1", "empty: {} # none yet", "        new: 1\n    new: 1\n", "").Replace(want)
	f := parse(t, "v.yaml", before)
	outer, member := f.Root.Get("outer"), Field("new", Number(big.NewRat(1, 1)))
	assert.Equal(t, want, string(f.Edited(Append(outer, member), Append(outer.Get("empty"), member), Append(outer.Get("inner"), member))))
	assert.Contains(t, string(f.Edited(Append(f.Root.Get("last"), member))), "# The end.\nlast: {a: 1, new: 1}\n")
}

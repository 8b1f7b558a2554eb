package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eventcontract/eventcontract/wire"
)

func TestEnumReadsListedValuesInAnyNotation(t *testing.T) {
	values := []string{"", "air", "é\"", "the same start 1 and the same end", "the same start 2 and the same end"}
	closed, open := &wire.Enum{Values: values}, &wire.Enum{Values: values, Open: true}
	for _, value := range append([]string{"ai", "airy", "é", "the same start 3 and the same end"}, values...) {
		got, ok := read(wire.Quote(value), func(r *wire.Reader) string { return r.Enum(open) })
		assert.True(t, ok, value)
		assert.Equal(t, value, got)
	}
	for text, want := range map[string]bool{`"\u0061ir"`: true, `""`: true, `"airy"`: false, `"air`: false, `null`: false, `"`: false} {
		_, ok := read(text, func(r *wire.Reader) string { return r.Enum(closed) })
		assert.Equal(t, want, ok, text)
	}
}

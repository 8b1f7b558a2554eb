package wire_test

import (
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/wire"
)

func written(t *testing.T, write func(*wire.Writer)) string {
	t.Helper()
	w := wire.NewWriter(wire.Limits{}, false)
	defer w.Close()
	write(w.Writer)
	text, fault := w.Finish()
	require.Nil(t, fault)
	return string(text)
}

func TestScalarsAreWholeWhereTheBufferGrows(t *testing.T) {
	for want, write := range map[string]func(*wire.Writer){
		"true":                 func(w *wire.Writer) { w.Bool(true) },
		"false":                func(w *wire.Writer) { w.Bool(false) },
		"99999999":             func(w *wire.Writer) { w.Int(99999999) },
		"-9223372036854775808": func(w *wire.Writer) { w.Int(math.MinInt64) },
		"-9999999.99999999":    func(w *wire.Writer) { w.Float(-9999999.99999999) },
		"10000":                func(w *wire.Writer) { w.Float(10000) },
		`"2026-03-17T10:24:10.123456789-07:30"`: func(w *wire.Writer) {
			w.Time(time.Date(2026, 3, 17, 10, 24, 10, 123456789, time.FixedZone("", -450*60)))
		},
	} {
		runtime.GC() // Two collections empty the pool, so that the buffer starts small.
		runtime.GC()
		got := written(t, func(w *wire.Writer) {
			w.Array()
			for range 1000 {
				write(w)
			}
			w.EndArray()
		})
		assert.Equal(t, repeated(want, 1000), got)
	}
}

func TestLowerCaseAgreesWithToLower(t *testing.T) {
	for _, s := range []string{"", "6f1c2b1e-3d4a", "6f1c2b1E-3d4a", "a_b", "àÀ", "Ⱥ", "ⰰⰠ"} {
		assert.Equal(t, wire.Quote(strings.ToLower(s)), written(t, func(w *wire.Writer) { w.LowerCase(s) }))
	}
}

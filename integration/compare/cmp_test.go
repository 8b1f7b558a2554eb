// Package compare_test tests events with go-cmp, which the published module does not require.
package compare_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
)

func TestGoCmpNeedsNoOptions(t *testing.T) {
	example, err := os.ReadFile("../../examples/catalog/schemas/hearing/tested/v1/examples/referred-with-no-response-at-one-tone.json")
	require.NoError(t, err)
	// values returns the event and its parts. They all depend on the two arguments.
	values := func(n int32, unknown string) []any {
		e, err := testedv1.Decode(example)
		require.NoError(t, err)
		require.NoError(t, e.Data.Device.UnmarshalJSON([]byte(`{"model":"m","serial":"AM-204817",`+unknown+`}`)))
		require.NoError(t, e.Data.Outcome.UnmarshalJSON([]byte(`{"kind":"passed",`+unknown+`}`)))
		e.SetExtension("n", eventcontract.Int(n))
		stored, err := e.MarshalJSON()
		require.NoError(t, err)
		m, err := eventcontract.Parse(stored)
		require.NoError(t, err)
		_, refusal := eventcontract.Limits{MaxBytes: int(n)}.Parse(stored)
		return []any{
			e, &e, []testedv1.Event{e}, m, e.Envelope, e.Data, &e.Data.Device, e.Data.Outcome, e.Data.Device.UnknownMembers(),
			eventcontract.Some(e.Data.Device), eventcontract.Int(n), refusal,
		}
	}
	first, same, other := values(1, `"a":1,"b":2`), values(1, `"b":2.0,"a":1`), values(2, `"a":1,"b":3`)
	for i := range first {
		assert.Empty(t, cmp.Diff(first[i], same[i]), "%T", first[i])
		assert.NotEmpty(t, cmp.Diff(first[i], other[i]), "%T", first[i])
	}
	t.Log(cmp.Diff(first[0], other[0]))
}

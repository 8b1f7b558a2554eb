package emit_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/gen/internal/gentest"
	"github.com/eventcontract/eventcontract/wire"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the differential test")
	schemas = flag.Int("schemas", 60, "how many schemas the differential test makes")
)

func canonical(text string) string { return string(wire.AppendCanonical(nil, []byte(text))) }

// TestAgreesWithTheReferenceValidator tries random schemas on random payloads,
// and on Go values that were changed after decoding.
func TestAgreesWithTheReferenceValidator(t *testing.T) {
	t.Parallel()
	d := gentest.Dice{Rand: rand.New(rand.NewPCG(*seed, 0))}
	trials := make([]*trial, *schemas)
	for i := range trials {
		trials[i] = &trial{doc: parse(t, d.Document())}
		for range 200 {
			trials[i].payloads = append(trials[i].payloads, d.Value(3))
		}
	}
	runTrials(t, trials, 3)

	accepted, total := 0, 0
	for _, tr := range trials {
		reference, err := tr.doc.Reference(true)
		require.NoError(t, err)
		spec, text := tr.model.Spec(), tr.doc.Files[0].Text
		for i, payload := range tr.payloads {
			got, valid := tr.replies[i], reference.Validate([]byte(payload)) == nil
			total++
			require.Equal(t, valid, got.Refusal == nil, "verdict on %s by %s", payload, text)
			interpreted, _ := errors.AsType[*eventcontract.Error](spec.CheckData([]byte(payload)))
			require.Equal(t, valid, interpreted == nil, "interpreted verdict on %s by %s", payload, text)
			if !valid {
				require.Equal(t, interpreted.Violations, got.Refusal.Violations, "%s by %s", payload, text)
				continue
			}
			accepted++
			require.NotEmpty(t, got.Marshaled, "marshalling %s by %s", payload, text)
			require.Equal(t, canonical(payload), canonical(got.Marshaled), "round trip by %s", text)
			for _, edit := range got.Edits {
				valid := reference.Validate([]byte(edit.Text)) == nil
				// Go can misplace a valid value, such as one variant's in another's field.
				require.True(t, valid || !edit.Valid, "wrote %s by %s", edit.Text, text)
			}
		}
	}
	assert.InDelta(t, 0.5, float64(accepted)/float64(total), 0.4, "the payloads should be neither all valid nor all invalid")
}

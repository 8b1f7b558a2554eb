package wire

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// countedText counts how often it is formatted.
type countedText struct{ calls *int }

func (c *countedText) UnmarshalText([]byte) error {
	c.calls = new(int)
	return nil
}

func (c *countedText) MarshalText() ([]byte, error) {
	*c.calls++
	return []byte("1"), nil
}

// rewriteTexts reads an array of strings and writes it again, as generated code does.
func rewriteTexts[T any](t *testing.T, codec TextCodec[T], text string) (values []T, written string) {
	t.Helper()
	var exact ExactNumbers
	r := NewStringReader(text, Limits{})
	r.BeginExact()
	for more := r.Array(); more; more = r.More() {
		values = append(values, ReadText(r.Reader, codec, nil))
	}
	KeepExact(r.Reader, &exact, "m", values)
	require.Nil(t, r.Close())

	w := NewWriter(Limits{}, true)
	defer w.Close()
	UseExact(w.Writer, exact, "m", values)
	w.Array()
	for _, v := range values {
		WriteText(w.Writer, codec, v, nil)
	}
	w.EndArray()
	out, fault := w.Finish()
	require.Nil(t, fault)
	return values, string(out)
}

func TestATextWithALargeExponentIsNeverFormatted(t *testing.T) {
	const text = `["1e999999999","-2.5E+0100","1e-999999999"]`
	values, written := rewriteTexts(t, MarshalledText[countedText](), text)
	assert.Equal(t, text, written)
	for _, v := range values {
		assert.Zero(t, *v.calls)
	}
	for _, small := range []string{"1e99", "1e0099", "100", "e100", "abe100", "-100", ""} {
		assert.False(t, hasLargeExponent(small), small)
	}
}

func TestEqualValuesKeepTheirOwnTexts(t *testing.T) {
	_, written := rewriteTexts(t, Base64Text(), `[ "aGk" , "aGk=" , "aG\nk=", "", "aGl=" ]`)
	assert.Equal(t, `["aGk","aGk=","aG\nk=","","aGl="]`, written)

	const times = `["2016-12-31T23:59:60Z","2016-12-31T23:59:59Z","2016-12-31t23:59:59.0000000001z","0001-01-01T00:00:00+00:00"]`
	values, written := rewriteTexts(t, DateTimeText(), times)
	assert.Equal(t, times, written)
	assert.Equal(t, time.Date(2016, 12, 31, 23, 59, 59, 0, time.UTC), values[0])
}

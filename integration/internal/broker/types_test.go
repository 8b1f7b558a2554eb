package broker

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzDecode(f *testing.F) {
	frame := encode(nil, composite{frameAttach, list{"name", uint32(7), true, nil, composite{typeSource, list{symbol("queue")}}}})
	value, rest, err := decode(frame)
	require.NoError(f, err)
	require.Empty(f, rest)
	require.Equal(f, composite{frameAttach, list{"name", uint64(7), true, nil, composite{typeSource, list{"queue"}}}}, value)

	f.Add(frame)
	f.Fuzz(func(t *testing.T, b []byte) {
		if _, rest, err := decode(b); err == nil {
			require.Less(t, len(rest), len(b))
		}
	})
}

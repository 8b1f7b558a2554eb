package eventcontract_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
)

func TestAnErrorSurvivesAJSONRoundTrip(t *testing.T) {
	unknownTypes := 0
	for _, message := range [][]byte{
		edited(".v1", ".v2"), edited(completedv1.Type, ""), edited("1138291", `"x"`), []byte("{"), with(`"a":` + nested(300)),
	} {
		_, original := completedv1.Decode(message)
		text, err := json.Marshal(original)
		require.NoError(t, err)
		restored := new(eventcontract.Error)
		require.NoError(t, json.Unmarshal(text, restored))
		assert.Equal(t, original, restored)
		if errors.Is(restored, eventcontract.ErrUnknownType) {
			unknownTypes++
		}
	}
	assert.Equal(t, 1, unknownTypes)
}

package eventcontract_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
)

func TestNoVerbShowsAPayload(t *testing.T) {
	e, err := completedv1.Decode([]byte(screening))
	require.NoError(t, err)
	m, err := eventcontract.Parse([]byte(screening))
	require.NoError(t, err)
	for verb := 'A'; verb <= 'z'; verb++ {
		subjects := []any{m, &m, struct{ private eventcontract.Message }{m}, (*completedv1.Event)(nil)}
		if verb != 'p' && verb != 'w' { // fmt calls no method for these, and go vet reports them
			subjects = append(subjects, e, &e, []completedv1.Event{e}, struct{ Public completedv1.Event }{e})
		}
		for _, subject := range subjects {
			for _, flag := range []string{"%", "%+", "%#"} {
				assert.NotContains(t, fmt.Sprintf(flag+string(verb), subject), secret)
			}
		}
	}
	assert.NotContains(t, shown(m)+shown(&m)+shown((*eventcontract.Message)(nil)), secret)
}

func TestABarePayloadIsNotTakenForAttributes(t *testing.T) {
	_, err := completedv1.Decode([]byte(`{"cause":{"specversion":"1.0"},"` + secret + `":tru}`))
	assert.Equal(t, "syntax, /* json", summary(t, err))
	_, err = completedv1.Decode([]byte(`{"source":"é"}`))
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "é")
}

func TestNullableRefusesWithoutQuoting(t *testing.T) {
	var stamp eventcontract.Nullable[time.Time]
	assert.Equal(t, "payload, type", summary(t, json.Unmarshal([]byte(`"`+secret+`"`), &stamp)))
	var data eventcontract.Nullable[completedv1.Data]
	assert.Equal(t, "payload, /id required", summary(t, json.Unmarshal([]byte(`{}`), &data)))
	_, err := eventcontract.Nullable[int]{Value: new(1), Null: true}.MarshalJSON()
	assert.Equal(t, "payload, oneOf", summary(t, err))
}

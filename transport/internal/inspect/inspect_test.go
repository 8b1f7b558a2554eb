package inspect

import (
	"io"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

type link struct{ credit *int }

type client struct{ *link }

func (client) Ack(...int) error { return io.EOF }
func (client) Nak(int) error    { return nil }
func (client) Size() int        { return 1 }

func TestPointerIsNilUnlessTheFieldMatches(t *testing.T) {
	c := &client{&link{credit: new(7)}}
	assert.Same(t, c.credit, Pointer[int](c, "credit"))
	assert.Nil(t, Pointer[int](c, "renamed"))
	assert.Nil(t, Pointer[string](c, "credit"))
	for _, parent := range []any{nil, (*client)(nil), client{}, 7} {
		assert.Nil(t, Pointer[int](parent, "credit"))
	}
}

func TestCallReportsAMethodThatDoesNotMatch(t *testing.T) {
	v := reflect.ValueOf(client{})
	_, err := Call(v.MethodByName("Ack"))
	assert.Equal(t, io.EOF, err)
	for _, name := range []string{"Renamed", "Nak", "Size"} {
		_, err := Call(v.MethodByName(name))
		assert.ErrorContains(t, err, "not supported", name)
	}
}

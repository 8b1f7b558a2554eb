package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClosest(t *testing.T) {
	words := []string{"maximum", "minimum", "required", "type"}
	for word, want := range map[string]string{"minimmum": "minimum", "tpye": "type", "TYPE": "type", "requiredd": "required", "reqiured_": "required", "name": "", "": ""} {
		assert.Equal(t, want, Closest(word, words), word)
	}
}

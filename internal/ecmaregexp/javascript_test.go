package ecmaregexp

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJavaScript(t *testing.T) {
	for source, want := range map[string]string{
		`^[A-Z]{2}-\d{6}$`:     `^[A-Z]{2}-\d{6}$`,
		`^(?!a)(\p{L}+)\1[\-]`: `^(?!a)(\p{L}+)\1[\-]`,
		`^\d+\-\_\:.\s$`:       `^[\d]+-_:.[\s]$`,
		`[\w-.]`:               `[\w\-\.]`,
		`\Aa{b]\z`:             `^a\{b\]$`,
		`(?i)ab`:               `[aA][bB]`,
		`(?P<x>a|b)+\k<x>1`:    `((?:a|b))+(?:\1)1`,
		`(?=a)*\07é`:           `(?:(?=a))*\u0007é`,
		`(?m)^\S`:              `(?<![^\n\r\u2028\u2029])[\S]`,
		`(?s).`:                `[\s\S]`,
	} {
		got, err := JavaScript(source)
		require.NoError(t, err)
		assert.Equal(t, want, got, source)
	}
}

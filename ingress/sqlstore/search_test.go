package sqlstore

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestContainsText(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(`{"name":"S\u00f8ren","age":7}`))
	for name, text := range map[string]string{
		"plain":                `{"name":"søren"}`,
		"escaped":              `{"name":"S\u00F8ren"}`,
		"after a syntax error": `{"x": oops, "name":"S\u00f8ren"}`,
		"JSON in a string":     `{"raw":"{\"name\":\"S\\u00f8ren\"}"}`,
		"base64":               `{"data_base64" : "` + encoded + `"}`,
		"base64 cut short":     `{"data_base64":"` + encoded[:29],
		"ISO 8859-1":           "{\"name\":\"S\xf8ren\"}",
		"UTF-16":               "\xff\xfeS\x00\xf8\x00r\x00e\x00n\x00",
	} {
		assert.True(t, containsText("SØREN", "other", text), name)
		assert.False(t, containsText("Soren", text), name)
	}
	assert.True(t, containsText("😀/", `"\ud83d\ude00\/"`))
}

package sqlstore

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	jsonEscapes = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+`)
	dataBase64  = regexp.MustCompile(`"data_base64"\s*:\s*"([A-Za-z0-9+/]+)`)
)

// maxEncodings is the most layers of JSON escapes and base64 that a search decodes.
const maxEncodings = 3

// containsText reports whether any of the texts holds wanted, in any letter case.
// It does not parse them, because a refused message may be cut short or malformed.
func containsText(wanted string, texts ...string) bool {
	wanted = strings.ToLower(wanted)
	return slices.ContainsFunc(texts, func(text string) bool { return search(text, wanted, maxEncodings) })
}

func search(text, wanted string, encodings int) bool {
	if strings.Contains(strings.ToLower(asUTF8(text)), wanted) {
		return true
	}
	if encodings == 0 {
		return false
	}
	if strings.Contains(text, `\`) && search(jsonEscapes.ReplaceAllStringFunc(text, unescape), wanted, encodings-1) {
		return true
	}
	return slices.ContainsFunc(dataBase64.FindAllStringSubmatch(text, -1), func(match []string) bool {
		payload, _ := base64.RawStdEncoding.DecodeString(match[1]) // It returns what precedes an error.
		return search(string(payload), wanted, encodings-1)
	})
}

func unescape(escapes string) (text string) {
	_ = json.Unmarshal([]byte(`"`+escapes+`"`), &text) // The pattern matches only valid escapes.
	return text
}

// asUTF8 makes the Latin letters of a message in ISO 8859-1 or UTF-16 searchable.
func asUTF8(text string) string {
	text = strings.ReplaceAll(text, "\x00", "")
	if utf8.ValidString(text) {
		return text
	}
	var converted []byte
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if size == 1 {
			r = rune(text[0])
		}
		converted, text = utf8.AppendRune(converted, r), text[size:]
	}
	return string(converted)
}

package golang

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"
)

var initialisms = strings.Fields(`ACL API ASCII CPU CSS DNS EOF GUID HTML HTTP HTTPS ID IP JSON OS QPS RAM RPC SKU SLA SMTP
	SQL SSH TCP TLS TTL UDP UI UID URI URL UTC UTF8 UUID VM XML XMPP XSRF XSS`)

var symbols = map[rune]string{
	'+': "Plus", '-': "Minus", '$': "Dollar", '@': "At", '#': "Hash", '.': "Dot", '/': "Slash", ':': "Colon",
	'*': "Star", '=': "Equal", '<': "Less", '>': "Greater", '!': "Not", '~': "Tilde", '%': "Percent", '&': "And", '_': "_", ' ': "_",
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Identifier returns the usual exported Go name for any text.
func Identifier(text string) string { return exported(words(text)) }

// words joins the words of text in Go's style. The result may start with a digit.
func words(text string) string {
	if !strings.ContainsFunc(text, isWordRune) {
		return spelled(text)
	}
	var out strings.Builder
	runes := []rune(text)
	var end int
	for start := 0; start < len(runes); start = end {
		if end = start + 1; !isWordRune(runes[start]) {
			out.WriteString(separator(runes, start))
			continue
		}
		for end < len(runes) && isWordRune(runes[end]) && !startsWord(runes, end) {
			end++
		}
		out.WriteString(capitalized(string(runes[start:end])))
	}
	return out.String()
}

// separator returns the text that replaces a symbol in a name. That is empty unless it
// carries meaning, as in $id, -1, A+ and 1.10.
func separator(runes []rune, i int) string {
	is := func(class func(rune) bool, i int) bool { return i >= 0 && i < len(runes) && class(runes[i]) }
	switch r := runes[i]; {
	case i == 0 && strings.ContainsRune("+$@#", r),
		r == '+' && !is(unicode.IsLetter, i+1),
		r == '-' && (i == 0 && is(unicode.IsDigit, 1) || i == len(runes)-1):
		return symbols[r]
	case is(unicode.IsDigit, i-1) && is(unicode.IsDigit, i+1):
		return "_"
	}
	return ""
}

// startsWord finds the word boundaries in camelCase and HTTPServer, but none in URLs.
func startsWord(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	if !unicode.IsUpper(runes[i-1]) {
		return true
	}
	plural := i+1 < len(runes) && runes[i+1] == 's' && (i+2 == len(runes) || !unicode.IsLower(runes[i+2]))
	return i+1 < len(runes) && unicode.IsLower(runes[i+1]) && !plural
}

func capitalized(word string) string {
	upper := strings.ToUpper(word)
	if slices.Contains(initialisms, upper) {
		return upper
	}
	if stem, plural := strings.CutSuffix(upper, "S"); plural && slices.Contains(initialisms, stem) {
		return stem + "s"
	}
	return upperFirst(strings.ToLower(word))
}

func upperFirst(s string) string {
	for _, r := range s {
		return string(unicode.ToUpper(r)) + s[len(string(r)):]
	}
	return ""
}

// spelled distinguishes texts that words would give the same name. It spells out
// each symbol, and changes only the case of the letters that start a word.
func spelled(text string) string {
	if text == "" {
		return "Empty"
	}
	var out strings.Builder
	starts := true
	for i, r := range text {
		switch {
		case isWordRune(r) && starts:
			out.WriteRune(unicode.ToUpper(r))
		case isWordRune(r):
			out.WriteRune(r)
		case r == '-' && i > 0 && i < len(text)-1:
			out.WriteString("Dash")
		case symbols[r] != "":
			out.WriteString(symbols[r])
		default:
			fmt.Fprintf(&out, "U%04X", r)
		}
		starts = !isWordRune(r) && symbols[r] != "_"
	}
	return out.String()
}

// casing returns a suffix that distinguishes texts which differ only in case.
func casing(text string) string {
	switch text {
	case strings.ToLower(text):
		return "Lower"
	case strings.ToUpper(text):
		return "Upper"
	}
	return "Mixed"
}

func exported(name string) string {
	if token.IsExported(name) {
		return name
	}
	return "X" + name
}

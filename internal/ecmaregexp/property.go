package ecmaregexp

import (
	"cmp"
	"strings"
	"unicode"
)

// property returns the set that \p{expression} stands for, if we have the data.
func property(expression string) (set string, known bool) {
	key, value, keyed := strings.Cut(expression, "=")
	switch {
	case !keyed:
		if set, known = category(key); known {
			return set, true
		}
		return binaryProperty(cmp.Or(propertyAliases[key], key))
	case key == "General_Category" || key == "gc":
		return category(value)
	case key == "Script" || key == "sc":
		table, known := unicode.Scripts[cmp.Or(scriptAliases[value], value)]
		if !known {
			return "", false
		}
		return tableSet(table), true
	default:
		return "", false
	}
}

func category(name string) (set string, known bool) {
	name = cmp.Or(unicode.CategoryAliases[name], name)
	return `\p{` + name + `}`, unicode.Categories[name] != nil
}

func binaryProperty(name string) (set string, known bool) {
	if table, known := unicode.Properties[name]; known {
		return tableSet(table), true
	}
	if set, known := emojiProperty(name); known {
		return set, true
	}
	switch name {
	case "Any":
		return everything, true
	case "ASCII":
		return span(0, unicode.MaxASCII), true
	case "Assigned":
		return `\P{Cn}`, true
	}
	union := func(names string) (set string) {
		for name := range strings.FieldsSeq(names) {
			part, _ := property(name)
			set += part
		}
		return set
	}
	definition, known := derivedProperties[name]
	with, without, subtracts := strings.Cut(definition, " - ")
	if subtracts {
		return complement(complement(union(with)) + union(without)), true
	}
	return union(with), known
}

func tableSet(table *unicode.RangeTable) string {
	var set strings.Builder
	add := func(low, high, stride rune) {
		for ; stride > 1 && low < high; low += stride {
			set.WriteString(escape(low))
		}
		set.WriteString(span(low, high))
	}
	for _, r := range table.R16 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	for _, r := range table.R32 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	return set.String()
}

// derivedProperties follows the Unicode Character Database's DerivedCoreProperties.txt.
var derivedProperties = map[string]string{
	"Alphabetic":      "Lowercase Uppercase Lt Lm Lo Nl Other_Alphabetic",
	"Cased":           "Lowercase Uppercase Lt",
	"Grapheme_Extend": "Me Mn Other_Grapheme_Extend",
	"ID_Continue":     "ID_Start Mn Mc Nd Pc Other_ID_Continue - Pattern_Syntax Pattern_White_Space",
	"ID_Start":        "L Nl Other_ID_Start - Pattern_Syntax Pattern_White_Space",
	"Lowercase":       "Ll Other_Lowercase",
	"Math":            "Sm Other_Math",
	"Uppercase":       "Lu Other_Uppercase",
}

var propertyAliases = map[string]string{
	"AHex": "ASCII_Hex_Digit", "Alpha": "Alphabetic", "Bidi_C": "Bidi_Control", "Dep": "Deprecated",
	"Dia": "Diacritic", "Ext": "Extender", "Gr_Ext": "Grapheme_Extend", "Hex": "Hex_Digit",
	"EBase": "Emoji_Modifier_Base", "EComp": "Emoji_Component", "EMod": "Emoji_Modifier",
	"EPres": "Emoji_Presentation", "ExtPict": "Extended_Pictographic",
	"IDC": "ID_Continue", "IDS": "ID_Start", "Ideo": "Ideographic", "Join_C": "Join_Control",
	"Lower": "Lowercase", "NChar": "Noncharacter_Code_Point", "Pat_Syn": "Pattern_Syntax",
	"Pat_WS": "Pattern_White_Space", "QMark": "Quotation_Mark", "RI": "Regional_Indicator",
	"SD": "Soft_Dotted", "STerm": "Sentence_Terminal", "Term": "Terminal_Punctuation",
	"UIdeo": "Unified_Ideograph", "Upper": "Uppercase", "VS": "Variation_Selector", "space": "White_Space",
}

// scriptAliases has the ISO 15924 codes of the scripts in wide use. Every script has its long name.
var scriptAliases = map[string]string{
	"Arab": "Arabic", "Armn": "Armenian", "Beng": "Bengali", "Bopo": "Bopomofo", "Cyrl": "Cyrillic",
	"Deva": "Devanagari", "Ethi": "Ethiopic", "Geor": "Georgian", "Grek": "Greek", "Gujr": "Gujarati",
	"Guru": "Gurmukhi", "Hang": "Hangul", "Hani": "Han", "Hebr": "Hebrew", "Hira": "Hiragana",
	"Kana": "Katakana", "Khmr": "Khmer", "Knda": "Kannada", "Laoo": "Lao", "Latn": "Latin",
	"Mlym": "Malayalam", "Mymr": "Myanmar", "Orya": "Oriya", "Sinh": "Sinhala", "Taml": "Tamil",
	"Telu": "Telugu", "Thaa": "Thaana", "Tibt": "Tibetan", "Zinh": "Inherited", "Zyyy": "Common",
}

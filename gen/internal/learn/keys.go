package learn

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/eventcontract/eventcontract/wire"
)

// This file decides whether the keys of an object are field names or data. A
// doubtful key counts as data: a map is always a valid description, whereas a
// key that is written into the schema may disclose a customer.

const maxNameLength = 64

var (
	// identifier matches what programmers name fields, GitHub's "+1" and OData's "@odata.type" included.
	identifier = regexp.MustCompile(`^(?:[$@_]*\pL[\pL\pM\pN_-]*|[+-]1|@odata\.\pL+)$`)
	// standardName matches the names of standards, whose digits are not data.
	standardName = regexp.MustCompile(`(?i)(?:sha|iso|rfc|aes|hs|rs)[_-]?\d{3,4}|x509|e164`)
	// serial matches identifiers of records: many digits, scattered digits, a hexadecimal id, or a code such as SKU-A.
	serial = regexp.MustCompile(`\d{3}|\d\D+\d+\D+\d|^\pL+-\d+$|^\p{Lu}[\p{Lu}\d]*-[\p{Lu}\d-]+$|(?i:(?:^|[_-])(?:[a-f]+\d+[a-f]+\d|\d+[a-f]+\d|[a-f]{8})[a-f\d]*$)`)
	// code matches a country, a currency or a locale.
	code = regexp.MustCompile(`^(?:[A-Z]{2,3}|[a-z]{2}[_-][A-Z]{2})$`)
)

// looksLikeData reports whether one key, taken alone, is probably not the name of a field.
func looksLikeData(name string) bool {
	return len(name) > maxNameLength || !identifier.MatchString(name) ||
		serial.MatchString(standardName.ReplaceAllString(name, "")) || looksRandom(name)
}

// looksRandom reports whether a name has a long run of characters that changes
// between upper case, lower case and digits more often than words do.
func looksRandom(name string) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '-' }) {
		starts, previous := 0, 'a'
		for _, r := range word {
			if unicode.IsUpper(r) && !unicode.IsUpper(previous) || unicode.IsDigit(r) && !unicode.IsDigit(previous) {
				starts++
			}
			previous = r
		}
		if starts >= 4 && len(word) < 3*starts+2 {
			return true
		}
	}
	return false
}

// seenNames returns the names that captured payloads have, as opposed to examples alone.
func (s *shape) seenNames() []string {
	return slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return s.members[name].values == 0 })
}

// looksLikeMap reports whether the keys of an object, taken together, are probably data.
func (s *shape) looksLikeMap() bool {
	names := s.seenNames()
	named, mostFrequent := 0, 0
	for _, name := range names {
		named, mostFrequent = named+s.members[name].values, max(mostFrequent, s.members[name].values)
	}
	uniform := s.uniformShare(names) == 1
	switch {
	case s.isMap, s.isFull(), s.hasManyRareNames():
		return true
	case s.keyed != nil && s.keyed.values > 0:
		return 2*s.keyed.values >= named || uniform && mostFrequent < s.objects
	case !uniform || len(names) < 2:
		return false
	}
	noneRepeats := len(names) >= 3 && s.objects >= 2 && mostFrequent == 1
	mostlyAbsent := len(names) >= 8 && 3*named <= len(names)*s.objects && 2*mostFrequent <= s.objects
	return noneRepeats || mostlyAbsent || len(names) > 200 || areCodes(names) || len(names) >= 3 && areNumbered(names)
}

// isRare reports whether a member is in only one object, or in at most 5% of them.
func (s *shape) isRare(name string) bool {
	return s.objects > 1 && s.members[name].values <= max(1, s.objects/20)
}

// hasManyRareNames reports whether most names are rare, as they are when each event brings new ones.
func (s *shape) hasManyRareNames() bool {
	names := s.seenNames()
	rare := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.isRare(name) })
	return len(rare) >= 20 && 4*len(rare) >= 3*len(names) && (s.uniformShare(rare) >= 0.9 || s.isFull())
}

// uniformShare returns the share of the named members that have the most common JSON type, null aside.
func (s *shape) uniformShare(names []string) float64 {
	counts, most, total := map[wire.Kind]int{}, 0, 0
	for _, name := range names {
		kinds := s.members[name].kinds &^ wire.Null
		if kinds&wire.Number != 0 {
			kinds |= wire.Number
		}
		if kinds != 0 {
			counts[kinds]++
			most, total = max(most, counts[kinds]), total+1
		}
	}
	return float64(most) / float64(max(total, 1))
}

// areCodes reports whether the names are all countries, currencies, locales or languages.
func areCodes(names []string) bool {
	hasEnglish := slices.Contains(names, "en")
	return !slices.Contains(names, "URL") &&
		!slices.ContainsFunc(names, func(name string) bool { return !code.MatchString(name) && (!hasEnglish || len(name) != 2) })
}

// areNumbered reports whether the names differ only in a number, as user1 and user7 do, and do not simply count from 1.
func areNumbered(names []string) bool {
	stem := func(name string) string { return strings.TrimRight(name, "0123456789") }
	counting := len(names) <= 4 && slices.Contains(names, stem(names[0])+"1") && slices.Contains(names, stem(names[0])+"2")
	return !counting && !slices.ContainsFunc(names, func(name string) bool { return stem(name) != stem(names[0]) })
}

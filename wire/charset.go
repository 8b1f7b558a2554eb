package wire

// charSet is a set of the character classes that the formats' grammars name.
type charSet uint16

const (
	charAlpha    charSet = 1 << iota
	charDigit            // 0-9
	charHex              // 0-9, a-f, A-F
	charScheme           // a URI's scheme
	charHost             // a URI's registered name
	charUserInfo         // a URI's user information
	charSegment          // the first segment of a relative path
	charPath             // a URI's path, query and fragment
	charURI              // anywhere in a URI
	charAtom             // the unquoted local part of a mailbox
	charLabel            // a label of a domain name
)

var charSets = func() (sets [256]charSet) {
	const (
		alpha = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digit = "0123456789"
		host  = alpha + digit + "-._~" + "!$&'()*+,;="
	)
	for set, chars := range map[charSet]string{
		charAlpha:    alpha,
		charDigit:    digit,
		charHex:      digit + "ABCDEFabcdef",
		charScheme:   alpha + digit + "+-.",
		charHost:     host,
		charUserInfo: host + ":",
		charSegment:  host + "@",
		charPath:     host + ":@/?",
		charURI:      host + ":@/?#[]%",
		charAtom:     alpha + digit + "!#$%&'*+-/=?^_`{|}~",
		charLabel:    alpha + digit + "-",
	} {
		for _, c := range []byte(chars) {
			sets[c] |= set
		}
	}
	return sets
}()

// charRun returns the end of the run of characters in set that starts at s[i].
func charRun(s string, i int, set charSet) int {
	for uint(i) < uint(len(s)) && charSets[s[i]]&set != 0 {
		i++
	}
	return i
}

// charsAll reports whether s is one or more characters in set.
func charsAll(s string, set charSet) bool { return s != "" && charRun(s, 0, set) == len(s) }

package wire

import "strings"

// The checks here do not use net/netip or net/mail, which allocate on a
// refusal and accept zones, display names and comments.

func validIPv4(s string) bool {
	for n := 1; ; n++ {
		octet, rest, more := strings.Cut(s, ".")
		if !charsAll(octet, charDigit) || len(octet) > 1 && octet[0] == '0' || len(octet) > 3 || len(octet) == 3 && octet > "255" {
			return false
		}
		if !more {
			return n == 4
		}
		s = rest
	}
}

func validIPv6(s string) bool {
	head, tail, shortened := strings.Cut(s, "::")
	if !shortened {
		return ipv6Groups(s, true) == 8
	}
	before, after := ipv6Groups(head, false), ipv6Groups(tail, true)
	return before >= 0 && after >= 0 && before+after < 8
}

// ipv6Groups counts the 16-bit groups in s, or returns -1 if s is malformed.
// The last part of an address may end in an IPv4 address, which counts as two.
func ipv6Groups(s string, last bool) int {
	if s == "" {
		return 0
	}
	for n := 1; ; n++ {
		group, rest, more := strings.Cut(s, ":")
		switch {
		case len(group) <= 4 && charsAll(group, charHex):
			if !more {
				return n
			}
		case last && !more && validIPv4(group):
			return n + 1
		default:
			return -1
		}
		s = rest
	}
}

func validEmail(s string) bool {
	at := strings.LastIndexByte(s, '@')
	return at > 0 && validEmailLocal(s[:at]) && validEmailDomain(s[at+1:])
}

func validEmailLocal(s string) bool {
	if s[0] != '"' {
		return validEmailDotted(s, charAtom)
	}
	escaped := false
	for i := 1; i < len(s) && s[i] >= ' ' && s[i] <= '~'; i++ {
		if s[i] == '"' && !escaped {
			return i == len(s)-1
		}
		escaped = s[i] == '\\' && !escaped
	}
	return false
}

func validEmailDomain(s string) bool {
	if strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
		literal := s[1 : len(s)-1]
		if tag, address, tagged := strings.Cut(literal, ":"); tagged {
			return strings.EqualFold(tag, "IPv6") && validIPv6(address)
		}
		return validIPv4(literal)
	}
	return validEmailDotted(s, charLabel) && s[0] != '-' && s[len(s)-1] != '-' &&
		!strings.Contains(s, "-.") && !strings.Contains(s, ".-")
}

// validEmailDotted reports whether s is runs of the characters in set, joined by single dots.
func validEmailDotted(s string, set charSet) bool {
	for start := 0; ; {
		end := charRun(s, start, set)
		if end == start || end == len(s) || s[end] != '.' {
			return end > start && end == len(s)
		}
		start = end + 1
	}
}

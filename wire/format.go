package wire

import "strings"

// Format is a value of the "format" keyword that is asserted.
type Format uint8

// The asserted formats.
const (
	NoFormat     Format = iota // accepts every string
	DateTime                   // RFC 3339 date-time
	Date                       // RFC 3339 full-date
	Time                       // RFC 3339 full-time
	Duration                   // RFC 3339 appendix A, where a unit may be skipped as in ISO 8601
	UUID                       // RFC 9562, of any version and in either letter case
	URI                        // RFC 3986
	URIReference               // RFC 3986
	Email                      // RFC 5321 Mailbox
	IPv4                       // RFC 3986 IPv4address: a dotted quad with no leading zeros
	IPv6                       // RFC 4291, with no zone
)

var formatNames = [...]struct{ keyword, constant string }{
	NoFormat:     {"", "NoFormat"},
	DateTime:     {"date-time", "DateTime"},
	Date:         {"date", "Date"},
	Time:         {"time", "Time"},
	Duration:     {"duration", "Duration"},
	UUID:         {"uuid", "UUID"},
	URI:          {"uri", "URI"},
	URIReference: {"uri-reference", "URIReference"},
	Email:        {"email", "Email"},
	IPv4:         {"ipv4", "IPv4"},
	IPv6:         {"ipv6", "IPv6"},
}

// FormatNamed returns the format that JSON Schema calls name, if it is asserted.
func FormatNamed(name string) (Format, bool) {
	for f := DateTime; int(f) < len(formatNames); f++ {
		if formatNames[f].keyword == name {
			return f, true
		}
	}
	return NoFormat, false
}

// String returns the format's name in JSON Schema.
func (f Format) String() string { return formatNames[f].keyword }

// GoString returns the format's name in Go source.
func (f Format) GoString() string { return "wire." + formatNames[f].constant }

// Valid reports whether s has the format. It does not allocate.
func (f Format) Valid(s string) bool {
	switch f {
	case DateTime:
		_, ok := ParseDateTime(s)
		return ok
	case Date:
		_, ok := parseDate(s)
		return ok
	case Time:
		_, _, _, ok := parseClock(s)
		return ok
	case Duration:
		return validDuration(s)
	case UUID:
		return validUUID(s)
	case URI:
		return validURI(s, false)
	case URIReference:
		return validURI(s, true)
	case Email:
		return validEmail(s)
	case IPv4:
		return validIPv4(s)
	case IPv6:
		return validIPv6(s)
	default:
		return true
	}
}

// Problem says what is wrong with s, which does not have the format, without quoting it.
func (f Format) Problem(s string) string {
	text := "must be a valid " + f.String()
	if (f == DateTime || f == Time) && f.Valid(s+"Z") {
		text += ", but its offset is missing: end it with Z or an offset such as +01:00"
	}
	return text
}

func validUUID(s string) bool {
	if len(s) != 36 || s[8] != '-' || s[13] != '-' || s[18] != '-' || s[23] != '-' {
		return false
	}
	const low = 1<<32 - 1
	a, b := word(s, 0), word(s, 9)&low|word(s, 10)&^low
	c, d := word(s, 19)&low|word(s, 20)&^low, word(s, 28)
	return hexBytes(a)&hexBytes(b)&hexBytes(c)&hexBytes(d)&^(a|b|c|d)&highBits == highBits
}

// bytesBetween sets the high bit of each byte of w that lies in [lo, hi].
// The result holds only if all eight bytes are ASCII.
func bytesBetween(w, lo, hi uint64) uint64 {
	return (w + (0x80-lo)*eachByte) &^ (w + (0x7f-hi)*eachByte)
}

func hexBytes(w uint64) uint64 {
	return bytesBetween(w, '0', '9') | bytesBetween(w|0x20*eachByte, 'a', 'f')
}

// validDuration follows ISO 8601: units may be skipped, and seconds may have a fraction, as in PT1.5S.
func validDuration(s string) bool {
	s, ok := strings.CutPrefix(s, "P")
	if !ok {
		return false
	}
	date, clock, timed := strings.Cut(s, "T")
	if timed {
		return (date == "" || validDurationUnits(date, "YMD")) && validDurationUnits(clock, "HMS")
	}
	return validDurationUnits(date, "YMD") || validDurationUnits(date, "W")
}

// validDurationUnits reports whether s is one or more numbers, each followed
// by one of the units, in their order.
func validDurationUnits(s, units string) bool {
	for {
		n := charRun(s, 0, charDigit)
		if n == 0 || n == len(s) {
			return false
		}
		if s[n] == '.' {
			fraction := strings.TrimLeft(s[n+1:], "0123456789")
			return fraction == "S" && len(s) > n+2 && strings.HasSuffix(units, "S")
		}
		unit := strings.IndexByte(units, s[n])
		if unit < 0 {
			return false
		}
		if s, units = s[n+1:], units[unit+1:]; s == "" {
			return true
		}
	}
}

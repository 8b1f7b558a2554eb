package wire

import (
	"encoding/binary"
	"math/bits"
	"sync/atomic"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	minutesPerDay = 24 * 60

	// Dates are counted in days from 1 March of the year -400, so that every
	// count is positive and a leap day is the last of its year.
	daysPerEra     = 146097 // 400 years
	daysToUnix     = daysPerEra + 719468
	firstTimestamp = -62167219200 // 0000-01-01T00:00:00
	lastTimestamp  = 253402300799 // 9999-12-31T23:59:59
)

// ParseDateTime reads an RFC 3339 date-time. The result keeps the offset, and
// is in time.UTC if that is zero. A leap second is read as second 59, and
// digits beyond nanoseconds are dropped.
func ParseDateTime(s string) (time.Time, bool) {
	if len(s) < len("2006-01-02T15:04:05Z") || s[10]|0x20 != 't' {
		return time.Time{}, false
	}
	day, dateOK := parseDate(s[:10])
	second, nano, offset, clockOK := parseClock(s[11:])
	if !dateOK || !clockOK {
		return time.Time{}, false
	}
	t := time.Unix(day*secondsPerDay+int64(second-offset*60), int64(nano))
	if offset == 0 {
		return t.UTC(), true
	}
	return t.In(fixedZone(offset)), true
}

// digitPairs reads eight bytes of the form "12?34?56", where ? is separator.
func digitPairs(w, separator uint64) (a, b, c uint32, ok bool) {
	const separators = 1<<16 | 1<<40
	w ^= '0'*(eachByte-separators) + separator*separators
	ok = (w|(w+0x76*eachByte+9*separators))&highBits == 0
	w = w*10 + w>>8
	return uint32(uint8(w)), uint32(uint8(w >> 24)), uint32(uint8(w >> 48)), ok
}

// parseDate reads a full-date as days since the Unix epoch.
func parseDate(s string) (days int64, ok bool) {
	if len(s) != len("2006-01-02") {
		return 0, false
	}
	year, month, day, ok := digitPairs(word(s, 2), '-')
	if !ok || !isDigit(s[0]) || !isDigit(s[1]) || month-1 > 11 {
		return 0, false
	}
	year += uint32(s[0]-'0')*1000 + uint32(s[1]-'0')*100
	if day-1 >= uint32(monthLengths[month-1]) {
		if leap := year%4 == 0 && (year%100 != 0 || year%400 == 0); !leap || day != 29 {
			return 0, false
		}
	}
	if year += 400; month <= 2 {
		year, month = year-1, month+12
	}
	century := year / 100
	return int64(1461*year/4-century+century/4+(979*month-2919)/32+day-1) - daysToUnix, true
}

var monthLengths = [12]uint8{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// parseClock reads a full-time as the second of the day, its nanoseconds, and
// the offset in minutes east of UTC.
func parseClock(s string) (second, nano, offset int, ok bool) {
	if len(s) < len("15:04:05Z") {
		return 0, 0, 0, false
	}
	h, m, sec, ok := digitPairs(word(s, 0), ':')
	if !ok || h > 23 || m > 59 || sec > 60 {
		return 0, 0, 0, false
	}
	i := 8
	if s[i] == '.' {
		for i++; i < len(s) && isDigit(s[i]); i++ {
			if i < 9+len(nanosPerDigit) {
				nano += int(s[i]-'0') * nanosPerDigit[i-9]
			}
		}
		ok = i > 9
	}
	switch zone := s[i:]; {
	case len(zone) == 1 && zone[0]|0x20 == 'z':
	case len(zone) == 6 && (zone[0] == '+' || zone[0] == '-'):
		// The three bytes before the hours are replaced with "00:".
		_, zh, zm, digits := digitPairs(word(s, len(s)-8)&^0xffffff|':'<<16|'0'<<8|'0', ':')
		ok = ok && digits && zh <= 23 && zm <= 59
		if offset = int(zh*60 + zm); zone[0] == '-' {
			offset = -offset
		}
	default:
		ok = false
	}
	minute := int(h*60 + m)
	if sec == 60 { // a leap second ends a day in UTC
		sec, ok = 59, ok && (minute-offset+1)%minutesPerDay == 0
	}
	return minute*60 + int(sec), nano, offset, ok
}

var nanosPerDigit = [9]int{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// fixedZones holds each offset's location from its first use on.
var fixedZones [2 * minutesPerDay]atomic.Pointer[time.Location]

func fixedZone(offset int) *time.Location {
	slot := &fixedZones[offset+minutesPerDay]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, time.FixedZone("", offset*60))
	}
	return slot.Load()
}

// AppendDateTime appends t in the layout time.RFC3339Nano, or in UTC if RFC 3339
// cannot express its offset. It reports false for a year outside 0 to 9999.
func AppendDateTime(dst []byte, t time.Time) ([]byte, bool) {
	offset := 0
	if t.Location() != time.UTC {
		if _, offset = t.Zone(); offset%60 != 0 || max(offset, -offset) >= secondsPerDay {
			offset = 0
		}
	}
	local := t.Unix() + int64(offset)
	if local < firstTimestamp || local > lastTimestamp {
		return dst, false
	}
	elapsed := uint64(local + daysToUnix*secondsPerDay)
	year, month, day := civilDate(uint32(elapsed / secondsPerDay))
	second := uint32(elapsed % secondsPerDay)

	dst = append(dst, byte('0'+year/1000), byte('0'+year/100%10))
	dst = append(binary.LittleEndian.AppendUint64(dst, formatPairs(year%100, month, day, '-')), 'T')
	dst = binary.LittleEndian.AppendUint64(dst, formatPairs(second/3600, second/60%60, second%60, ':'))
	if nano := uint32(t.Nanosecond()); nano != 0 {
		dst = appendNanos(dst, nano)
	}
	if offset == 0 {
		return append(dst, 'Z'), true
	}
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	w := formatPairs(uint32(offset/3600), uint32(offset/60%60), 0, ':')
	return append(dst, sign, byte(w), byte(w>>8), ':', byte(w>>24), byte(w>>32)), true
}

// civilDate is the inverse of the count in parseDate. Both follow Neri and
// Schneider, "Euclidean affine functions and their application to calendar algorithms".
func civilDate(days uint32) (year, month, day uint32) {
	n := 4*days + 3
	ofCentury := n%daysPerEra | 3
	year = n/daysPerEra*100 + ofCentury/1461 - 400
	n = 2141*(ofCentury%1461/4) + 197913
	month, day = n>>16, n&0xffff/2141+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// formatPairs is the inverse of digitPairs.
func formatPairs(a, b, c uint32, separator uint64) uint64 {
	const pairs = 1 | 1<<24 | 1<<48
	w := uint64(a) | uint64(b)<<24 | uint64(c)<<48
	tens := w * 103 >> 10 & (0xf * pairs)
	return tens | (w-tens*10)<<8 | 0x3030*pairs | separator*(1<<16|1<<40)
}

// appendNanos appends a fraction that is not zero, without its trailing zeros.
func appendNanos(dst []byte, nano uint32) []byte {
	w := eightDigits(nano % 1e8)
	var digits [8]byte
	binary.LittleEndian.PutUint64(digits[:], w|'0'*eachByte)
	return append(append(dst, '.', byte('0'+nano/1e8)), digits[:8-bits.LeadingZeros64(w)/8]...)
}

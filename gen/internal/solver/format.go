package solver

import (
	"fmt"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

var formatSamples = map[wire.Format][]string{
	wire.DateTime:     {"2026-01-15T09:30:00Z", "2016-12-31T23:59:60Z"},
	wire.Date:         {"2026-01-15"},
	wire.Time:         {"09:30:00Z", "23:59:60Z"},
	wire.Duration:     {"PT30M"},
	wire.UUID:         {"3f2b8c1e-7a4d-4e9b-8c55-1d2e3f4a5b6c"},
	wire.URI:          {"https://example.com/"},
	wire.URIReference: {"https://example.com/", "/"},
	wire.Email:        {"user@example.com"},
	wire.IPv4:         {"192.0.2.1"},
	wire.IPv6:         {"2001:db8::1"},
}

// formatLanguage returns a pattern for the strings that have a format, so that
// formats can be compared with patterns and lengths. It is exact but for leap
// seconds: a generous pattern allows one in any minute, the other in none.
func formatLanguage(f wire.Format, generous bool) string {
	const (
		fourth = `(?:0[48]|[2468][048]|[13579][26])`
		date   = `(?:\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)` +
			`|(?:\d\d` + fourth + `|(?:00|` + fourth + `)00)-02-29)`
		minute  = `(?:[01]\d|2[0-3]):[0-5]\d`
		period  = `(?:\d+Y(?:\d+M)?(?:\d+D)?|\d+M(?:\d+D)?|\d+D)`
		seconds = `(?:\d+(?:\.\d+)?S)`
		timed   = `(?:T(?:\d+H(?:\d+M)?` + seconds + `?|\d+M` + seconds + `?|` + seconds + `))`
		atom    = "[-\\w!#$%&'*+/=?^`{|}~]+"
		label   = `[[:alnum:]](?:[-[:alnum:]]*[[:alnum:]])?`
	)
	second := `[0-5]\d`
	if generous {
		second += "|60"
	}
	clock := minute + `:(?:` + second + `)(?:\.\d+)?(?:[Zz]|[-+]` + minute + `)`
	return "^(?:" + map[wire.Format]string{
		wire.DateTime:     date + "[Tt]" + clock,
		wire.Date:         date,
		wire.Time:         clock,
		wire.Duration:     `P(?:` + period + timed + `?|` + timed + `|\d+W)`,
		wire.UUID:         `[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`,
		wire.URI:          uriLanguage(false),
		wire.URIReference: uriLanguage(true),
		wire.Email: `(?:` + atom + `(?:\.` + atom + `)*|"(?:[ !#-\[\]-~]|\\[ -~])*")` +
			`@(?:` + label + `(?:\.` + label + `)*|\[(?:` + ipv4Language + `|[Ii][Pp][Vv]6:` + ipv6Language() + `)\])`,
		wire.IPv4: ipv4Language,
		wire.IPv6: ipv6Language(),
	}[f] + ")$"
}

const (
	octetLanguage = `(?:\d|[1-9]\d|1\d\d|2[0-4]\d|25[0-5])`
	ipv4Language  = octetLanguage + `(?:\.` + octetLanguage + `){3}`
)

// ipv6Language follows IPv6address in RFC 3986.
func ipv6Language() string {
	const group = `[[:xdigit:]]{1,4}`
	upTo := func(n int) string {
		if n == 0 {
			return "::"
		}
		return fmt.Sprintf(`(?:(?:%s:){0,%d}%[1]s)?::`, group, n-1)
	}
	heads := []string{`(?:` + group + `:){6}`}
	for before := range 6 {
		heads = append(heads, fmt.Sprintf(`%s(?:%s:){%d}`, upTo(before), group, 5-before))
	}
	return `(?:(?:` + strings.Join(heads, "|") + `)(?:` + group + `:` + group + `|` + ipv4Language + `)|` + upTo(6) + group + `|` + upTo(7) + `)`
}

// uriLanguage follows URI, or URI-reference, in RFC 3986.
func uriLanguage(relative bool) string {
	const plain, scheme = `-\w.~!$&'()*+,;=`, `[A-Za-z][-+.[:alnum:]]*:`
	char := func(more string) string { return `(?:[` + plain + more + `]|%[[:xdigit:]]{2})` }
	host := `(?:\[(?:` + ipv6Language() + `|[Vv][[:xdigit:]]+\.[` + plain + `:]+)\]|` + char("") + `*)`
	segments := `(?:/` + char(":@/") + `*)?`
	rooted := `(?://(?:` + char(":") + `*@)?` + host + `(?::\d*)?` + segments + `|/(?:` + char(":@") + char(":@/") + `*)?)`
	start := scheme + rooted
	if relative {
		start = `(?:` + scheme + `)?` + rooted + `|` + char("@") + `+` + segments + `|`
	}
	return `(?:` + start + `|` + scheme + `(?:` + char(":@") + char(":@/") + `*)?)(?:\?` + char(":@/?") + `*)?(?:#` + char(":@/?") + `*)?`
}

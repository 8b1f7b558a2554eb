package example

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/wire"
)

var words = []string{"alpha", "bravo", "cedar", "delta", "ember", "fjord", "grove", "harbor", "indigo", "juniper"}

// byName has values for members, by how their names end.
var byName = []struct {
	endings, values []string
}{
	{[]string{"currency"}, []string{"EUR", "USD", "DKK", "JPY"}},
	{[]string{"country", "countrycode"}, []string{"DK", "US", "DE", "JP"}},
	{[]string{"language", "locale"}, []string{"en", "da", "de", "ja"}},
	{[]string{"version"}, []string{"1.4.2", "2.0.0", "0.9.17"}},
	{[]string{"phone"}, []string{"+1 202 555 0142", "+1 202 555 0187"}},
	{
		[]string{"description", "message", "note", "notes", "comment", "reason", "summary", "text", "title", "body"},
		[]string{"Checked and found in order.", "Sent again after a delay.", "Prêt à partir.", `Marked "urgent" by the sender.`},
	},
}

func (m *Maker) choose(options []string) string { return options[m.pick(len(options))] }

// text proposes a string, like the sample if there is one.
func (m *Maker) text(s *site, sample *jsonvalue.Value, unique bool) string {
	format := wire.NoFormat
	for _, n := range s.alternative.Always {
		format = max(format, n.Format)
	}
	if sample != nil && (format == wire.NoFormat || format == wire.URI || format == wire.URIReference || format == wire.Email) {
		if text, ok := m.renumber(s, sample.Str(), unique); ok || !unique {
			return text
		}
	}
	if format != wire.NoFormat {
		return m.formatted(format, unique)
	}
	text := m.named(s, unique)
	for _, n := range s.alternative.Always {
		if n.Pattern != nil && !n.Pattern.Matcher.Match(text) {
			if text = m.matching(n.Pattern); unique {
				text, _ = m.renumber(s, text, true)
			}
			break
		}
	}
	return text
}

func (m *Maker) named(s *site, unique bool) string {
	lower := strings.ToLower(s.name)
	if stem, ok := strings.CutSuffix(strings.TrimSuffix(lower, "s"), "id"); ok || unique {
		text, _ := m.renumber(s, strings.TrimPrefix(strings.TrimRight(stem, "_-")+"_1042", "_"), unique)
		return text
	}
	for ending, format := range map[string]wire.Format{"url": wire.URI, "uri": wire.URI, "email": wire.Email} {
		if strings.HasSuffix(lower, ending) {
			return m.formatted(format, false)
		}
	}
	for _, kind := range byName {
		for _, ending := range kind.endings {
			if strings.HasSuffix(lower, ending) {
				return m.choose(kind.values)
			}
		}
	}
	return m.choose(words)
}

var lastNumber = regexp.MustCompile(`(\d+)\D*$`)

// renumber varies the last number in a text, and reports whether there is one.
func (m *Maker) renumber(s *site, text string, unique bool) (string, bool) {
	span := lastNumber.FindStringSubmatchIndex(text)
	if span == nil || !m.varied {
		return text, span != nil
	}
	before, width, after := text[:span[2]], span[3]-span[2], text[span[3]:]
	n := m.rand.Int64()
	if unique {
		n = m.serial
		if long := before + strconv.FormatInt(n, 10) + after; m.writer.Holds(s.term, jsonvalue.String(long)) {
			return long, true
		}
	}
	digits := fmt.Sprintf("%0*d", width, n)
	return before + digits[len(digits)-width:] + after, true
}

func (m *Maker) formatted(format wire.Format, unique bool) string {
	n := int64(1 + m.pick(250))
	if unique {
		n = m.serial
	}
	moment := m.now().Add(-time.Duration(m.pick(30*24*60*60)) * time.Second)
	switch format {
	case wire.DateTime:
		return moment.Format(time.RFC3339)
	case wire.Date:
		return moment.Format(time.DateOnly)
	case wire.Time:
		return moment.Format("15:04:05Z")
	case wire.Duration:
		return fmt.Sprintf("PT%dM", n)
	case wire.UUID:
		return m.uuid()
	case wire.Email:
		return fmt.Sprintf("%s%d@example.com", m.choose(words), n)
	case wire.IPv4:
		return fmt.Sprintf("192.0.2.%d", n%255)
	case wire.IPv6:
		return fmt.Sprintf("2001:db8::%x", n%(1<<16))
	default:
		return fmt.Sprintf("https://example.com/%s/%d", m.choose(words), n)
	}
}

func (m *Maker) uuid() string {
	a, b := m.rand.Uint64(), m.rand.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>48&0x3fff|0x8000, b&(1<<48-1))
}

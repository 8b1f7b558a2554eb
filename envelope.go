package eventcontract

import (
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/eventcontract/eventcontract/internal/contract"
	"github.com/eventcontract/eventcontract/wire"
)

const (
	specVersion = "1.0"
	jsonType    = contract.JSONContentType
)

// yearOneZone marks a time that was decoded as 0001-01-01T00:00:00Z, which is
// .NET's default. Without the mark it would be Go's zero time, which means absent.
var yearOneZone = time.FixedZone("UTC", 0)

// HasTime reports whether the time attribute is present. Unlike Time.IsZero, it
// tells an absent time from one that a producer sent as the year 1.
func (e Envelope) HasTime() bool { return hasTime(e.Time) }

func hasTime(t time.Time) bool { return !t.IsZero() || t.Location() == yearOneZone }

func (e *Envelope) parseTime(text string) bool {
	t, ok := wire.ParseDateTime(text)
	if ok {
		e.setTime(t)
	}
	return ok
}

func (e *Envelope) setTime(t time.Time) {
	if e.Time = t; t.IsZero() {
		e.Time = t.In(yearOneZone)
	}
}

// matchingTimeText returns text if it stands for e.Time, and "" otherwise.
func (e *Envelope) matchingTimeText(text string) string {
	if t, ok := wire.ParseDateTime(text); ok && t.Equal(e.Time) {
		return text
	}
	return ""
}

// Equal reports whether two envelopes have the same attributes. Times are equal
// if they are the same instant, since Encode writes them in UTC. Package go-cmp
// calls it.
func (e Envelope) Equal(other Envelope) bool {
	for member := range memberNames {
		if field := e.field(member); field != nil && *field != *other.field(member) {
			return false
		}
	}
	return e.HasTime() == other.HasTime() && e.Time.Equal(other.Time) && slices.Equal(e.extensions, other.extensions)
}

// String identifies the event by its type, id and source.
func (e Envelope) String() string {
	return fmt.Sprintf("event %s id=%s source=%s", printable(e.Type, 200), printable(e.ID, 200), printable(e.Source, 200))
}

// Format prints [Envelope.String] for every verb, so that fmt never reaches a payload.
func (e Envelope) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, e.String()) }

// LogValue gives slog the type, id and source.
func (e Envelope) LogValue() slog.Value {
	return slog.GroupValue(
		slog.String("type", printable(e.Type, 200)),
		slog.String("id", printable(e.ID, 200)),
		slog.String("source", printable(e.Source, 200)))
}

// MarshalJSON writes the attributes as an event with no payload.
func (e Envelope) MarshalJSON() ([]byte, error) { return Message{Envelope: e}.MarshalJSON() }

// UnmarshalJSON reads the attributes of an event. If it fails, it leaves e unchanged.
func (e *Envelope) UnmarshalJSON(message []byte) error {
	m, err := Parse(message)
	if err == nil {
		*e = m.Envelope
	}
	return err
}

// mediaType returns a content type in lower case, without its parameters.
func mediaType(contentType string) string {
	if contentType == jsonType {
		return jsonType
	}
	media, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(media))
}

// isJSON reports whether data is a JSON value under this content type, which may be absent.
func isJSON(contentType string) bool {
	if contentType == jsonType {
		return true
	}
	media := mediaType(contentType)
	return media == "" || strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
}

// write adds the attributes to an open object. If timeText is not empty, it is
// written in place of e.Time.
func (e *Envelope) write(w *wire.Writer, timeText string) {
	e.writeFields(w, timeText)
	for i := range e.extensions {
		a := &e.extensions[i]
		if w.Key(a.name); a.value.kind == KindString {
			w.String(a.value.text)
		} else {
			w.Raw([]byte(a.value.text))
		}
	}
}

func (e *Envelope) writeTime(w *wire.Writer, text string) {
	if !hasTime(e.Time) {
		return
	}
	if w.Name(`"time":`); text == "" {
		w.Time(e.Time)
	} else {
		w.String(text)
	}
}

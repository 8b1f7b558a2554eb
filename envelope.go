package eventcontract

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/eventcontract/eventcontract/wire"
)

const (
	specVersion = "1.0"
	jsonType    = "application/json"
)

// yearOne marks a time that was read as 0001-01-01T00:00:00Z, the default of
// .NET, which would otherwise pass for no time at all.
var yearOne = time.FixedZone("UTC", 0)

// HasTime reports whether the time attribute is present.
func (e Envelope) HasTime() bool { return hasTime(e.Time) }

func hasTime(t time.Time) bool { return !t.IsZero() || t.Location() == yearOne }

func (e *Envelope) parseTime(text string) bool {
	t, ok := wire.ParseDateTime(text)
	if ok {
		e.setTime(t)
	}
	return ok
}

func (e *Envelope) setTime(t time.Time) {
	if e.Time = t; t.IsZero() {
		e.Time = t.In(yearOne)
	}
}

// spelling returns text if it spells the time, and otherwise nothing.
func (e *Envelope) spelling(text string) string {
	if t, ok := wire.ParseDateTime(text); ok && t.Equal(e.Time) {
		return text
	}
	return ""
}

// String identifies the event by its type, id and source.
func (e Envelope) String() string {
	return fmt.Sprintf("event %s id=%s source=%s", printable(e.Type, 200), printable(e.ID, 200), printable(e.Source, 200))
}

// Format prints [Envelope.String] whatever the verb, so that fmt does not reach a payload.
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

// UnmarshalJSON reads the attributes of an event.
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
	essence, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(essence))
}

// holdsJSON reports whether a payload of this content type is a JSON value.
func holdsJSON(contentType string) bool {
	if contentType == jsonType {
		return true
	}
	essence := mediaType(contentType)
	return essence == "" || strings.HasSuffix(essence, "/json") || strings.HasSuffix(essence, "+json")
}

// write adds the attributes to an open object. A timeText stands for e.Time.
func (e *Envelope) write(w *wire.Writer, timeText string) {
	e.writeFields(w, timeText)
	for _, a := range e.extensions {
		if w.Key(a.name); a.value.other == 0 {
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

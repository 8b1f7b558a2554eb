package wire

import (
	"regexp"
	"strconv"
	"testing"
	"time"
)

// These benchmarks compare each piece that wire implements for speed with the
// standard library's. A piece that stops winning should be deleted.

func BenchmarkPattern(b *testing.B) {
	for _, c := range []struct{ name, source, text string }{
		{"serial", `^[A-Z]{2}-[0-9]{6}$`, "AM-204817"},
		{"traceparent", `^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`, "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"},
		{"printable", `^[^\x00-\x1f]*$`, "e03a7c59-12d6-4b84-97fe-4c8b5a2d6e10"},
	} {
		pattern, standard := NewPattern(c.source), regexp.MustCompile(c.source)
		compare(b, c.name, func() { pattern.Match(c.text) }, func() { standard.MatchString(c.text) })
	}
}

func BenchmarkDateTime(b *testing.B) {
	const text = "2026-03-17T10:24:10.125+01:00"
	t, _ := ParseDateTime(text)
	buffer := make([]byte, 0, 64)
	compare(b, "parse", func() { ParseDateTime(text) }, func() { _, _ = time.Parse(time.RFC3339, text) })
	compare(b, "format", func() { AppendDateTime(buffer, t) }, func() { t.AppendFormat(buffer, time.RFC3339Nano) })
}

func BenchmarkWriteNumber(b *testing.B) {
	w := Writer{buf: make([]byte, 0, 64)}
	compare(b, "int", func() {
		w.Int(16000)
		w.buf = w.buf[:0]
	}, func() { strconv.AppendInt(w.buf, 16000, 10) })
	compare(b, "float", func() {
		w.Float(129.95)
		w.buf = w.buf[:0]
	}, func() { strconv.AppendFloat(w.buf, 129.95, 'f', -1, 64) })
}

func BenchmarkReadFloat(b *testing.B) {
	const text = "48.858370123456794"
	r := NewStringReader(text, Limits{})
	defer r.Close()
	compare(b, "long", func() {
		r.pos = 0
		r.Float()
	}, func() { _, _ = strconv.ParseFloat(text, 64) })
}

func compare(b *testing.B, name string, ours, standard func()) {
	b.Helper()
	for _, side := range []struct {
		name string
		call func()
	}{{"wire", ours}, {"standard", standard}} {
		b.Run(name+"/"+side.name, func(b *testing.B) {
			for b.Loop() {
				side.call()
			}
		})
	}
}

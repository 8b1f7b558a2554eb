package wire

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestDateTimesAgreeWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	check := func(day int64) {
		nano := random.Int64N(1e9)
		nano -= nano % int64(math.Pow10(random.IntN(10)))
		offset := (random.IntN(2*minutesPerDay-1) - minutesPerDay + 1) * random.IntN(2) * 60
		at := time.Unix(firstTimestamp+day*secondsPerDay+random.Int64N(secondsPerDay)-int64(offset), nano).In(time.FixedZone("", offset))
		want := at.Format(time.RFC3339Nano)

		text, written := AppendDateTime([]byte("x"), at)
		back, read := ParseDateTime(want)
		if _, backOffset := back.Zone(); !written || string(text) != "x"+want || !read || !back.Equal(at) || backOffset != offset {
			t.Fatalf("%s was written as %s and read as %s", want, text, back)
		}
	}
	const days = (lastTimestamp + 1 - firstTimestamp) / secondsPerDay
	for day := range int64(daysPerEra) {
		check(day)
	}
	for day := int64(days - 1); day > 0; day -= 97 {
		check(day)
	}
}

func TestParseDateTime(t *testing.T) {
	for text, want := range map[string]time.Time{
		"2016-12-31T23:59:60.25Z":         time.Date(2016, 12, 31, 23, 59, 59, 25e7, time.UTC),
		"2026-03-17T09:41:26+00:00":       time.Date(2026, 3, 17, 9, 41, 26, 0, time.UTC),
		"2026-03-17t09:41:26.9999999999z": time.Date(2026, 3, 17, 9, 41, 26, 999999999, time.UTC),
	} {
		got, ok := ParseDateTime(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, got)
	}
}

func TestAppendDateTimeBeyondRFC3339(t *testing.T) {
	noon := time.Date(1890, 5, 1, 12, 0, 0, 0, time.UTC)
	for _, offset := range []int{1172, secondsPerDay, -secondsPerDay} {
		text, ok := AppendDateTime(nil, noon.In(time.FixedZone("", offset)))
		assert.True(t, ok)
		assert.Equal(t, "1890-05-01T12:00:00Z", string(text))
	}
	for _, at := range []time.Time{time.Unix(firstTimestamp-1, 0), time.Unix(lastTimestamp+1, 0), time.Unix(math.MaxInt64, 0)} {
		text, ok := AppendDateTime(nil, at.UTC())
		assert.False(t, ok)
		assert.Empty(t, text)
	}
}

package eventcontract_test

import (
	"bytes"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
)

func TestAppendEncodeStaysWithinAnyBuffer(t *testing.T) {
	e := hearing()
	want, err := e.Encode()
	require.NoError(t, err)
	for size := range len(want) + 40 {
		block := bytes.Repeat([]byte{'#'}, size+32)
		got, err := e.AppendEncode(block[:0:size])
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
		require.Equal(t, strings.Repeat("#", 32), string(block[size:]))
	}
}

func TestEventsOutliveOtherWorkAndItsFaults(t *testing.T) {
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			kept := map[string]testedv1.Event{}
			for i := range 200 {
				e := hearing()
				e.Data.Notes = new(strings.Repeat("é\n"+strconv.Itoa(worker), i*3))
				e.SetExtension(testedv1.AttrTenantID, eventcontract.String(strconv.Itoa(i)))
				body, err := e.Encode()
				assert.NoError(t, err)
				_, err = testedv1.Decode(body[:len(body)*i/200])
				assert.Error(t, err)
				text := string(body)
				kept[text], err = testedv1.Decode(body)
				assert.NoError(t, err)
				clear(body)
				e.Data.Labels["\xff"] = ""
				assert.Error(t, e.Validate())
			}
			for want, e := range kept {
				body, err := e.Encode()
				assert.NoError(t, err)
				assert.Equal(t, want, string(body))
			}
		})
	}
	group.Wait()
}

func TestJudgingAnEnvelopeDoesNotIndexThePayload(t *testing.T) {
	items := "[" + strings.Repeat("1,", 1<<20) + "1]"
	for _, message := range [][]byte{
		edited(`"`+secret+`"}`, items+"}", `"data":`, `"gone":null,"data":`),
		edited(`"`+secret+`"}`, items+"}", `"data":`, `"Bad":[],"data":`),
		with(`"list":` + items),
		[]byte(items),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _ = completedv1.Decode(message)
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8*len(message)), "%.300s", message)
	}
}

// retained returns the bytes that stay reachable for each value that keep returns.
func retained[T any](keep func() T) int {
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second collection empties the pools.
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	kept := make([]T, 500)
	before := live()
	for i := range kept {
		kept[i] = keep()
	}
	after := live()
	runtime.KeepAlive(kept)
	return (after - before) / len(kept)
}

func TestAKeptAttributeDoesNotKeepItsMessage(t *testing.T) {
	message := edited(`"data":{`, `"subject":"s","trace":"t","large":"`+strings.Repeat("x", 10_000)+`","data":{"note":"`+strings.Repeat("y", 40_000)+`",`)
	decode := func() completedv1.Event {
		e, err := completedv1.Decode(message)
		require.NoError(t, err)
		return e
	}
	parse := func() eventcontract.Message {
		m, err := eventcontract.Parse(message)
		require.NoError(t, err)
		return m
	}
	for name, keep := range map[string]func() string{
		"id":        func() string { return decode().ID },
		"parsed id": func() string { return parse().ID },
		"subject":   func() string { return decode().Subject },
		"extension": func() string { v, _ := parse().Extension("trace"); return v.String() },
	} {
		assert.LessOrEqual(t, retained(keep), 640, name)
	}
	assert.LessOrEqual(t, retained(func() eventcontract.Envelope { return parse().Envelope }), 10_240+2048, "an envelope does not keep the payload")
	assert.LessOrEqual(t, retained(func() error {
		_, err := eventcontract.As[testedv1.Data](parse())
		return err
	}), 640, "an error does not keep the message")
}

func TestTheMemoryLimitAppliesToEveryWayIn(t *testing.T) {
	e := hearing()
	e.Data.Ears[0].Thresholds = slices.Repeat(e.Data.Ears[0].Thresholds, 1000)
	message, err := e.Encode()
	require.NoError(t, err)
	limits := eventcontract.Limits{MaxMemory: len(message) + 1000}
	m, err := limits.Parse(message)
	require.NoError(t, err)
	var attributes []attribute
	for name, value := range m.Attributes() {
		attributes = append(attributes, attribute{Name: name, Value: value.String()})
	}

	_, err = eventcontract.DecodeWithin[testedv1.Data](limits, message)
	assert.Equal(t, "limit, memory", summary(t, err))
	_, err = eventcontract.As[testedv1.Data](m)
	assert.Equal(t, "limit, memory", summary(t, err))
	_, err = eventcontract.DecodeDataWithin[testedv1.Data](limits, m.Body())
	assert.Equal(t, "limit, memory", summary(t, err))
	_, err = eventcontract.DecodeBinary[testedv1.Data](limits, attributes, m.Body())
	assert.Equal(t, "limit, memory", summary(t, err))

	var many strings.Builder
	for i := range 5000 {
		many.WriteString(`"a` + strconv.Itoa(i) + `":1,`)
	}
	_, err = limits.Parse(with(many.String() + `"z":1`))
	assert.Equal(t, "limit, memory", summary(t, err), "extension attributes count too")
}

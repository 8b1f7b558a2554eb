package eventcontract_test

import (
	"bytes"
	"runtime"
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

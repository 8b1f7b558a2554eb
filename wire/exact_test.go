package wire_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/wire"
)

// measurement is read and written as generated code would do it.
type measurement struct {
	total  float64
	peak   *float64
	series map[string][]float64
	exact  wire.ExactNumbers
}

var measurementShape = &wire.Shape{Members: []wire.Member{{Name: "total"}, {Name: "peak"}, {Name: "series"}}}

func readMeasurement(t *testing.T, text string) (v measurement) {
	t.Helper()
	pooled := wire.NewReader([]byte(text), wire.Limits{})
	r := pooled.Reader
	var o wire.Cursor
	for r.Next(&o, measurementShape) {
		switch o.Member {
		case 0:
			v.total = r.Float()
			wire.KeepExact(r, &v.exact, "total", v.total)
		case 1:
			v.peak = r.NewFloat(r.Float())
			wire.KeepExact(r, &v.exact, "peak", v.peak)
		case 2:
			r.BeginExact()
			v.series = wire.NewMap[[]float64](r)
			var m wire.Cursor
			for r.Next(&m, wire.MapShape) {
				wire.Put(r, v.series, r.Name(), wire.ReadSlice(r, (*wire.Reader).Float))
			}
			wire.KeepExact(r, &v.exact, "series", v.series)
		}
	}
	require.Nil(t, pooled.Close())
	return v
}

func (v measurement) String() string {
	pooled := wire.NewWriter(wire.Limits{}, true)
	defer pooled.Close()
	w := pooled.Writer
	w.Array()
	wire.UseExact(w, v.exact, "total", v.total)
	w.Float(v.total)
	if v.peak != nil {
		wire.UseExact(w, v.exact, "peak", v.peak)
		w.Float(*v.peak)
	}
	if v.series != nil {
		wire.UseExact(w, v.exact, "series", v.series)
		w.Object()
		for name, items := range wire.SortedEntries(w, v.series) {
			w.Key(name)
			w.Array()
			for _, item := range items {
				w.Float(item)
			}
			w.EndArray()
		}
		w.EndObject()
	}
	w.EndArray()
	text, _ := w.Finish()
	return string(text)
}

func TestRoundedNumbersAreWrittenAsTheyWereReadUntilTheyChange(t *testing.T) {
	v := readMeasurement(t, `{"total":90071992547409.93,"peak":0.10000000000000001}`)
	assert.Equal(t, `[90071992547409.93,0.10000000000000001]`, v.String())
	v.total = *v.peak
	assert.Equal(t, `[0.1,0.10000000000000001]`, v.String())
	*v.peak = 2.5
	assert.Equal(t, `[0.1,2.5]`, v.String())
}

func TestRoundedNumbersSurviveChangesToTheirSlice(t *testing.T) {
	v := readMeasurement(t, `{"series":{"a":[9007199254740993, 7, 1e-400, 0.5]}}`)
	v.series["b"] = append(v.series["a"][:1:1], 3)
	v.series["a"] = v.series["a"][1:]
	v.series["a"] = slices.DeleteFunc(v.series["a"], func(f float64) bool { return f == 7 })
	slices.Sort(v.series["a"])
	assert.Equal(t, `[0,{"a":[1e-400,0.5],"b":[9007199254740993,3]}]`, v.String())
}

func TestANewNumberDoesNotGetTheDigitsOfItsNeighbour(t *testing.T) {
	v := readMeasurement(t, `{"series":{"a":[0.10000000000000001, 7, 1e-400, 9007199254740993]}}`)
	unchanged := v
	v.series = map[string][]float64{"a": slices.Clone(v.series["a"]), "b": {0}}
	v.series["a"][1] = 0.1
	assert.Equal(t, `[0,{"a":[0.10000000000000001,0.1,1e-400,9007199254740993],"b":[0]}]`, v.String())
	slices.Reverse(unchanged.series["a"])
	assert.Equal(t, `[0,{"a":[9007199254740993,1e-400,7,0.10000000000000001]}]`, unchanged.String())
}

func TestNumbersThatRoundToOneFloatKeepTheirPlaces(t *testing.T) {
	v := readMeasurement(t, `{"series":{"z":[0.1, 0.10000000000000001], "\u0061":[0.10000000000000002e0,0.100000000000000001,0.1]}}`)
	assert.Equal(t, `[0,{"a":[0.10000000000000002,0.100000000000000001,0.1],"z":[0.1,0.10000000000000001]}]`, v.String())
	delete(v.series, "a")
	v.series["z"][0] = 4
	assert.Equal(t, `[0,{"z":[4,0.10000000000000001]}]`, v.String())
}

func TestTheMemoryLimitMayEndWhileRoundedNumbersAreKept(t *testing.T) {
	const message = `[[0.10000000000000001]]`
	readNumbers := func(r *wire.Reader) []float64 {
		r.BeginExact()
		numbers := wire.ReadSlice(r, (*wire.Reader).Float)
		wire.KeepExact(r, nil, "", numbers)
		return numbers
	}
	for limit := 1; ; limit++ {
		r := wire.NewReader([]byte(message), wire.Limits{MaxMemory: limit})
		wire.ReadSlice(r.Reader, readNumbers)
		fault := r.Close()
		if fault == nil {
			return
		}
		require.Equal(t, wire.TooLarge, fault.Class)
	}
}

func TestLongFractionsAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20_000 {
		f := random.Float64() * math.Pow10(random.IntN(20)-3)
		if i%10 == 0 { // floats are closer together below a power of two
			f = math.Float64frombits(math.Float64bits(math.Ldexp(1, random.IntN(60)-8)) + random.Uint64N(5) - 2)
		}
		digits := []byte(strconv.FormatFloat(f, 'f', -1, 64))
		switch digit := byte('0' + random.IntN(10)); random.IntN(3) {
		case 0:
			digits[len(digits)-1] = digit
		case 1:
			digits = append(digits, digit)
		}
		text := string(digits)
		if !modestNumber.MatchString(text) {
			continue
		}
		want, _ := strconv.ParseFloat(text, 64)
		v := readMeasurement(t, `{"total":`+text+`}`)
		require.Equal(t, math.Float64bits(want), math.Float64bits(v.total), text)
		require.Equal(t, string(wire.AppendCanonical(nil, []byte("["+text+"]"))), string(wire.AppendCanonical(nil, []byte(v.String()))))
	}
}

func FuzzExactNumbers(f *testing.F) {
	f.Add("0.1", "0.10000000000000001", "1e-1")
	f.Add("9007199254740993", "-0", "-1e-400")
	f.Add("1234567.12345678", "0.00000001", "4.9e-324")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		for _, text := range []string{a, b, c} {
			if _, fits := read(text, (*wire.Reader).Float); !fits || !modestNumber.MatchString(text) {
				t.Skip()
			}
		}
		series := fmt.Sprintf(`{"y":[%s,%s],"x":[%s, %[1]s, %s]}`, a, b, c)
		v := readMeasurement(t, fmt.Sprintf(`{"total":%s,"series":%s,"peak":%s}`, a, series, b))
		want := fmt.Sprintf("[%s,%s,%s]", a, b, series)
		assert.Equal(t, string(wire.AppendCanonical(nil, []byte(want))), string(wire.AppendCanonical(nil, []byte(v.String()))))
	})
}

func TestACopiedPointerOrMapKeepsItsRoundedNumbers(t *testing.T) {
	read := readMeasurement(t, `{"peak":9007199254740993,"series":{"a":[0.10000000000000001]}}`)
	copied := measurement{peak: read.peak, series: read.series}
	runtime.GC()
	assert.Equal(t, `[0,9007199254740993,{"a":[0.10000000000000001]}]`, copied.String())
	unrelated := measurement{peak: new(*read.peak), series: map[string][]float64{"a": {0.1}}}
	assert.Equal(t, `[0,9.007199254740992e+15,{"a":[0.1]}]`, unrelated.String())
}

func TestNumbersThatFloatHoldsLeaveNoTrace(t *testing.T) {
	for text, want := range map[string]float64{"0.30000000000000004": 0.30000000000000004, "1.500000000000000000": 1.5, "1E22": 1e22} {
		assert.Equal(t, measurement{total: want}, readMeasurement(t, `{"total":`+text+`}`), text)
	}
}

func TestARequiredTimeMustBeSetOrRead(t *testing.T) {
	accepts := func(v time.Time, strict bool) bool {
		w := wire.NewWriter(wire.Limits{}, strict)
		defer w.Close()
		w.RequiredTime(v)
		_, fault := w.Finish()
		return fault == nil
	}
	for _, forgotten := range []time.Time{{}, time.Time{}.UTC(), time.Time{}.In(time.FixedZone("CET", 3600))} {
		assert.False(t, accepts(forgotten, true))
		assert.True(t, accepts(forgotten, false))
	}
	for _, text := range []string{`"0001-01-01T00:00:00Z"`, `"0001-01-01T01:00:00+01:00"`} {
		v, _ := read(text, (*wire.Reader).Time)
		assert.True(t, v.IsZero())
		assert.True(t, accepts(v, true), text)
	}
}

func readBase64(t *testing.T, text string) []byte {
	t.Helper()
	r := wire.NewReader([]byte(text), wire.Limits{})
	v := wire.ReadText(r.Reader, wire.Base64Text(), nil)
	wire.KeepExact(r.Reader, nil, "", v)
	require.Nil(t, r.Close())
	return v
}

func TestAShortValueWithAKeptTextIsCollected(t *testing.T) {
	values := make([]weak.Pointer[byte], 1000)
	for i := range values {
		values[i] = weak.Make(&readBase64(t, `"aGk"`)[0])
	}
	runtime.GC()
	runtime.GC()
	alive := slices.DeleteFunc(values, func(p weak.Pointer[byte]) bool { return p.Value() == nil })
	assert.Less(t, len(alive), 100)
}

func TestTheTextOfAnEmptySliceDoesNotReachOtherValues(t *testing.T) {
	require.Empty(t, readBase64(t, `"\n"`))
	w := wire.NewWriter(wire.Limits{}, true)
	defer w.Close()
	unrelated := readBase64(t, `""`)
	wire.UseExact(w.Writer, wire.ExactNumbers{}, "", unrelated)
	wire.WriteText(w.Writer, wire.Base64Text(), unrelated, nil)
	text, fault := w.Finish()
	require.Nil(t, fault)
	assert.Equal(t, `""`, string(text))
}

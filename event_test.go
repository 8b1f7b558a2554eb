package eventcontract_test

import (
	"encoding/json"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	approvedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1"
)

func hearing() testedv1.Event {
	return testedv1.New("https://example.com/clinic", testedv1.Data{
		TestID:    "2F91C6D8-7a03-4e5b-8c14-d6b9e0a3f572",
		StartedAt: time.Date(2026, 3, 17, 10, 12, 45, 123456789, time.UTC),
		Device:    testedv1.Device{Model: "Audiomètre \"300\"", Serial: "AM-204817"},
		Ears: []testedv1.Ear{{Side: testedv1.EarSideLeft, Thresholds: []testedv1.Threshold{
			{Frequency: 500, Level: new(22.5), Conduction: testedv1.ThresholdConductionAir},
			{Frequency: 4000, Conduction: testedv1.ThresholdConductionBone, Masked: new(false)},
		}}},
		Outcome: testedv1.Outcome{Referred: &testedv1.Referred{
			Kind: testedv1.ReferredKindReferred, Specialty: testedv1.ReferredSpecialtyAudiology,
		}},
		AmbientNoise: eventcontract.Null[float64](),
		Labels:       map[string]string{"room": "2", "campaign": "spring", "": "\x00"},
	})
}

func invoice() approvedv1.Event {
	e := approvedv1.New("https://example.com/erp", approvedv1.Data{InvoiceID: "inv_1042", Status: approvedv1.StatusApproved, Sequence: 42})
	e.Subject = "invoices/inv_1042"
	return e
}

func TestWhatIsEncodedDecodesEqual(t *testing.T) {
	e := hearing()
	e.SetExtension(testedv1.AttrTenantID, eventcontract.String("tenant_17"))
	body, err := e.Encode()
	require.NoError(t, err)
	again, err := e.AppendEncode([]byte("> "))
	require.NoError(t, err)
	assert.Equal(t, "> "+string(body), string(again))

	decoded, err := testedv1.Decode(body)
	require.NoError(t, err)
	assert.Equal(t, e, decoded)
	assert.Equal(t, []string{"tenant_17"}, decoded.TenantClaims())
	key, _, err := decoded.AppendKey(nil)
	require.NoError(t, err)
	assert.Equal(t, `["2f91c6d8-7a03-4e5b-8c14-d6b9e0a3f572"]`, string(key))
}

func TestEncodeRefusesWhatTheContractForbids(t *testing.T) {
	for want, spoil := range map[string]func(*testedv1.Event){
		"envelope, /source required":                    func(e *testedv1.Event) { e.Source = "" },
		"envelope, /type const":                         func(e *testedv1.Event) { e.Type = completedv1.Type },
		"envelope, /time format":                        func(e *testedv1.Event) { e.Time = e.Time.AddDate(9000, 0, 0) },
		"envelope, /tenantid utf8":                      func(e *testedv1.Event) { e.SetExtension("tenantid", eventcontract.String("\xff")) },
		"envelope, /token undeclared":                   func(e *testedv1.Event) { e.SetExtension("token", eventcontract.String(secret)) },
		"envelope, /data propertyNames":                 func(e *testedv1.Event) { e.SetExtension("data", eventcontract.Int(1)) },
		"envelope, /subject undeclared":                 func(e *testedv1.Event) { e.Subject = secret },
		"payload, /data/ears/0/side enum":               func(e *testedv1.Event) { e.Data.Ears[0].Side = "" },
		"payload, /data/ears minItems":                  func(e *testedv1.Event) { e.Data.Ears = nil },
		"payload, /data/ears/0/thresholds/0/level type": func(e *testedv1.Event) { e.Data.Ears[0].Thresholds[0].Level = new(math.NaN()) },
		"payload, /data/ambientNoise maximum":           func(e *testedv1.Event) { e.Data.AmbientNoise = eventcontract.Some(140.5) },
		"payload, /data/ambientNoise oneOf":             func(e *testedv1.Event) { e.Data.AmbientNoise.Value = new(1.0) },
		"payload, /data/labels/* utf8":                  func(e *testedv1.Event) { e.Data.Labels[secret] = secret + "\xff" },
		"payload, /data/labels utf8":                    func(e *testedv1.Event) { e.Data.Labels["\xff"] = "" },
		"payload, /data/outcome oneOf":                  func(e *testedv1.Event) { e.Data.Outcome.Passed = &testedv1.Passed{} },
		"payload, /data/outcome/specialty enum":         func(e *testedv1.Event) { e.Data.Outcome.Referred.Specialty = "" },
		"payload, /data/device/serial pattern, /data/notes maxLength": func(e *testedv1.Event) {
			e.Data.Device.Serial, e.Data.Notes = secret, new(strings.Repeat("é", 2001))
		},
		"limit, size": func(e *testedv1.Event) { e.Data.Notes = new(strings.Repeat("x", 16<<20)) },
	} {
		e := hearing()
		spoil(&e)
		out, err := e.AppendEncode([]byte("kept"))
		assert.Equal(t, want, summary(t, err))
		assert.Equal(t, "kept", string(out))
	}
}

func TestEncodePassesOnWhatWasReadButNeverAReadOnlyAttribute(t *testing.T) {
	e, err := completedv1.Decode(edited(`"data":`, `"trace":"a","data":`, "10:24:10Z", "12:24:10+02:00", "application/json", "Application/JSON; charset=utf-8"))
	require.NoError(t, err)
	body, err := e.Encode()
	require.NoError(t, err)
	assert.Equal(t, string(with(`"trace":"a"`)), string(body))

	changed := e
	changed.SetExtension("trace", eventcontract.String("b"))
	_, err = changed.Encode()
	assert.Equal(t, "envelope, /trace undeclared", summary(t, err))
	trace, _ := e.Extension("trace")
	assert.Equal(t, "a", trace.String(), "copies of an event share nothing that changes")

	e, err = completedv1.Decode(with(`"subject":"s"`))
	require.NoError(t, err)
	require.NoError(t, e.Validate())
	_, err = e.Encode()
	assert.Equal(t, "envelope, /subject readOnly", summary(t, err))
}

func TestNewValuesOfAnOpenEnumCanBePassedOn(t *testing.T) {
	body, err := hearing().Encode()
	require.NoError(t, err)
	later := strings.Replace(string(body), "audiology", "neurology", 1)
	e, err := testedv1.Decode([]byte(later))
	require.NoError(t, err)
	assert.False(t, e.Data.Outcome.Referred.Specialty.Known())
	body, err = e.Encode()
	require.NoError(t, err)
	assert.Equal(t, later, string(body))

	other := hearing()
	other.Data.Outcome.Referred.Specialty = e.Data.Outcome.Referred.Specialty
	body, err = other.Encode()
	require.NoError(t, err)
	assert.Contains(t, string(body), "neurology")
}

func TestCausedBy(t *testing.T) {
	first, err := completedv1.Decode([]byte(screening))
	require.NoError(t, err)
	second := invoice().CausedBy(first.Envelope)
	third := second.CausedBy(second.Envelope)
	_, err = third.Encode()
	require.NoError(t, err)

	cause, _ := third.Extension("causationid")
	flow, _ := third.Extension("correlationid")
	assert.Equal(t, []string{second.ID, first.ID}, []string{cause.String(), flow.String()})
	assert.NotEqual(t, second.ID, third.ID)

	first.SetExtension("correlationid", eventcontract.Int(88))
	flow, _ = invoice().CausedBy(first.Envelope).Extension("correlationid")
	assert.Equal(t, eventcontract.Int(88), flow)
}

func TestEncodingJSONValidatesAndKeepsTheTargetOnError(t *testing.T) {
	var holder struct {
		Event  completedv1.Event
		Device testedv1.Device
	}
	require.NoError(t, json.Unmarshal([]byte(`{"Event":`+screening+`,"Device":{"model":"m","serial":"AM-204817","x":1}}`), &holder))
	err := json.Unmarshal([]byte(`{"Device":{"model":"other"}}`), &holder)
	assert.Equal(t, "payload, /serial required", summary(t, err))
	assert.Equal(t, "envelope, type", summary(t, json.Unmarshal([]byte(`{"Event":null}`), &holder)))

	text, err := json.Marshal(holder)
	require.NoError(t, err)
	assert.JSONEq(t, `{"Event":`+screening+`,"Device":{"model":"m","serial":"AM-204817","x":1}}`, string(text))
}

func TestAllocations(t *testing.T) {
	if raceDetector() {
		t.Skip("the race detector empties pools at random")
	}
	message := []byte(screening)
	e, h := completedv1.New(source, completedv1.Data{ID: 7}), hearing()
	body, err := h.Encode()
	require.NoError(t, err)
	buffer := body[:0:len(body)]
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { _, _ = completedv1.Decode(message) }), 1.0)
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { _, _ = e.Encode() }), 1.0)
	assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = h.AppendEncode(buffer) }))
}

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestDeleteExtensionLeavesCopiesAlone(t *testing.T) {
	e, err := completedv1.Decode(with(`"a":1,"b":2`))
	require.NoError(t, err)
	changed := e
	changed.DeleteExtension("a")
	for want, event := range map[string]completedv1.Event{`"a":1,"b":2`: e, `"b":2`: changed} {
		body, err := event.Encode()
		require.NoError(t, err)
		assert.Equal(t, string(with(want)), string(body))
	}
}

func TestValidateForEncodeGivesTheErrorOfEncode(t *testing.T) {
	require.NoError(t, hearing().ValidateForEncode())
	for _, edit := range []func(*testedv1.Event){
		func(e *testedv1.Event) { e.SetExtension("token", eventcontract.String(secret)) },
		func(e *testedv1.Event) { e.Data.StartedAt = time.Time{} },
		func(e *testedv1.Event) { e.Data.Outcome.Referred.Specialty = "" },
	} {
		e := hearing()
		edit(&e)
		_, err := e.Encode()
		require.Error(t, err)
		assert.Equal(t, err, e.ValidateForEncode())
	}
}

func TestAppendKeyReportsAKeyThatCannotBeWritten(t *testing.T) {
	e := invoice()
	e.Data.InvoiceID = secret + "\xff"
	key, ok, err := e.AppendKey([]byte("kept"))
	assert.Equal(t, "payload, /data utf8", summary(t, err))
	assert.Equal(t, "kept", string(key))
	assert.False(t, ok)

	_, ok, err = eventcontract.New("/s", ping(true)).AppendKey(nil)
	require.NoError(t, err)
	assert.False(t, ok, "the type has no key")
}

func TestNewMakesRandomUUIDs(t *testing.T) {
	seen := map[string]bool{}
	for range 1000 {
		id := invoice().ID
		require.Regexp(t, `^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`, id)
		seen[id] = true
	}
	assert.Len(t, seen, 1000)
}

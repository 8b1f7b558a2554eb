package probe

import (
	"encoding/json"
	"math"
	"math/big"
	"net"
	"net/netip"
	"net/url"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

type (
	Audit struct {
		By   string `json:"by"`
		Name int    `json:"name"`
	}
	Left        struct{ Both string }
	Right       struct{ Both int }
	Page[T any] struct{ Items []T }
	Tags        []string
	Blob        []byte
	Userinfo    struct{ N int } // net/url has one too
	Level       int
	Order       struct {
		Name string `json:"name" jsonschema:"maxLength=9"`
		*Audit
		Left
		Right
		Parent   *Order
		Note     *string   `json:"note,omitempty"`
		Deep     *[]*int   `json:",omitempty"`
		Status   *string   `jsonschema:"enum=open"`
		Marked   *Left     `jsonschema:"nullable"`
		Quoted   *int64    `json:",string"`
		At       time.Time `json:",omitzero"`
		Tags     Tags
		Blob     Blob
		Fixed    [2]byte
		ByNumber map[int]*Left
		Any      map[string]any
		Big      uint64
		Exact    json.Number
		Raw      json.RawMessage
		Huge     *big.Int
		IP       net.IP
		Addr     netip.Addr
		URL      url.URL
		Level    Level
		Ints     Page[int]
		Lefts    Page[*Left]
		Ours     Userinfo
		Theirs   url.Userinfo
		Skipped  chan int `json:"-"`
	}
)

func (Level) MarshalText() ([]byte, error) { return []byte("high"), nil }

func TestTheDraftAcceptsTheTypesOwnJSON(t *testing.T) {
	text, err := draft(reflect.TypeFor[Order](), map[string]string{reflect.TypeFor[Order]().PkgPath() + ".Order.Parent": "The order before."})
	require.NoError(t, err)
	d, err := schema.Parse("draft.json", text)
	require.NoError(t, err)
	assert.Empty(t, d.Warnings)
	assert.Equal(t, "The order before.", d.Root.Property("Parent").Description)
	assert.Equal(t, "uint64", d.Root.Property("Big").GoType)
	validator, err := d.Reference(true)
	require.NoError(t, err)

	full := Order{
		Audit: &Audit{}, Parent: &Order{}, Note: new("n"), Deep: new([]*int{nil}), Status: new("open"), Marked: &Left{}, Quoted: new(int64(1)),
		At: time.Unix(0, 0), Tags: Tags{"a"}, Blob: Blob{1}, ByNumber: map[int]*Left{-1: nil, 1: {}}, Any: map[string]any{"a": nil},
		Big: math.MaxUint64, Exact: "1.50", Raw: []byte("[1]"), Huge: big.NewInt(1), IP: net.IPv6loopback, Lefts: Page[*Left]{[]*Left{nil}},
	}
	for _, value := range []Order{{}, {Deep: new([]*int(nil))}, full} {
		written, err := json.Marshal(value)
		require.NoError(t, err)
		assert.NoError(t, validator.Validate(written))
	}

	for member, wrong := range map[string]string{"name": `"longer than nine"`, "note": "null", "Tags": "[1]", "Level": "1", "Ints": `{"Items":["a"]}`} {
		var object map[string]json.RawMessage
		written, _ := json.Marshal(full)
		require.NoError(t, json.Unmarshal(written, &object))
		object[member] = json.RawMessage(wrong)
		written, _ = json.Marshal(object)
		assert.Error(t, validator.Validate(written), member)
	}
}

func TestATypeWithNoJSONIsAnError(t *testing.T) {
	_, err := draft(reflect.TypeFor[struct{ C chan int }](), nil)
	assert.ErrorContains(t, err, "unsupported type chan int")
}

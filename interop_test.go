package eventcontract_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	approvedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1"
	approvedv2 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v2"
	"github.com/eventcontract/eventcontract/internal/contract"
)

// version is one generated package, with the folder of its schemas.
type version struct {
	dir, schema string
	data        reflect.Type
	reencode    func(message []byte) ([]byte, error) // Decode, then Encode
}

func versionOf[T eventcontract.Payload[T]](dir, schema string) version {
	return version{dir, schema, reflect.TypeFor[T](), func(message []byte) ([]byte, error) {
		e, err := eventcontract.Decode[T](message)
		if err != nil {
			return nil, err
		}
		if slices.Contains(contract.Of[T]().ReadOnly, "subject") {
			e.Subject, e.DataSchema = "", ""
		}
		return e.Encode()
	}}
}

var versions = []version{
	versionOf[completedv1.Data]("schemas/screening/completed/v1", completedv1.Schema),
	versionOf[approvedv1.Data]("examples/catalog/schemas/invoice/approved/v1", approvedv1.Schema),
	versionOf[approvedv2.Data]("examples/catalog/schemas/invoice/approved/v2", approvedv2.Schema),
	versionOf[testedv1.Data]("examples/catalog/schemas/hearing/tested/v1", testedv1.Schema),
}

// written returns the version's examples as Encode writes them.
func (v version) written(t testing.TB) (events [][]byte) {
	names, _ := filepath.Glob(filepath.Join(v.dir, "examples", "*.json"))
	require.NotEmpty(t, names)
	for _, name := range names {
		message, err := os.ReadFile(name)
		require.NoError(t, err)
		message, err = v.reencode(message)
		require.NoError(t, err, name)
		events = append(events, message)
	}
	return events
}

func TestTheSDKReadsWhatWeWriteAndWeReadWhatItWrites(t *testing.T) {
	for _, v := range versions {
		for _, ours := range v.written(t) {
			var e event.Event
			require.NoError(t, json.Unmarshal(ours, &e))
			require.NoError(t, e.Validate())
			theirs, err := json.Marshal(e)
			require.NoError(t, err)
			again, err := v.reencode(theirs)
			require.NoError(t, err)
			assert.JSONEq(t, string(ours), string(again))
		}
	}
}

func TestStockStructsReadOurPayloads(t *testing.T) {
	for _, v := range versions {
		t.Run(v.dir, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			schema, types, main := filepath.Join(dir, "data.json"), filepath.Join(dir, "types.go"), filepath.Join(dir, "main.go")
			require.NoError(t, os.WriteFile(schema, []byte(v.schema), 0o600))
			goCommand(t, "", "tool", "go-jsonschema", "--package", "main", "--resolve-extension", ".json", "--output", types, schema)
			require.NoError(t, os.WriteFile(main, []byte(`package main
				import ("encoding/json"; "log"; "os")
				func main() {
					for in := json.NewDecoder(os.Stdin); in.More(); {
						var e struct{ Data Data }
						if err := in.Decode(&e); err != nil { log.Fatal(err) }
						json.NewEncoder(os.Stdout).Encode(e.Data)
					}
				}`), 0o600))
			events := v.written(t)
			out := strings.Split(goCommand(t, string(slices.Concat(events...)), "run", main, types), "\n")
			for i, message := range events {
				var sent struct{ Data map[string]json.RawMessage }
				var read map[string]json.RawMessage
				require.NoError(t, json.Unmarshal(message, &sent))
				require.NoError(t, json.Unmarshal([]byte(out[i]), &read))
				for _, name := range describe(t, v.schema).Required {
					assert.JSONEq(t, string(sent.Data[name]), string(read[name]), name)
				}
			}
		})
	}
}

func goCommand(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	var problems strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &problems
	out, err := cmd.Output()
	require.NoError(t, err, problems.String())
	return string(out)
}

// object is the part of a schema that reflection can tell.
type object struct {
	Properties map[string]json.RawMessage
	Required   []string
	Defs       map[string]object `json:"$defs"`
}

func describe(t *testing.T, schema string) (o object) {
	require.NoError(t, json.Unmarshal([]byte(schema), &o))
	return o
}

func TestReflectionAgreesWithTheSchemas(t *testing.T) {
	compared := 0
	for _, v := range versions {
		text, err := json.Marshal(new(jsonschema.Reflector).ReflectFromType(v.data))
		require.NoError(t, err)
		declared := describe(t, v.schema)
		for name, got := range describe(t, string(text)).Defs {
			want := declared.Defs[strings.ToLower(name)]
			if name == "Data" {
				want = declared
			}
			if want.Properties != nil {
				assert.ElementsMatch(t, slices.Collect(maps.Keys(want.Properties)), slices.Collect(maps.Keys(got.Properties)), name)
				assert.ElementsMatch(t, want.Required, got.Required, name)
				compared++
			}
		}
	}
	assert.Greater(t, compared, len(versions), "nested structs are compared too")
}

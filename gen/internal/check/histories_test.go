package check

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/emit"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
)

var histories = flag.Int("histories", 12, "how many random histories to release; 12 cover every mode and tolerance")

const (
	revisionsPerHistory = 4
	editsPerRevision    = 30
	valuesPerMember     = 12
)

// policyFile is the content of a policy.json.
type policyFile struct {
	Compatibility string   `json:"compatibility"`
	Tolerate      []string `json:"tolerate"`
	OldestReader  int      `json:"oldestReader,omitempty"`
	OldestWriter  int      `json:"oldestWriter,omitempty"`
}

// releasedRevision is a revision of a random history, with its generated package.
type releasedRevision struct {
	pkg      string
	payload  *shape
	policy   policyFile
	accepted []string // the payload members that have an accepted break
}

// exchange asks the driver to have one package write a payload and another read the event.
type exchange struct {
	Writer, Reader string
	Payload        json.RawMessage
	promised       bool // the policy promises that the reader accepts the event
}

// TestNoValueContradictsAPassingCheck releases random histories, in which an edit
// is kept only if check passes or its break is accepted. The generated writer of
// each revision then sends events to the generated reader of every other.
func TestNoValueContradictsAPassingCheck(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles generated code")
	}
	module := t.TempDir()
	var packages []string
	var exchanges []exchange
	revisions := map[string]releasedRevision{}
	for seed := range *histories {
		r := random{rand.New(rand.NewPCG(uint64(seed), 12))}
		released := releaseHistory(t, r, seed, module)
		for _, revision := range released {
			packages, revisions[revision.pkg] = append(packages, revision.pkg), revision
		}
		exchanges = append(exchanges, exchangesOf(r, released)...)
	}
	kept, refused := 0, 0
	for i, outcome := range runDriver(t, module, packages, exchanges) {
		switch e := exchanges[i]; {
		case outcome == "unwritten":
			require.Contains(t, string(e.Payload), "foreign", "%s cannot write a value of its own schema", e.Writer)
		case e.promised:
			kept++
			writer, reader := revisions[e.Writer], revisions[e.Reader]
			if outcome != "read" {
				t.Fatalf("%s %+v wrote %s, and %s %+v refused it: %s\nwriter: %s\nreader: %s",
					e.Writer, writer.policy, e.Payload, e.Reader, reader.policy, outcome, writer.payload.text(), reader.payload.text())
			}
		case outcome != "read":
			refused++
		}
	}
	t.Logf("%d promised exchanges succeeded, and %d that were not promised failed", kept, refused)
	assert.Greater(t, kept, 300**histories)
	assert.Greater(t, refused, 10**histories, "the edits must be able to break readers")
}

// releaseHistory releases the revisions of one random version, and generates a package for each.
func releaseHistory(t *testing.T, r random, seed int, module string) (released []releasedRevision) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "schemas/catalog.json"), []byte(`{"typePrefix": "com.example"}`))
	tolerances := [][]string{{}, {"members"}, {"enumValues"}, {"members", "enumValues"}}
	policy := policyFile{Compatibility: []string{"full", "backward", "forward"}[seed%3], Tolerate: tolerances[seed%4]}
	payload := &shape{Type: []string{"object"}, Properties: map[string]*shape{}}
	for i := range 8 {
		payload.Properties[fmt.Sprint("m", i)] = r.shape(2)
	}
	for number := 1; number <= revisionsPerHistory; number++ {
		if number > 2 {
			policy.OldestReader, policy.OldestWriter = r.IntN(number), r.IntN(number)
			if r.chance(4) {
				policy.Tolerate = pick(r, tolerances)
			}
		}
		v, breaks := checkRevision(t, dir, payload, policy)
		for attempt := 0; number > 1 && attempt < editsPerRevision; attempt++ {
			edited := payload.clone()
			r.edit(edited.Properties[fmt.Sprint("m", r.IntN(8))])
			if _, more := checkRevision(t, dir, edited, policy); more == nil || attempt == 0 && r.chance(2) {
				payload = edited
			}
		}
		if number > 1 {
			payload = payload.clone()
			payload.Properties[fmt.Sprint("since", number)] = r.shape(0) // so that there is always something to release
			v, breaks = checkRevision(t, dir, payload, policy)
		}
		revision := releasedRevision{pkg: fmt.Sprintf("h%dr%d", seed, number), payload: payload, policy: policy}
		for _, b := range breaks {
			revision.accepted = append(revision.accepted, strings.Split(b.finding.Change.Pointer+"/", "/")[1])
		}
		next, err := v.NextRelease(Accept(breaks, v.ID, "A test."))
		require.NoError(t, err)
		require.NoError(t, catalog.WriteReleases([]*catalog.PendingRelease{next}))
		_, breaks = checkRevision(t, dir, payload, policy)
		require.Empty(t, Findings(breaks), "%s has findings straight after its release", revision.pkg)
		generatePackage(t, v, filepath.Join(module, revision.pkg))
		released = append(released, revision)
	}
	return released
}

// checkRevision saves the working files of a/b/v1, and returns its breaks other than warnings.
func checkRevision(t *testing.T, dir string, payload *shape, policy policyFile) (v *catalog.Version, breaks []*Break) {
	settings, err := json.Marshal(policy)
	require.NoError(t, err)
	writeFile(t, filepath.Join(dir, "schemas/a/b/v1/policy.json"), settings)
	writeFile(t, filepath.Join(dir, "schemas/a/b/v1/payload.schema.json"), payload.text())
	c, err := catalog.Open(dir)
	require.NoError(t, err)
	v, err = c.Find("a/b/v1")
	require.NoError(t, err)
	h, err := historyOf(v)
	require.NoError(t, err)
	all, err := h.breaks(nil)
	require.NoError(t, err, "%s", payload.text())
	for _, b := range all {
		require.NotEqual(t, finding.Undecided, b.finding.Change.Kind, b.finding.Message)
		if !b.finding.Warning {
			breaks = append(breaks, b)
		}
	}
	return v, breaks
}

// exchangesOf sends values of each payload member between every two revisions.
func exchangesOf(r random, released []releasedRevision) (exchanges []exchange) {
	for i, old := range released {
		var accepted []string
		for _, now := range released[i+1:] {
			accepted = append(accepted, now.accepted...)
			send := func(writer, reader releasedRevision, promised, foreign bool) {
				for _, name := range slices.Sorted(maps.Keys(writer.payload.Properties)) {
					for range valuesPerMember {
						payload := fmt.Appendf(nil, "{%q:%s}", name, r.value(writer.payload.Properties[name], foreign))
						exchanges = append(exchanges, exchange{writer.pkg, reader.pkg, payload, promised && !slices.Contains(accepted, name)})
					}
				}
			}
			replayed := now.policy.Compatibility != "forward" && i+1 >= now.policy.OldestWriter
			send(now, old, now.policy.Compatibility != "backward" && i+1 >= now.policy.OldestReader, false)
			send(old, now, replayed, false)
			send(old, now, replayed, true) // what an old service passed on is among the old messages
		}
	}
	return exchanges
}

func generatePackage(t *testing.T, v *catalog.Version, dir string) {
	p, err := v.Go()
	require.NoError(t, err)
	files, err := emit.Package(p, ".")
	require.NoError(t, err)
	for name, text := range files {
		writeFile(t, filepath.Join(dir, name), text)
	}
}

func writeFile(t *testing.T, file string, text []byte) {
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o777))
	require.NoError(t, os.WriteFile(file, text, 0o666))
}

const driverSource = `package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/eventcontract/eventcontract"
	%s
)

type revision struct {
	write func(payload []byte) ([]byte, error)
	read  func(event []byte) error
}

func of[T eventcontract.Payload[T]]() revision {
	return revision{
		func(payload []byte) ([]byte, error) {
			var data T
			if err := json.Unmarshal(payload, &data); err != nil {
				return nil, err
			}
			return eventcontract.New("/test", data).Encode()
		},
		func(event []byte) error { _, err := eventcontract.Decode[T](event); return err },
	}
}

func main() {
	revisions := map[string]revision{%s}
	var exchanges []struct {
		Writer, Reader string
		Payload        json.RawMessage
	}
	if err := json.NewDecoder(os.Stdin).Decode(&exchanges); err != nil {
		panic(err)
	}
	for _, e := range exchanges {
		if event, err := revisions[e.Writer].write(e.Payload); err != nil {
			fmt.Println("unwritten")
		} else if err := revisions[e.Reader].read(event); err != nil {
			fmt.Printf("%%q\n", err)
		} else {
			fmt.Println("read")
		}
	}
}
`

// runDriver returns "unwritten", "read" or the reader's error for each exchange.
func runDriver(t *testing.T, module string, packages []string, exchanges []exchange) []string {
	const self = "github.com/eventcontract/eventcontract"
	root, err := filepath.Abs("../../..")
	require.NoError(t, err)
	var imports, entries strings.Builder
	for _, pkg := range packages {
		fmt.Fprintf(&imports, "%s \"histories/%[1]s\"\n", pkg)
		fmt.Fprintf(&entries, "%q: of[%[1]s.Data](),", pkg)
	}
	writeFile(t, filepath.Join(module, "main.go"), fmt.Appendf(nil, driverSource, &imports, &entries))
	writeFile(t, filepath.Join(module, "go.mod"), fmt.Appendf(nil, "module histories\ngo 1.26\nrequire %s v0.0.0\nreplace %[1]s => %q\n", self, root))
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	require.NoError(t, err)
	writeFile(t, filepath.Join(module, "go.sum"), sums)
	requests, err := json.Marshal(exchanges)
	require.NoError(t, err)

	var stderr strings.Builder
	cmd := exec.Command("go", "run", "-mod=mod", "-buildvcs=false", "-gcflags=histories/...=-N -l", ".")
	cmd.Dir, cmd.Env = module, append(os.Environ(), "GOWORK=off")
	cmd.Stdin, cmd.Stderr = strings.NewReader(string(requests)), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	outcomes := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	require.Len(t, outcomes, len(exchanges))
	return outcomes
}

package catalog_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	approvedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1"
	approvedv2 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v2"
	"github.com/eventcontract/eventcontract/gen"
)

func refusal[T any](_ T, err error) error { return err }

// decode gives the verdict of the generated package that has the message's type.
func decode(message []byte) error {
	for _, err := range []error{refusal(testedv1.Decode(message)), refusal(approvedv1.Decode(message))} {
		if !errors.Is(err, eventcontract.ErrUnknownType) {
			return err
		}
	}
	return refusal(approvedv2.Decode(message))
}

// mutants returns the examples, each on one line, with a few names or values replaced at random.
func mutants(t *testing.T) (lines [][]byte) {
	t.Helper()
	valid, err := filepath.Glob("schemas/*/*/v*/examples/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, valid)
	scalar := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\w.-]+`)
	others := strings.Fields(`null true 0 -1 7.0 1e3 0.5 1e400 9223372036854775808 "" "x" "\ud800" "kind" "left" "passed" "P1D" {} [] [null] x`)
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range valid {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, text))
		scalars := len(scalar.FindAllIndex(text, -1))
		for range 400 {
			lines = append(lines, scalar.ReplaceAllFunc(compact.Bytes(), func(old []byte) []byte {
				if random.IntN(scalars) > 0 {
					return old
				}
				return []byte(others[random.IntN(len(others))])
			}))
		}
	}
	return lines
}

func TestValidateGivesTheVerdictsOfTheGeneratedCode(t *testing.T) {
	lines := mutants(t)
	var stdout, stderr bytes.Buffer
	status := gen.Run([]string{"validate", "--format", "json"}, bytes.NewReader(bytes.Join(lines, []byte("\n"))), &stdout, &stderr)
	require.Equal(t, 100, status, stderr.String())
	var report struct {
		Valid, Invalid int
		Findings       []struct {
			Line                 int
			Stage, Pointer, Rule string
		}
	}
	require.NoError(t, json.Unmarshal(stdout.Bytes(), &report))
	require.Equal(t, len(lines), report.Valid+report.Invalid)
	require.NotZero(t, report.Valid)

	got := make([][]string, len(lines))
	for _, f := range report.Findings {
		got[f.Line-1] = append(got[f.Line-1], fmt.Sprintln(f.Stage, f.Pointer, f.Rule))
	}
	for i, line := range lines {
		var want []string
		if refused, ok := errors.AsType[*eventcontract.Error](decode(line)); ok {
			for _, v := range refused.Violations {
				if errors.Is(refused, eventcontract.ErrUnknownType) {
					v.Rule = "unknown-type"
				}
				want = append(want, fmt.Sprintln(refused.Stage, v.Pointer, v.Rule))
			}
		}
		require.Equal(t, want, got[i], "%s", line)
	}
}

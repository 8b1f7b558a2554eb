package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

func parse(t testing.TB, name, text string) *schema.Document {
	t.Helper()
	doc, err := schema.Parse(name, []byte(text))
	require.NoError(t, err, text)
	return doc
}

// outcome spells a report as the tables do: both verdicts, and then the rules
// that the verdicts do not imply.
func outcome(r Report) string {
	words := []string{string(r.Forward.Verdict), string(r.Replay.Verdict)}
	for _, f := range r.Findings {
		if !slices.Contains(append([]string{ruleForward, ruleReplay, ruleUndecided}, words...), f.Rule) {
			words = append(words, f.Rule)
		}
	}
	return strings.Join(words, " ")
}

// TestTables runs testdata/*.txt. A case is four lines: its name, the old
// schema, the new one and the outcome. Each is also run the other way round.
func TestTables(t *testing.T) {
	payload := parse(t, "payload.json", `{"type":"object"}`)
	documents := func(t *testing.T, line string) (docs []*schema.Document) {
		for text := range strings.SplitSeq(line, " + ") {
			if text != "none" {
				docs = append(docs, parse(t, "schema.json", text))
			}
		}
		return docs
	}
	for file, compare := range map[string]func(before, after []*schema.Document) (Report, error){
		"literal.txt": func(before, after []*schema.Document) (Report, error) { return Literal(before[0], after[0]) },
		"policy.txt":  func(before, after []*schema.Document) (Report, error) { return Payloads(before[0], after[0]) },
		"profile.txt": func(before, after []*schema.Document) (Report, error) {
			return Profiles("com.example.a.v1", payload, before, after)
		},
	} {
		text, err := os.ReadFile(filepath.Join("testdata", file))
		require.NoError(t, err)
		for block := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n\n") {
			lines := strings.Split(block, "\n")
			require.Len(t, lines, 4, block)
			t.Run(file+"/"+lines[0], func(t *testing.T) {
				before, after := documents(t, lines[1]), documents(t, lines[2])
				report, err := compare(before, after)
				require.NoError(t, err)
				assert.Equal(t, lines[3], outcome(report), "%v", report.Findings)
				assert.Equal(t, lines[3] == "compatible compatible", len(report.Findings) == 0)

				reversed, err := compare(after, before)
				require.NoError(t, err)
				if strings.Contains(outcome(report)+outcome(reversed), ruleRemoved) && outcome(report) != outcome(reversed) {
					return // a free-form object may gain a member, but an object may not become free-form
				}
				assert.Equal(t, report.Forward.Verdict, reversed.Replay.Verdict, "%v", reversed.Findings)
				assert.Equal(t, report.Replay.Verdict, reversed.Forward.Verdict, "%v", reversed.Findings)
			})
		}
	}
}

func TestFindingsNameEachBreakInTheNewFile(t *testing.T) {
	before := parse(t, "old.json", `{"type":"object","required":["id"],"properties":{
		"id":{"type":"string"},"state":{"enum":["on"]},"size":{"type":"integer","x-unit":"mm"},"gone":{}}}`)
	after := parse(t, "new.json", `{"type":"object",
"required":["id","size"],"properties":{
"id":{"type":"string",
"maxLength":3},
"state":{"enum":["on","off"]},
"size":{"type":"integer","x-unit":"cm"}}}`)
	report, err := Payloads(before, after)
	require.NoError(t, err)
	var lines []string
	for _, f := range report.Findings {
		lines = append(lines, f.Pos.String()+": "+f.Rule+": "+f.Message)
	}
	assert.Equal(t, []string{
		`new.json:2:1: REPLAY_BREAK: old writers could write {"id":"a"}, which new readers refuse: /size is missing; leave it optional, or ship it in the next major version`,
		`new.json:2:26: DECLARATION_REMOVED: /gone was removed or renamed, and consumers may rely on it; declare it again, with "deprecated": true`,
		`new.json:4:1: REPLAY_BREAK: old writers could write {"id":"aaaa"}, which new readers refuse: /id breaks "maxLength"; undo the change, or ship it in the next major version`,
		`new.json:5:10: FORWARD_BREAK: new writers can write {"id":"a","state":"off","size":0}, which old readers refuse: /state breaks "enum"; ship it in the next major version, where x-open-enum will let the enum grow`,
		`new.json:6:26: MEANING_CHANGED: x-unit of /size was "mm" and is now "cm", so the same event would mean something else; restore it, or ship it in the next major version`,
	}, lines)
}

func TestWitnessDoesNotRestOnAFormatIfItNeedNot(t *testing.T) {
	before := parse(t, "old.json", `{"type":"string"}`)
	after := parse(t, "new.json", `{"type":"string","format":"uuid","maxLength":40}`)
	report, err := Payloads(before, after)
	require.NoError(t, err)
	assert.JSONEq(t, `"`+strings.Repeat("a", 41)+`"`, string(report.Replay.Witness))
}

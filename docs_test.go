package eventcontract_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheProgramsInTheDocsRun(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"README.md", "docs/reading.md", "docs/producing.md"} {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		programs := regexp.MustCompile("(?s)```go\n(package main\n.*?)```").FindAllSubmatch(text, -1)
		require.NotEmpty(t, programs, page)
		for _, program := range programs {
			main := filepath.Join(t.TempDir(), "main.go")
			require.NoError(t, os.WriteFile(main, program[1], 0o600))
			assert.Contains(t, string(program[1]), ") // "+goCommand(t, "", "run", main), "%s: a comment gives what the program prints", page)
		}
	}
}

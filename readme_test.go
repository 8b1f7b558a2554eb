package eventcontract_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheReadmesProgramsRun(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("README.md")
	require.NoError(t, err)
	programs := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(readme, -1)
	require.NotEmpty(t, programs)
	for _, program := range programs {
		main := filepath.Join(t.TempDir(), "main.go")
		require.NoError(t, os.WriteFile(main, program[1], 0o600))
		assert.Contains(t, string(program[1]), ") // "+goCommand(t, "", "run", main), "a comment gives what the program prints")
	}
}

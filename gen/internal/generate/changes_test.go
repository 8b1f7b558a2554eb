package generate

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailedWriteLeavesEverythingAsItWas(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"old.go", "stale.go", "blocker"} {
		require.NoError(t, os.WriteFile(name, []byte("old"), 0o666))
	}
	require.Error(t, Apply([]Change{
		{"old.go", Update, []byte("new")}, {"stale.go", Remove, nil},
		{"new/folder/a.go", Create, []byte("new")}, {"blocker/b.go", Create, []byte("new")},
	}))
	names, err := fs.Glob(os.DirFS("."), "*")
	require.NoError(t, err)
	assert.Equal(t, []string{"blocker", "old.go", "stale.go"}, names)
	text, err := os.ReadFile("old.go")
	require.NoError(t, err)
	assert.Equal(t, "old", string(text))
}

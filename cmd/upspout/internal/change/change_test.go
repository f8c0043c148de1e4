package change_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/cmd/upspout/internal/change"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o640))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestAFileThatAppearsAfterTheCheckUndoesAll(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	edited := write(t, dir, "edited", "old")
	var set change.Set
	set.Create(filepath.Join(dir, "a", "b", "new"), []byte("new"))
	set.Edit(edited, []byte("old"), []byte("new"))
	set.Create(filepath.Join(dir, "late"), []byte("new"))
	require.NoError(t, set.Check())
	late := write(t, dir, "late", "theirs")

	require.ErrorIs(t, set.Apply(), fs.ErrExist)

	assert.Equal(t, "old", read(t, edited))
	assert.Equal(t, "theirs", read(t, late))
	left, err := fs.Glob(os.DirFS(dir), "*")
	require.NoError(t, err)
	assert.Equal(t, []string{"edited", "late"}, left)
}

func TestAnEditDoesNotLoseOneMadeMeanwhile(t *testing.T) {
	t.Parallel()
	path := write(t, t.TempDir(), "edited", "theirs")
	var set change.Set
	set.Edit(path, []byte("old"), []byte("new"))

	require.ErrorContains(t, set.Apply(), "run the command again")
	assert.Equal(t, "theirs", read(t, path))
}

func TestAnEditKeepsLinksAndPermissions(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	target, link := write(t, dir, "target", "old"), filepath.Join(dir, "link")
	require.NoError(t, os.Symlink(target, link))
	before, err := os.Stat(target)
	require.NoError(t, err)
	var set change.Set
	set.Edit(link, []byte("old"), []byte("new"))

	require.NoError(t, set.Apply())

	assert.Equal(t, "new", read(t, target))
	after, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
}

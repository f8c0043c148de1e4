package file_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/repository"
)

func TestFollowWaitsForTheRestOfARow(t *testing.T) {
	t.Parallel()
	path := temp(t, "a.csv", "")
	j := start[repository.User](t, keys{"input.path": path, "input.follow": "true"})
	add(t, path, header+someUsers(1, 1)+"2,\"two\n")
	j.await(t, 1)
	add(t, path, "lines\",e,30\n3,User,e,3")
	j.await(t, 2)
	add(t, path, "6\n")
	j.await(t, 3)
	require.NoError(t, j.stop())
	assert.Equal(t, "two\nlines", j.got()[1].Name)
	assert.Equal(t, 36, j.got()[2].Age)
	assert.Empty(t, j.letters.Letters())
}

func TestFollowGoesThroughRotation(t *testing.T) {
	t.Parallel()
	for name, suffix := range map[string]string{"one path": "", "a glob that matches the old file too": "*"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := temp(t, "a.csv", header+someUsers(1, 2))
			config := resuming(t, keys{"input.path": path + suffix, "input.follow": "true"})
			j := start[repository.User](t, config)
			j.await(t, 2)
			add(t, path, someUsers(3, 4))
			require.NoError(t, os.Rename(path, path+".1"))
			write(t, path, header+someUsers(5, 6))
			j.await(t, 6)
			require.NoError(t, j.stop())
			assert.Equal(t, ids(1, 6), idsOf(j))

			add(t, path, someUsers(7, 7))
			delete(config, "input.follow")
			assert.Equal(t, ids(7, 7), idsOf(read[repository.User](t, config)))
		})
	}
}

func TestFollowStartsAgainInATruncatedFile(t *testing.T) {
	t.Parallel()
	path := temp(t, "a.csv", header+someUsers(1, 2)+"9,cut")
	j := start[repository.User](t, keys{"input.path": path, "input.follow": "true"})
	j.await(t, 2)
	write(t, path, header+someUsers(3, 9)) // longer than before, so its size gives nothing away
	j.await(t, 9)
	require.NoError(t, j.stop())
	assert.Equal(t, ids(1, 9), idsOf(j))
	letters := j.letters.Letters()
	require.Len(t, letters, 1)
	assert.Equal(t, "9,cut", letters[0].Payload)
}

func TestFollowPicksUpNewFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	j := start[repository.User](t, keys{"input.path": filepath.Join(dir, "*"), "input.follow": "true"})
	write(t, filepath.Join(dir, "b.csv"), header+someUsers(1, 2))
	j.await(t, 2)
	write(t, filepath.Join(dir, "a.csv.gz"), gzipped(t, header+someUsers(3, 4)))
	j.await(t, 4)
	add(t, filepath.Join(dir, "b.csv"), someUsers(5, 5))
	j.await(t, 5)
	require.NoError(t, j.stop())
	assert.Equal(t, ids(1, 5), idsOf(j))
}

func TestFollowDoesNotWaitForEverForAHeader(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.csv"), header+someUsers(1, 1))
	j := start[repository.User](t, keys{"input.path": filepath.Join(dir, "*"), "input.follow": "true"})
	j.await(t, 1)
	write(t, filepath.Join(dir, "b.csv"), someUsers(2, 3))
	assert.ErrorContains(t, j.wait(), "b.csv: no header with the columns")
}

func TestFollowEndsARotatedFileOnceItIsQuiet(t *testing.T) {
	t.Parallel()
	path := temp(t, "a.csv", header+someUsers(1, 1)+"2,no line end,e,30")
	j := start[repository.User](t, keys{"input.path": path, "input.follow": "true"})
	j.await(t, 1)
	require.NoError(t, os.Remove(path))
	j.await(t, 2)
	assert.Equal(t, ids(1, 2), idsOf(j))
}

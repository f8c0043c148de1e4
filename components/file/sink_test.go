package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/topologytest"
)

// export writes the rows of a CSV text to path, on a sink with that many tasks.
func export(t *testing.T, text, path string, tasks int) error {
	top := topology.New("test")
	rows := file.AddSpout[repository.User](top, "input", file.Default("in.csv", []byte(header+text)))
	file.AddSink[repository.User](top, "output").Executors(tasks).From(topology.Shuffle(rows))
	_, wait := launch(t, top, keys{"output.path": path}, new(topologytest.MemoryStore))
	return wait()
}

func content(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestTheSinkWritesTheFormatOfItsExtension(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"a.csv":   header + "1,'=SUM(A1),\"a,b\",-3\n",
		"a.tsv":   "id\tname\temail\tage\n1\t'=SUM(A1)\t\"a,b\"\t-3\n",
		"a.jsonl": `{"id":1,"name":"=SUM(A1)","email":"a,b","age":-3}` + "\n",
	} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, export(t, "1,=SUM(A1),\"a,b\",-3\n", path, 1))
		assert.Equal(t, want, content(t, path))
		entries, err := os.ReadDir(filepath.Dir(path))
		require.NoError(t, err)
		assert.Len(t, entries, 1, "nothing is left beside it")
	}
}

func TestTasksShareOneFile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "a.csv")
	require.NoError(t, export(t, someUsers(1, 10_000), path, 4))
	assert.Len(t, content(t, path), len(header+someUsers(1, 10_000)))
}

func TestTheSinkAppendsToWhatIsThere(t *testing.T) {
	t.Parallel()
	path := temp(t, "a.csv", header+"1,typed by hand,e,3")
	require.NoError(t, export(t, someUsers(2, 2), path, 1))
	assert.Equal(t, header+"1,typed by hand,e,3\n"+someUsers(2, 2), content(t, path))
}

func TestTheSinkRemovesABatchThatACrashTore(t *testing.T) {
	t.Parallel()
	acked, batch := header+someUsers(1, 1), someUsers(2, 3)
	for written, want := range map[string]string{batch[:len(batch)-2]: "", batch: batch} {
		path := temp(t, "a.csv", acked+written)
		write(t, filepath.Join(filepath.Dir(path), ".a.csv.writing"), fmt.Sprintln(len(acked), len(acked+batch)))
		require.NoError(t, export(t, someUsers(4, 4), path, 1))
		assert.Equal(t, acked+want+someUsers(4, 4), content(t, path))
	}
}

func TestTheSinkRefusesAPathThatCannotWork(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{
		temp(t, "a.csv", "id,name,email,age,more\n"):   "does not begin with the header",
		filepath.Join(t.TempDir(), "nowhere", "a.csv"): "output.path: open",
		filepath.Join(t.TempDir(), "a.csv.gz"):         "does not compress",
		t.TempDir():                                    "not a regular file",
	} {
		assert.ErrorContains(t, export(t, someUsers(1, 1), path, 1), want)
	}
}

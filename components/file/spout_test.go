package file_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/repository"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	out, err := e.NewEncoder().String(text)
	require.NoError(t, err)
	return out
}

func TestEachRowArrivesOnceAndInOrder(t *testing.T) {
	t.Parallel()
	database := filepath.Join(t.TempDir(), "unused.db")
	j := read[repository.User](t, keys{"input.path": temp(t, "a [1].csv", header+someUsers(1, 20_000)), "database.file": database})
	assert.Equal(t, ids(1, 20_000), idsOf(j))
	assert.NoFileExists(t, database, "only resume needs a database")
}

func TestEncodingsPackingAndFormatsGiveTheSameRows(t *testing.T) {
	t.Parallel()
	const text = header + "1,Zoë,z@example.org,30\n"
	for _, c := range []struct{ name, text, key, value string }{
		{name: "bom.csv", text: "\uFEFF" + text},
		{name: "le.txt", text: encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text)},
		{name: "be.csv", text: encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), text), key: "encoding", value: "latin1"},
		{name: "ansi.csv", text: encoded(t, charmap.Windows1252, text), key: "encoding", value: "Windows-1252"},
		{name: "members.csv.gz", text: gzipped(t, text[:20]) + gzipped(t, "") + gzipped(t, text[20:])},
		{name: "a.tsv", text: strings.ReplaceAll(text, ",", "\t")},
		{name: "colons.csv", text: strings.ReplaceAll(text, ",", ":"), key: "separator", value: ":"},
		{name: "bare.csv", text: text[len(header):], key: "columns", value: "id,name,email,age"},
		{name: "a.JSONL.gz", text: gzipped(t, `{"id":1,"name":"Zoë","email":"z@example.org","age":30}`)},
		{name: "a.log", text: `{"id":1,"name":"Zoë","email":"z@example.org","age":30}`, key: "format", value: "jsonl"},
	} {
		config := keys{"input.path": temp(t, c.name, c.text)}
		if c.key != "" {
			config["input."+c.key] = c.value
		}
		assert.Equal(t, []repository.User{{ID: 1, Name: "Zoë", Email: "z@example.org", Age: 30}}, read[repository.User](t, config).got(), c.name)
	}
}

func TestABadRowIsADeadLetterWithFileLineAndColumn(t *testing.T) {
	t.Parallel()
	path := temp(t, "a.csv", header+someUsers(1, 1)+"9,X,x,old\n9,Zo\xeb,x,3\n"+someUsers(2, 2))
	j := read[repository.User](t, keys{"input.path": path})
	assert.Equal(t, ids(1, 2), idsOf(j))
	letters := j.letters.Letters()
	require.Len(t, letters, 2)
	assert.Equal(t, path+`, line 3, column 4 (age): "old" is not a number`, letters[0].Error)
	assert.Equal(t, "9,X,x,old", letters[0].Payload)
	assert.Contains(t, letters[1].Error, "name its encoding in input.encoding")
}

func TestHalfASurrogatePairIsNotStored(t *testing.T) {
	t.Parallel()
	j := read[string](t, keys{"input.path": temp(t, "a.txt", "\xff\xfea\x00\n\x00\x3d\xd8b\x00\n\x00")})
	assert.Equal(t, []string{"a"}, j.got())
	assert.Len(t, j.letters.Letters(), 1)
}

func TestAGlobIsReadInTheOrderOfNames(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "b.csv"), strings.ReplaceAll(header+someUsers(3, 4), ",", ";"))
	write(t, filepath.Join(dir, "a.csv"), header+someUsers(1, 2))
	write(t, filepath.Join(dir, "._a.csv"), "\x00\x05")
	write(t, filepath.Join(dir, "c.csv", "nested"), "")
	assert.Equal(t, ids(1, 4), idsOf(read[repository.User](t, keys{"input.path": filepath.Join(dir, "*.csv")})))

	write(t, filepath.Join(dir, "d.csv"), "id,name,email\n5,a,b\n")
	j := start[repository.User](t, keys{"input.path": filepath.Join(dir, "*.csv")})
	assert.ErrorContains(t, j.wait(), `d.csv: the header in line 1 has no column named "age"`)
	assert.Empty(t, j.got(), "a missing column stops the run before any row is read")
}

func TestAProgramsDefaultInputYieldsToAPath(t *testing.T) {
	t.Parallel()
	sample := file.Default("sample.csv", []byte(header+someUsers(1, 2)))
	assert.Equal(t, ids(1, 2), idsOf(read[repository.User](t, nil, sample)))
	assert.Equal(t, ids(7, 7), idsOf(read[repository.User](t, keys{"input.path": temp(t, "a.csv", header+someUsers(7, 7))}, sample)))
}

func TestWrongSettingsAndFilesAreNamed(t *testing.T) {
	t.Parallel()
	good, packed := temp(t, "a.csv", header), gzipped(t, header+someUsers(1, 5000))
	for want, config := range map[string]keys{
		"path is required":                  {},
		"input.path: nowhere.csv: ":         {"input.path": "nowhere.csv"},
		"none matches it as a glob":         {"input.path": "nowhere/*.csv"},
		"is a directory":                    {"input.path": t.TempDir()},
		"the file is empty":                 {"input.path": temp(t, "a.csv", "")},
		"unpacking gzip: unexpected EOF":    {"input.path": temp(t, "a.csv.gz", packed[:len(packed)/2])},
		`encoding "klingon" is unknown`:     {"input.path": good, "input.encoding": "klingon"},
		`separator "ab" must be`:            {"input.path": good, "input.separator": "ab"},
		"unknown time zone Mars":            {"input.path": good, "input.time-zone": "Mars"},
		"standard input can't be resumed":   {"input.path": "-", "input.resume": "true"},
		"start-over has no effect":          {"input.path": good, "input.start-over": "true"},
		"plain lines are read as strings, ": {"input.path": good, "input.format": "lines"},
	} {
		assert.ErrorContains(t, start[repository.User](t, config).wait(), want)
	}
}

// Not parallel, since it replaces the process's standard input.
func TestStandardInputIsReadAsItArrives(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	original := os.Stdin
	os.Stdin = r
	t.Cleanup(func() { os.Stdin = original; w.Close(); r.Close() })

	j := start[repository.User](t, keys{"input.path": "-"})
	_, err = w.WriteString(header + someUsers(1, 2) + "3,half")
	require.NoError(t, err)
	j.await(t, 2)
	require.NoError(t, j.stop(), "a stop does not wait for more input")
	assert.Equal(t, ids(1, 2), idsOf(j))
	assert.Empty(t, j.letters.Letters())
}

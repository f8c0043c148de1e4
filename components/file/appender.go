package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// appender adds whole batches to a file, durably. It opens and locks the file for each batch,
// so tasks and processes can share it, and it can be rotated at any time.
type appender struct {
	path   string
	header []byte
}

// intent is the file that says, while a batch is being written, where the batch starts and ends.
func (a appender) intent() string {
	return filepath.Join(filepath.Dir(a.path), "."+filepath.Base(a.path)+".writing")
}

// append adds records, after the header if the file is empty. After an error the file has all of them or none.
func (a appender) append(records []byte) error {
	if info, err := os.Stat(a.path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file: name one, or - for standard output", a.path)
	}
	file, err := lockedfile.OpenFile(a.path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := a.repair(file.File)
	if err != nil {
		return err
	}
	lead, err := a.lead(file.File, size)
	if err != nil {
		return err
	}
	if len(lead) > 0 {
		records = append(lead, records...)
	}
	if err := os.WriteFile(a.intent(), fmt.Appendln(nil, size, size+int64(len(records))), 0o666); err != nil {
		return err
	}
	if _, err = file.WriteAt(records, size); err == nil {
		err = file.Sync()
	}
	if err == nil && size == 0 {
		err = a.syncDirectory()
	}
	if err != nil {
		return errors.Join(err, a.undo(file.File, size))
	}
	return os.Remove(a.intent())
}

// repair removes the part of a batch that a crash has left, and returns the file's size.
func (a appender) repair(file *os.File) (int64, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	intent, err := os.ReadFile(a.intent())
	if errors.Is(err, fs.ErrNotExist) {
		return size, nil
	}
	if err != nil {
		return 0, err
	}
	var start, end int64
	if n, _ := fmt.Sscanf(string(intent), "%d %d\n", &start, &end); n == 2 && start < size && size < end {
		size = start
	}
	return size, a.undo(file, size)
}

// undo makes the intent's removal durable, lest it come back to describe a later, shorter batch as torn.
func (a appender) undo(file *os.File, size int64) error {
	if err := errors.Join(file.Truncate(size), file.Sync()); err != nil {
		return err
	}
	return errors.Join(os.Remove(a.intent()), a.syncDirectory())
}

// lead returns what must precede new records: the header, or a line end that the file lacks.
func (a appender) lead(file *os.File, size int64) ([]byte, error) {
	if size == 0 {
		return bytes.Clone(a.header), nil
	}
	if want := bytes.TrimSuffix(a.header, []byte("\n")); len(want) > 0 {
		const bom = "\uFEFF"
		start := make([]byte, min(size, int64(len(bom)+len(a.header))))
		if _, err := file.ReadAt(start, 0); err != nil {
			return nil, err
		}
		rest, ok := bytes.CutPrefix(bytes.TrimPrefix(start, []byte(bom)), want)
		if !ok || len(rest) > 0 && rest[0] != '\n' && rest[0] != '\r' {
			return nil, fmt.Errorf("%s does not begin with the header %q, so new rows would not fit: move it away, or name another file", a.path, want)
		}
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], size-1); err != nil || last[0] == '\n' {
		return nil, err
	}
	return []byte("\n"), nil
}

func (a appender) syncDirectory() error {
	if runtime.GOOS == "windows" {
		return nil // has no such call
	}
	dir, err := os.Open(filepath.Dir(a.path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

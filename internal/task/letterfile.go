package task

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/upspout/upspout/deadletter"
)

// letterFile keeps dead letters, as JSON Lines, for a program that embeds an engine and provides no store.
type letterFile string

const defaultLetterFile letterFile = ".upspout/dead-letters.jsonl"

func (path letterFile) Put(_ context.Context, letters []deadletter.Letter) error {
	var lines bytes.Buffer
	for _, letter := range letters {
		if err := json.NewEncoder(&lines).Encode(letter); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(string(path)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines.Bytes())
	return errors.Join(err, file.Sync(), file.Close())
}

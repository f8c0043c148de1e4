package storm

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

const manifestName = "upspout.json"

// manifest tells a worker what to run. It travels in the archive, which Storm's pages and API do not show.
type manifest struct {
	Topology    string          `json:"topology"`
	Config      *binding.Values `json:"config"`
	MemoryMB    int             `json:"memoryMB"`
	AdminOffset int             `json:"adminOffset"`
}

func readManifest(resources string) (manifest, error) {
	var m manifest
	text, err := os.ReadFile(filepath.Join(resources, manifestName))
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil {
		return m, fmt.Errorf("read what was submitted with this worker: %w", err)
	}
	return m, nil
}

// pack returns the jar that Storm hands to each worker.
func pack(binary executable, m manifest) (io.Reader, error) {
	text, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	program, err := os.Open(binary.path)
	if err != nil {
		return nil, err
	}
	defer program.Close()

	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	add := func(name string, content io.Reader) error {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = io.Copy(entry, content)
		}
		return err
	}
	return &jar, errors.Join(
		add(bridge.ClassEntry, strings.NewReader(bridge.Class)),
		add(bridge.ResourceDir+manifestName, bytes.NewReader(text)),
		add(bridge.BinaryEntry, program),
		archive.Close(),
	)
}

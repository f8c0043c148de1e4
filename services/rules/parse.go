package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxFile = 64 << 20

// Parse reads a set as JSON or YAML. A field that it does not know is an error, and so is an empty file.
func Parse(r io.Reader) (Set, error) {
	data, err := readAll(r)
	if err != nil {
		return Set{}, err
	}
	return parse(data)
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("%w: the file is over the limit of %d MiB", ErrInvalid, maxFile>>20)
	}
	return data, err
}

func parse(data []byte) (set Set, err error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if json.Valid(data) || bytes.HasPrefix(data, javaMagic) {
		err = decodeJSON(data, &set, true)
	} else {
		err = decodeYAML(data, &set)
	}
	if err == nil && set.Plugins == nil && set.Selectors == nil && set.Rules == nil {
		err = errors.New(`lists no plugins, selectors or rules: to have none, write "plugins: []"`)
	}
	if err != nil {
		return Set{}, fmt.Errorf("%w: the file %w", ErrInvalid, err)
	}
	return set, nil
}

func decodeYAML(data []byte, set *Set) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(set)
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		return fmt.Errorf("does not hold lists of plugins, selectors and rules: %s",
			strings.Join(wrong.Errors[:min(5, len(wrong.Errors))], "; "))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("is neither JSON nor YAML: %w", err)
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return errors.New("holds more than one YAML document: join them")
	}
	return nil
}

// set decodes all of t, in the order of matching.
func (t tree) set() (Set, error) {
	var faults faults
	entries := make([]Entry, 0, len(t))
	for path, data := range t {
		e, err := decodeEntry(path, data)
		faults.add(path, err)
		entries = append(entries, e)
	}
	return setOf(entries), faults.err()
}

// setOf sorts entries in place.
func setOf(entries []Entry) Set {
	slices.SortFunc(entries, compareEntries)
	set := Set{Plugins: []Plugin{}, Selectors: []Selector{}, Rules: []Rule{}}
	for _, e := range entries {
		set.add(e)
	}
	return set
}

// format writes s in a form that [Parse] reads.
func (s Set) format(asJSON bool) ([]byte, error) {
	var buffer bytes.Buffer
	if asJSON {
		err := json.Indent(&buffer, encodeJSON(s), "", "  ")
		return append(buffer.Bytes(), '\n'), err
	}
	encoder := yaml.NewEncoder(&buffer)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(s), encoder.Close())
	return buffer.Bytes(), err
}

package binding

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// Values is configuration as it was typed, with references unresolved. It is immutable, and nil holds no values.
type Values struct {
	entries []entry // by rising precedence
	files   []string
	environ map[string]string // for references; nil means the process's environment
	remote  bool              // see ForElsewhere
}

// entry is one assignment. A YAML list is held as JSON text.
type entry struct {
	Key    string `json:"key"` // as typed; for a variable, its name after the prefix
	Value  string `json:"value"`
	Origin string `json:"origin"`
	Env    bool   `json:"env,omitempty"`
	Nested bool   `json:"nested,omitempty"` // YAML gave a list or a map
	Layer  int    `json:"layer"`            // entries of one source share a layer
}

// Map returns the given values, for tests and for programs that embed the engine. Profiles go under the key "profile".
func Map(values map[string]string) *Values {
	v := &Values{}
	v.addLayer(entriesOf(values, func(string) string { return "program" }))
	return v
}

func entriesOf(values map[string]string, origin func(key string) string) []entry {
	var entries []entry
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, entry{Key: key, Value: values[key], Origin: origin(key)})
	}
	return entries
}

func (v *Values) addLayer(entries []entry) {
	base := 0
	if n := len(v.entries); n > 0 {
		base = v.entries[n-1].Layer + 1
	}
	for _, e := range entries {
		e.Layer += base
		v.entries = append(v.entries, e)
	}
}

// With returns v overlaid by over, whose values win.
func (v *Values) With(over *Values) *Values {
	merged := &Values{}
	for _, part := range []*Values{v, over} {
		if part == nil {
			continue
		}
		merged.addLayer(part.entries)
		merged.files = append(merged.files, part.files...)
		merged.remote = merged.remote || part.remote
		if part.environ != nil {
			merged.environ = part.environ
		}
	}
	return merged
}

// ForElsewhere returns v for checking on behalf of another machine, which is to resolve the references. A key that holds
// one keeps its default, and neither its rules nor the Validate methods around it apply.
func (v *Values) ForElsewhere() *Values { return v.With(&Values{remote: true}) }

// Profiles returns the active profiles.
func (v *Values) Profiles() []string {
	if v == nil {
		return nil
	}
	for _, e := range slices.Backward(v.entries) {
		if strings.EqualFold(e.Key, profileKey) {
			profiles, _ := splitList(e.Value) // binding the key reports a malformed list
			return profiles
		}
	}
	return nil
}

// Files returns the paths of the files that were read.
func (v *Values) Files() []string {
	if v == nil {
		return nil
	}
	return slices.Clone(v.files)
}

// String tells only how many values there are, so that printing v shows no secret.
func (v *Values) String() string {
	return fmt.Sprintf("%d configuration values", len(v.With(nil).entries))
}

func (v *Values) lookupEnv(name string) (string, bool) {
	if v.environ == nil {
		return os.LookupEnv(name)
	}
	value, ok := v.environ[name]
	return value, ok
}

const formatVersion = 1

type stored struct {
	Version int      `json:"version"`
	Entries []entry  `json:"entries"`
	Files   []string `json:"files,omitempty"`
}

// MarshalJSON encodes the values for another process, which resolves their references in its own environment.
// A secret that was typed out, and not given by reference, is in the result.
func (v *Values) MarshalJSON() ([]byte, error) {
	return json.Marshal(stored{formatVersion, v.entries, v.files})
}

// UnmarshalJSON restores what [Values.MarshalJSON] encoded.
func (v *Values) UnmarshalJSON(data []byte) error {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return fmt.Errorf("stored configuration: %w", err)
	}
	if s.Version != formatVersion {
		return fmt.Errorf("stored configuration has format %d, and this program reads format %d", s.Version, formatVersion)
	}
	*v = Values{entries: s.Entries, files: s.Files}
	return nil
}

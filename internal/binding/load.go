package binding

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	profileKey  = "profile"
	envPrefix   = "UPSPOUT_"
	testPrefix  = envPrefix + "TEST_"
	fileEnv     = envPrefix + "CONFIG"
	defaultFile = "upspout.yaml"
	maxFileSize = 1 << 20
)

// Sources is config.Sources, which describes the fields.
type Sources struct {
	Flags     map[string]string
	Environ   []string
	File, Dir string
}

// Load gathers configuration, in the order of precedence that config.Load describes.
func Load(sources Sources) (*Values, error) {
	environ := map[string]string{}
	for _, assignment := range sources.Environ {
		name, value, _ := strings.Cut(assignment, "=")
		environ[name] = value
	}
	overrides := &Values{environ: environ}
	overrides.addLayer(variables(environ))
	overrides.addLayer(entriesOf(sources.Flags, func(key string) string { return "flag --" + key }))

	files := &Values{}
	named := cmp.Or(sources.File, environ[fileEnv])
	main := cmp.Or(named, filepath.Join(sources.Dir, defaultFile))
	add := files.addFile
	if named == "" {
		add = files.addOptionalFile
	}
	if err := add(main); err != nil {
		return nil, err
	}
	profiles := files.With(overrides).Profiles()
	for _, profile := range profiles {
		if strings.Contains(profile, "${") {
			return nil, fmt.Errorf("profile %q is a reference, but profiles choose the files before any is resolved: set %s", profile, EnvName(profileKey))
		}
		if strings.ContainsAny(profile, `/\`) {
			return nil, fmt.Errorf("profile %q is a path: give a name, such as dev", profile)
		}
		ext := filepath.Ext(main)
		path := strings.TrimSuffix(main, ext) + "-" + profile + ext
		if err := files.addOptionalFile(path); err != nil {
			return nil, err
		}
	}
	values := files.With(overrides)
	if !slices.Equal(profiles, values.Profiles()) {
		return nil, fmt.Errorf("a profile's file sets %q: set it in %s, by --profile or by %s", profileKey, main, EnvName(profileKey))
	}
	return values, nil
}

func variables(environ map[string]string) []entry {
	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(environ)) {
		if key, ok := strings.CutPrefix(name, envPrefix); ok && name != fileEnv && !strings.HasPrefix(name, testPrefix) {
			entries = append(entries, entry{Key: key, Value: environ[name], Origin: "variable " + name, Env: true})
		}
	}
	return entries
}

// addOptionalFile lets path be missing, unless the file is there under YAML's other extension.
func (v *Values) addOptionalFile(path string) error {
	err := v.addFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	for _, other := range []string{stem + ".yaml", stem + ".yml"} {
		if _, err := os.Stat(other); err == nil {
			return fmt.Errorf("configuration file %s would be ignored: rename it to %s", other, filepath.Base(path))
		}
	}
	return nil
}

func (v *Values) addFile(path string) error {
	data, err := readFile(path)
	if err != nil {
		return fmt.Errorf("configuration file: %w", err)
	}
	entries, err := parseYAML(data, func(line int) string { return fmt.Sprintf("%s:%d", path, line) })
	if err != nil {
		return fmt.Errorf("configuration file %s: %w", path, err)
	}
	v.addLayer(entries)
	v.files = append(v.files, path)
	return nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return data, err
}

package config

import "github.com/upspout/upspout/internal/binding"

// Values is configuration as it was typed, with references unresolved. It is immutable, and nil holds no values.
type Values binding.Values

// String tells only how many values there are, so that printing v shows no secret.
func (v *Values) String() string { return (*binding.Values)(v).String() }

// Map returns the given values, for tests and for programs that embed the engine. Profiles go under the key "profile".
func Map(values map[string]string) *Values { return (*Values)(binding.Map(values)) }

// Sources says where [Load] reads.
type Sources struct {
	Flags   map[string]string // by key, without the dashes
	Environ []string          // as from [os.Environ]
	// File must exist if it is named, here or by UPSPOUT_CONFIG. The default is upspout.yaml in Dir, if there is one.
	File string
	Dir  string // the default is the working directory
}

// Load gathers configuration. Flags beat the environment, which beats the profiles' files, which beat the main file.
// The file of profile dev lies beside the main file, with -dev before the extension; a later profile beats an earlier.
func Load(sources Sources) (*Values, error) {
	values, err := binding.Load(binding.Sources(sources))
	return (*Values)(values), err
}

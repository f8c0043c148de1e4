package storm

import (
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
)

// executable is the program that workers are to run.
type executable struct {
	path     string
	size     int64
	platform string // such as linux/amd64
	dynamic  bool   // it needs the machine's C library
}

// inspect refuses a binary that workers with that processor could not run in this program's place.
// An empty path means the running program.
func inspect(path, arch string) (executable, error) {
	var err error
	if path == "" {
		if path, err = os.Executable(); err != nil {
			return executable{}, fmt.Errorf("find this program's binary: %w: name it with --binary", err)
		}
	}
	stat, err := os.Stat(path)
	if err != nil {
		return executable{}, fmt.Errorf("--binary: %w", err)
	}
	if !stat.Mode().IsRegular() {
		return executable{}, fmt.Errorf("--binary: %s is not a file", path)
	}
	build, err := buildinfo.ReadFile(path)
	if err != nil {
		return executable{}, fmt.Errorf("--binary: %s is not a Go program: %w", path, err)
	}
	e := executable{path: path, size: stat.Size(), platform: setting(build, "GOOS") + "/" + setting(build, "GOARCH")}
	if e.platform != "linux/"+arch {
		return e, fmt.Errorf("%s is built for %s, and the workers are linux/%s: build it with CGO_ENABLED=0 GOOS=linux GOARCH=%[3]s "+
			"and pass that as --binary, or set storm.arch if the workers have another processor", path, e.platform, arch)
	}
	const unnamed = "command-line-arguments" // built from a list of files
	if own, ok := debug.ReadBuildInfo(); ok && own.Path != build.Path && own.Path != unnamed && build.Path != unnamed {
		return e, fmt.Errorf("--binary: %s is the program %s, and this is %s: pass a build of this one", path, build.Path, own.Path)
	}
	file, err := elf.Open(path)
	if err != nil {
		return e, fmt.Errorf("read %s: %w", path, err)
	}
	defer file.Close()
	e.dynamic = slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	return e, nil
}

func setting(build *debug.BuildInfo, key string) string {
	if i := slices.IndexFunc(build.Settings, func(s debug.BuildSetting) bool { return s.Key == key }); i >= 0 {
		return build.Settings[i].Value
	}
	return "unknown"
}

func (e executable) String() string {
	linking := "static"
	if e.dynamic {
		linking = "needs a C library like its builder's on the workers; CGO_ENABLED=0 builds one that does not"
	}
	return fmt.Sprintf("%s (%s, %.1f MB, %s)", e.path, e.platform, float64(e.size)/1e6, linking)
}

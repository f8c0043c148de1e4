package framework_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/mod/modfile"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func module(t *testing.T, dir, goMod string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(dir, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(goMod), 0o666))
	return dir
}

func TestLocateFindsTheSourceOfEachKindOfBuild(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	const own = "module " + framework.Path + "\ngo 1.26.0\n"
	clone := module(t, filepath.Join(root, "my clone"), own)
	cached := module(t, filepath.Join(root, "upspout@v1.2.3"), own)
	project := module(t, filepath.Join(root, "shop"), "module shop\nreplace "+framework.Path+` => "../my clone"`)
	trimmed := framework.Path + "/cmd/upspout"

	for name, c := range map[string]struct {
		build                 framework.Build
		workDir, dir, version string
	}{
		"a clone":                {framework.Build{Source: filepath.Join(clone, "cmd"), Version: "v0.0.0-1+dirty"}, cached, clone, "v0.0.0"},
		"a version":              {framework.Build{Source: filepath.Join(cached, "cmd"), Version: "v1.2.3", Downloaded: true}, clone, cached, "v1.2.3"},
		"trimmed, in a clone":    {framework.Build{Source: trimmed, Executable: filepath.Join(clone, "bin", "upspout")}, root, clone, "v0.0.0"},
		"trimmed, for a project": {framework.Build{Source: trimmed}, filepath.Join(project, "domain"), clone, "v0.0.0"},
	} {
		found, err := c.build.Locate(t.Context(), c.workDir)
		require.NoError(t, err, name)
		goMod, _, err := found.NewModule("example.com/new")
		require.NoError(t, err, name)
		mod, err := modfile.Parse("go.mod", goMod, nil)
		require.NoError(t, err, name)
		assert.Equal(t, c.dir, mod.Replace[0].New.Path, name)
		assert.Equal(t, c.version, mod.Require[0].Mod.Version, name)
	}
}

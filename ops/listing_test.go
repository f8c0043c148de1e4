package ops_test

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/ops"
)

type row struct {
	Name string `json:"name"`
}

func printed(t *testing.T, flags ...string) string {
	t.Helper()
	var out strings.Builder
	cmd := &cobra.Command{}
	cmd.SetOut(&out)
	listing := ops.NewListing(cmd, []string{"NAME", "KIND"}, func(r row) []string { return []string{r.Name, "row"} })
	require.NoError(t, cmd.ParseFlags(flags))
	require.NoError(t, listing.Print([]row{{"a\n\x1b[0m"}, {"<é>"}}))
	return out.String()
}

func TestTableEscapesControlCharacters(t *testing.T) {
	t.Parallel()
	require.Equal(t, "NAME        KIND\n"+`a\n\x1b[0m  row`+"\n<é>         row\n", printed(t))
}

func TestJSONIsAnObjectALine(t *testing.T) {
	t.Parallel()
	require.Equal(t, []string{`{"name":"a\n\u001b[0m"}`, `{"name":"<é>"}`}, strings.Fields(printed(t, "--json")))
}

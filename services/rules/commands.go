package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/ops"
)

func command(program ops.Program) *cobra.Command {
	cmd := &cobra.Command{Use: "rules", Short: "List and change the live rules"}
	cmd.AddCommand(
		listCommand(program),
		exportCommand(program),
		writeCommand(program, "put", "Create or replace the entries in a JSON or YAML file (- is standard input)", (*Editor).Put),
		writeCommand(program, "refresh", "Replace all rules at once by those in a JSON or YAML file (- is standard input)", (*Editor).Refresh),
		deleteCommand(program),
	)
	return cmd
}

// edit runs f with the editor. A change that is refused is the caller's fault, and nothing has been written.
func edit(cmd *cobra.Command, program ops.Program, f func(context.Context, *Editor) error) error {
	err := program.Invoke(cmd.Context(), func(e *Editor) error { return f(cmd.Context(), e) })
	if errors.Is(err, ErrInvalid) {
		return ops.UsageError{Err: err}
	}
	return err
}

func writeCommand(program ops.Program, name, short string, write func(*Editor, context.Context, Set) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " FILE", Short: short, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			set, err := parseArgument(cmd, args[0])
			if err != nil {
				return ops.UsageError{Err: fmt.Errorf("rules %s %s: %w", name, args[0], err)}
			}
			return edit(cmd, program, func(ctx context.Context, e *Editor) error {
				if err := write(e, ctx, set); err != nil {
					return err
				}
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "wrote %s, %s and %s to %s\n",
					count(len(set.Plugins), "plugin"), count(len(set.Selectors), "selector"), count(len(set.Rules), "rule"), e.store)
				return err
			})
		},
	}
}

func parseArgument(cmd *cobra.Command, name string) (Set, error) {
	if name == "-" {
		return Parse(cmd.InOrStdin())
	}
	file, err := os.Open(name)
	if err != nil {
		return Set{}, err
	}
	defer file.Close()
	return Parse(file)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func deleteCommand(program ops.Program) *cobra.Command {
	return &cobra.Command{
		Use:   "delete PATH...",
		Short: "Delete entries, with all that belongs to them, by their paths in `rules list`",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return edit(cmd, program, func(ctx context.Context, e *Editor) error {
				if err := e.Delete(ctx, paths...); err != nil {
					return err
				}
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "deleted %s from %s\n", strings.Join(paths, ", "), e.store)
				return err
			})
		},
	}
}

func exportCommand(program ops.Program) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "export", Short: "Print all rules as a YAML file for `rules refresh`", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return program.Invoke(cmd.Context(), func(e *Editor) error {
				set, err := e.Read(cmd.Context())
				if err != nil {
					return err
				}
				data, err := set.format(asJSON)
				if err == nil {
					_, err = cmd.OutOrStdout().Write(data)
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON in place of YAML")
	return cmd
}

// A row is an entry as `rules list` shows it.
type row struct {
	Entry
	Error string `json:"error,omitempty"`
}

func listCommand(program ops.Program) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the stored rules in the order in which they are tried", Args: cobra.NoArgs}
	listing := ops.NewListing(cmd, []string{"PATH", "ENABLED", "SORT", "HANDLE", "WHEN"}, row.cells)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return program.Invoke(cmd.Context(), func(e *Editor) error {
			nodes, err := e.store.read(cmd.Context())
			if err != nil {
				return e.explain(err)
			}
			return listing.Print(rowsOf(nodes, e.shapes))
		})
	}
	return cmd
}

func rowsOf(nodes tree, shapes shapes) []row {
	rows := make([]row, 0, len(nodes))
	for path, data := range nodes {
		e := compileEntry(path, data, shapes)
		r := row{Entry: e.Entry}
		if r.Plugin != nil {
			r.Plugin.Config = "" // where a gateway keeps passwords
		}
		if err := cmp.Or(e.err, e.checkParent(nodes)); err != nil {
			r.Error = err.Error()
		}
		rows = append(rows, r)
	}
	slices.SortFunc(rows, func(a, b row) int { return compareEntries(a.Entry, b.Entry) })
	return rows
}

func (r row) cells() []string {
	cells := []string{r.Path, "", "", "", ""}
	switch s, rule := r.Selector, r.Rule; {
	case r.Plugin != nil:
		cells[1] = strconv.FormatBool(*r.Plugin.Enabled)
	case s != nil:
		cells = []string{r.Path, strconv.FormatBool(*s.Enabled), strconv.Itoa(s.Sort), s.Handle, "always"}
		if *s.Type != 0 {
			cells[4] = phrase(s.MatchMode, s.Conditions, false)
		}
	case rule != nil:
		cells = []string{
			r.Path, strconv.FormatBool(*rule.Enabled), strconv.Itoa(rule.Sort), rule.Handle,
			phrase(rule.MatchMode, rule.Conditions, rule.MatchMode == And),
		}
	}
	if r.Error != "" {
		cells[4] = "INVALID: it " + r.Error
	}
	return cells
}

func phrase(mode MatchMode, conditions []Condition, emptyMatches bool) string {
	if len(conditions) == 0 {
		return map[bool]string{true: "always", false: "never"}[emptyMatches]
	}
	parts := make([]string, len(conditions))
	for i, c := range conditions {
		name := cmp.Or(c.ParamName, "now")
		if slices.Contains(bareParams, c.ParamType) {
			name = c.ParamType
		}
		parts[i] = strings.TrimSpace(name + " " + c.Operator + " " + clip(c.ParamValue))
	}
	return strings.Join(parts, map[MatchMode]string{And: " and ", Or: " or "}[mode])
}

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/upspout/upspout/cmd/upspout/internal/change"
	"github.com/upspout/upspout/cmd/upspout/internal/generate"
)

var errWrite = errors.New("writing failed, and was undone")

// carryOut makes a plan, writes or shows its files, and reports.
func carryOut(cmd *cobra.Command, makePlan func(workDir string) (*generate.Plan, error)) error {
	dryRun, err := cmd.Flags().GetBool("dry-run")
	if err != nil {
		return err
	}
	workDir, err := os.Getwd()
	if err != nil {
		return err
	}
	plan, err := makePlan(workDir)
	if err != nil {
		return err
	}
	if err := errors.Join(plan.Files.Check(), cmd.Context().Err()); err != nil {
		return err
	}
	if !dryRun {
		if err := plan.Files.Apply(); err != nil {
			return fmt.Errorf("%w: %w", errWrite, err)
		}
	}

	out := cmd.OutOrStdout()
	for _, f := range plan.Files {
		if relative, err := filepath.Rel(workDir, f.Path); err == nil && len(relative) < len(f.Path) {
			f.Path = relative
		}
		switch {
		case dryRun:
			show(out, f)
		case f.Old == nil:
			fmt.Fprintln(out, "created", f.Path)
		default:
			fmt.Fprintln(out, "changed", f.Path)
		}
	}
	for _, note := range plan.Notes {
		fmt.Fprintf(out, "\n%s\n", note)
	}
	if dryRun {
		fmt.Fprintln(out, "\nThis was a dry run: nothing was written.")
	}
	return nil
}

func show(out io.Writer, f change.File) {
	switch {
	case f.Old != nil:
		fmt.Fprintf(out, "would change %s\n%s\n", f.Path, diff.Diff(f.Path, f.Old, f.Path, f.New))
	case filepath.Base(f.Path) == "go.sum":
		fmt.Fprintf(out, "would create %s, with the framework's checksums\n\n", f.Path)
	default:
		fmt.Fprintf(out, "would create %s\n%s\n", f.Path, f.New)
	}
}

package ops

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// Listing prints a command's results: a table, or with --json an object a line.
type Listing[T any] struct {
	cmd    *cobra.Command
	json   bool
	header []string
	cells  func(T) []string
}

// NewListing adds the flag --json to cmd. Cells returns an item's text for each column of header.
func NewListing[T any](cmd *cobra.Command, header []string, cells func(T) []string) *Listing[T] {
	l := &Listing[T]{cmd: cmd, header: header, cells: cells}
	cmd.Flags().BoolVar(&l.json, "json", false, "print one JSON object a line")
	return l
}

// Print writes items to the command's output. In a table, control characters are escaped, so that data can neither
// break the layout nor drive the terminal.
func (l *Listing[T]) Print(items []T) error {
	if l.json {
		return l.printJSON(items)
	}
	table := tabwriter.NewWriter(l.cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(l.header, "\t"))
	for _, item := range items {
		cells := l.cells(item)
		for i, cell := range cells {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func (l *Listing[T]) printJSON(items []T) error {
	encoder := json.NewEncoder(l.cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	for _, item := range items {
		if err := encoder.Encode(item); err != nil {
			return err
		}
	}
	return nil
}

func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

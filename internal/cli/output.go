package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"synat/internal/draft"
	"synat/internal/treeio"
)

// An output is the -o flag: a file, or else standard output.
type output struct{ path string }

func outputFlag(cmd *cobra.Command) *output {
	var o output
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "write to this `file`, not to standard output")
	return &o
}

// write hands the output to fill. A file takes its name only once fill has
// succeeded, so a failure leaves the old one whole. It refuses to replace any
// of the inputs.
func (o *output) write(cmd *cobra.Command, inputs []string, fill func(io.Writer) error) error {
	if o.path == "" || o.path == "-" {
		return fill(cmd.OutOrStdout())
	}
	old, err := os.Stat(o.path)
	if err != nil {
		return draft.Write(o.path, 0o666, fill)
	}
	if !old.Mode().IsRegular() { // A device or a pipe cannot be replaced.
		file, err := os.OpenFile(o.path, os.O_WRONLY, 0)
		if err != nil {
			return draft.Failure(o.path, err)
		}
		return errors.Join(fill(file), file.Close())
	}
	for _, path := range inputs {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, old) {
			return usageErrorf("%s is both an input and the output", o.path)
		}
	}
	target, err := filepath.EvalSymlinks(o.path)
	if err != nil {
		return draft.Failure(o.path, err)
	}
	return draft.Write(target, old.Mode().Perm(), fill)
}

// treeOptionFlags adds the flags that adjust how trees are written. The result
// gives the options for a destination.
func treeOptionFlags(cmd *cobra.Command) func(io.Writer) treeio.Options {
	var options treeio.Options
	cmd.Flags().BoolVar(&options.Evidence, "evidence", false, "quote each node's sentence in the text format")
	cmd.Flags().BoolVar(&options.Paths, "paths", false, "list attack paths, and nodes without a mitigation, in the text format")
	cmd.Flags().BoolVar(&options.NoQuotes, "no-quotes", false, "leave the threads' sentences out of the trees, and keep their credit")
	return func(w io.Writer) treeio.Options {
		suited := treeio.OptionsFor(w)
		options.Colour, options.Width = suited.Colour, suited.Width
		options.Warn = func(message string) { warn(cmd, "%s", message) }
		return options
	}
}

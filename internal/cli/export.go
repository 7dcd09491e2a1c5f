package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"synat/internal/kb"
	"synat/internal/label"
	"synat/internal/treeio"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [ID...]",
		Short: "Write trees from the knowledge base in any format",
		Long: `Write some trees, or all that the flags pick. A merged tree is made only of the
parts that the flags pick, so --status accepted gives nothing unreviewed.

The labels format writes the threads whose trees were reviewed, as the review
left them, for 'synat train'.`,
		Example: `  synat export --status accepted -o report.html
  synat export --cwe 79 --format adtool --folder trees
  synat export --format labels -o reviewed.jsonl`,
	}
	query, out, options := queryFlags(cmd), outputFlag(cmd), treeOptionFlags(cmd)
	chosenFormat := formatFlag(cmd, out, append(treeio.Names(), labelsFormat)...)
	cmd.Flags().StringVar(&query.Words, "search", "", "only trees that have these `words`")
	cmd.Flags().IntVar(&query.Limit, "limit", 0, "write at most `n` trees; 0 is all")
	folder := cmd.Flags().String("folder", "", "write each tree to a file in this `folder`, named by its id")
	cmd.MarkFlagsMutuallyExclusive("folder", "output")
	var format string
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		format = chosenFormat()
		if query.IDs = args; len(args) > 0 && query.Words != "" {
			return usageErrorf("give either ids or --search")
		}
		if format == labelsFormat && (*folder != "" || cmd.Flags().Changed("no-quotes")) {
			return usageErrorf("labels are whole threads in one file, so --folder and --no-quotes don't go with them")
		}
		return asUsage(query.Validate())
	}
	return withBase(cmd, func(cmd *cobra.Command, base *kb.Base, _ []string) error {
		e := export{cmd: cmd, base: base, query: *query, options: options}
		var err error
		switch e.format, _ = treeio.Lookup(format); {
		case format == labelsFormat:
			err = out.write(cmd, []string{base.Path()}, e.labels)
		case *folder != "":
			err = e.files(*folder)
		default:
			err = out.write(cmd, []string{base.Path()}, e.trees)
		}
		switch {
		case err != nil || e.count > 0:
		case format == labelsFormat:
			warn(cmd, "no thread matches: labels come from trees that were reviewed")
		default:
			warn(cmd, "no tree matches")
		}
		return err
	})
}

// An export is one run of the export command.
type export struct {
	cmd     *cobra.Command
	base    *kb.Base
	query   kb.Query
	format  treeio.Format
	options func(io.Writer) treeio.Options
	count   int
}

func (e *export) labels(w io.Writer) error {
	return e.base.Labels(e.cmd.Context(), e.query, func(record label.Record) error {
		e.count++
		return record.Write(w)
	})
}

func (e *export) trees(w io.Writer) error {
	writer := e.format.NewWriter(w, e.options(w))
	err := e.base.Each(e.cmd.Context(), e.query, func(entry *kb.Entry) error {
		e.count++
		return writer.Write(entry.Tree)
	})
	return cmp.Or(err, writer.Close())
}

func (e *export) files(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return e.base.Each(e.cmd.Context(), e.query, func(entry *kb.Entry) error {
		e.count++
		out := output{filepath.Join(folder, entry.ID+e.format.Extension)}
		return out.write(e.cmd, []string{e.base.Path()}, func(w io.Writer) error { return e.format.Write(w, e.options(w), entry.Tree) })
	})
}

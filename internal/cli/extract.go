package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"synat/internal/forum"
	"synat/internal/label"
	"synat/internal/pipeline"
	"synat/internal/safe"
	"synat/internal/source"
	"synat/internal/tree"
	"synat/internal/treeio"
)

// labelsFormat writes records, not trees, so it is not one of treeio's.
const labelsFormat = "labels"

func extractCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extract [INPUT...]",
		Short: "Turn threads into attack trees",
		Long: `Turn threads into attack trees, without storing anything.

Standard input is the default. Files are known by their content, compressed or
not. A bad file or line is reported, the rest still run, and the exit status is 1.
Without --format, the name of an -o file sets the format.

` + sourcesHelp,
		Example: `  synat extract examples/session-hijack.md
  synat extract saved-page.html -o tree.svg
  synat extract threads.jsonl.gz --format json`,
	}

	lone := cmd.Flags().Bool("lone", false, "also show events that are linked to no other")
	out, options, choice, flags := outputFlag(cmd), treeOptionFlags(cmd), extractorFlags(cmd), addSourceFlags(cmd)
	chosenFormat := formatFlag(cmd, out, append(treeio.Names(), labelsFormat)...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format := chosenFormat()
		if format == labelsFormat && cmd.Flags().Changed("no-quotes") {
			return usageErrorf("--no-quotes does not go with labels, which hold the whole thread")
		}
		inputs, err := inputsOf(cmd, args)
		if err != nil {
			return err
		}
		reading, err := flags.newRun(inputs, func(note string) { warn(cmd, "%s", note) })
		if err != nil {
			return err
		}
		extractor, err := choice.load()
		if err != nil {
			return err
		}
		defer choice.sumUp()
		run := extraction{batch: batch{cmd: cmd}, showLone: *lone, reading: reading}
		threads := source.ThreadsOf(source.Open(cmd.Context(), reading, inputs, cmd.InOrStdin()))
		records := run.sound(pipeline.Extract(cmd.Context(), extractor, threads))
		err = out.write(cmd, args, func(w io.Writer) error {
			if format == labelsFormat {
				return run.writeLabels(w, records)
			}
			return run.writeTrees(w, format, options(w), records)
		})
		if note := leftOut(reading); note != "" {
			warn(cmd, "%s", note)
		}
		return cmp.Or(err, run.err())
	}
	return cmd
}

var errNoThreads = errors.New("the input holds no threads")

// maxNotes is how many threads without a tree are named. The rest are counted.
const maxNotes = 10

// An extraction is one run of the extract command.
type extraction struct {
	batch
	showLone bool
	reading  *forum.Run

	threads, trees, treeless, foreign int
	notes                             []string
}

// sound yields the records that came without an error, and reports the others.
func (e *extraction) sound(records iter.Seq2[label.Record, error]) iter.Seq[label.Record] {
	return func(yield func(label.Record) bool) {
		for record, err := range records {
			if e.failed(err) {
				continue
			}
			e.threads++
			if len(record.Events) == 0 && record.Foreign() {
				if e.foreign++; e.foreign <= maxNotes {
					warn(e.cmd, "thread %s is not in English, so nothing was extracted from it", record.ID)
				}
			}
			if !yield(record) {
				return
			}
		}
		if e.foreign > maxNotes {
			warn(e.cmd, "%d threads in all are not in English", e.foreign)
		}
	}
}

// unfinished is an error if the output is not worth keeping.
func (e *extraction) unfinished() error {
	if filtered, _ := e.reading.Dropped(); e.threads+filtered > 0 && e.cmd.Context().Err() == nil {
		return nil
	}
	return cmp.Or(e.err(), errNoThreads)
}

func (e *extraction) writeLabels(w io.Writer, records iter.Seq[label.Record]) error {
	for record := range records {
		if err := record.Write(w); err != nil {
			return err
		}
	}
	return e.unfinished()
}

func (e *extraction) writeTrees(w io.Writer, name string, options treeio.Options, records iter.Seq[label.Record]) error {
	format, err := treeio.Lookup(name)
	if err != nil {
		return err
	}
	writer := format.NewWriter(w, options)
	for record := range records {
		if err = writer.Write(e.treesOf(record)...); err != nil {
			break
		}
	}
	if err == nil && e.threads == 0 {
		return e.unfinished()
	}
	if err := cmp.Or(err, writer.Close(), e.unfinished()); err != nil {
		return err
	}
	// Only text has room for a word on the threads that gave no tree.
	if name != "text" {
		w = e.cmd.ErrOrStderr()
	} else if e.trees > 0 && e.treeless > 0 {
		fmt.Fprintln(w)
	}
	return e.sumUp(w)
}

func (e *extraction) treesOf(record label.Record) []tree.Tree {
	trees := tree.Synthesize(record)
	found := len(trees)
	if !e.showLone {
		trees = slices.DeleteFunc(trees, func(t tree.Tree) bool { return t.Lone() })
	}
	if e.trees += len(trees); len(trees) > 0 {
		return trees
	}
	if e.treeless++; e.treeless <= maxNotes {
		note := "no attack found"
		if found > 0 {
			note = fmt.Sprintf("no attack tree found, only %s (see --lone)", counted(found, "lone event"))
		} else if record.Foreign() {
			note = "not in English"
		}
		e.notes = append(e.notes, fmt.Sprintf("%s: %s", safe.Line(cmp.Or(record.Title, record.ID)), note))
	}
	return nil
}

func (e *extraction) sumUp(w io.Writer) error {
	if e.treeless <= maxNotes {
		for _, note := range e.notes {
			if _, err := fmt.Fprintln(w, note); err != nil {
				return err
			}
		}
	} else if _, err := fmt.Fprintf(w, "No attack tree found in %d threads.\n", e.treeless); err != nil {
		return err
	}
	if e.threads > 1 && e.trees > 0 {
		warn(e.cmd, "%s from %d of %d threads", counted(e.trees, "tree"), e.threads-e.treeless, e.threads)
	}
	return nil
}

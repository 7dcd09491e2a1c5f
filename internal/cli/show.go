package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/catalog"
	"synat/internal/kb"
	"synat/internal/safe"
	"synat/internal/treeio"
	"synat/internal/vuln"
)

// How many parts show merges, and how many paths, duplicates and reviews it lists.
const (
	mergedParts     = 100
	shownPaths      = 100
	shownDuplicates = 5
	shownReviews    = 10
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a tree with its evidence, links and attack paths",
		Long: `Show a tree with its evidence and links, its minimal attack paths, the nodes that
no mitigation covers, the trees merged into it and its likely duplicates. The
first four characters of an id are enough, if no other id starts so.

A CWE or CAPEC id shows that entry of the catalogue.`,
		Example: "  synat show 3f9a1c07b2de\n  synat show 3f9a -o tree.svg\n  synat show CAPEC-66",
		Args:    cobra.ExactArgs(1),
	}
	out, options := outputFlag(cmd), treeOptionFlags(cmd)
	chosenFormat := formatFlag(cmd, out, treeio.Names()...)
	for _, on := range []string{"evidence", "paths"} {
		_ = cmd.Flags().Set(on, "true") // both flags exist
		cmd.Flags().Lookup(on).DefValue = "true"
	}
	original := cmd.Flags().Bool("original", false, "show this one part as it was mined or imported, without merges or edits")
	all := cmd.Flags().Bool("all", false, fmt.Sprintf("merge and list every part in the text format, not only the first %d", mergedParts))
	return withBase(cmd, func(cmd *cobra.Command, base *kb.Base, args []string) error {
		ctx, format, load := cmd.Context(), chosenFormat(), base.Tree
		if *original {
			load = base.Original
		} else if format == "text" && !*all {
			load = func(ctx context.Context, id string) (*kb.Entry, error) { return base.Preview(ctx, id, mergedParts) }
		}
		return out.write(cmd, []string{base.Path()}, func(w io.Writer) error {
			for _, name := range []string{catalog.CWE, catalog.CAPEC} {
				if id, err := catalog.ParseID(name, args[0]); err == nil && strings.HasPrefix(strings.ToUpper(args[0]), name) {
					return showCatalogEntry(ctx, w, base, id, format)
				}
			}
			entry, err := load(ctx, args[0])
			if id := vuln.NormalizeID(args[0]); errors.Is(err, kb.ErrNotFound) && vuln.IsCVE(id) {
				return fmt.Errorf("%s is no tree: 'synat search %[1]s' lists its trees, and 'synat rank %[1]s' gives its forecast", id)
			}
			if err != nil {
				return err
			}
			return showTree(ctx, w, base, entry, format, options(w))
		})
	})
}

// A treeReport is a tree in our JSON format, with more fields.
type treeReport struct {
	Version int `json:"version"`
	*kb.Entry
	treeio.Analysis
	Duplicates []kb.Summary `json:"duplicates,omitempty"`
	History    []kb.Review  `json:"history,omitempty"`
}

func showTree(ctx context.Context, w io.Writer, base *kb.Base, entry *kb.Entry, name string, options treeio.Options) (err error) {
	report := treeReport{Version: treeio.Version, Entry: entry}
	if report.Duplicates, err = base.Duplicates(ctx, entry.ID, shownDuplicates); err != nil {
		return err
	}
	if report.History, err = base.History(ctx, entry.ID, shownReviews); err != nil {
		return err
	}
	if name == "json" {
		if options.NoQuotes {
			entry.Tree = treeio.WithoutQuotes(&entry.Tree)
		}
		report.Analysis = treeio.Analyse(&entry.Tree, shownPaths)
		return writeJSONLines(w, []treeReport{report})
	}
	format, err := treeio.Lookup(name)
	if err != nil {
		return err
	}
	options.IDs = true
	if err := format.Write(w, options, entry.Tree); err != nil || name != "text" {
		return err
	}
	return report.writeText(w)
}

// writeText writes what the text format of a tree doesn't hold.
func (r *treeReport) writeText(w io.Writer) error {
	var text strings.Builder
	if len(r.Parts) > 1 {
		fmt.Fprintf(&text, "\nMerged from %d trees\n", len(r.Parts))
		for _, part := range r.Parts {
			fmt.Fprintf(&text, "%-12s  %s\n", part.ID, joinNotes(string(part.Status), safe.Clip(part.Goal, 50), safe.Clip(cmp.Or(part.Title, part.Thread), 50)))
		}
		if r.Omitted > 0 {
			fmt.Fprintf(&text, "All of the above leaves out %s, which --all adds.\n", counted(r.Omitted, "more part"))
		}
	}
	for _, part := range r.Parts {
		if part.Recheck {
			fmt.Fprintf(&text, "\nMining has changed or dropped %s since its review. Accept or reject it again.\n", part.ID)
		}
	}
	if len(r.Duplicates) > 0 {
		text.WriteString("\nLikely duplicates\n")
		_ = writeSummaries(&text, r.Duplicates) // a Builder never fails
	}
	if len(r.History) > 0 {
		text.WriteString("\nHistory\n")
		_ = writeReviews(&text, r.History)
	}
	_, err := fmt.Fprintf(w, "%s\nRevision %s\n", text.String(), r.Facts.Revision)
	return err
}

func showCatalogEntry(ctx context.Context, w io.Writer, base *kb.Base, id, format string) error {
	e, err := base.CatalogEntry(ctx, id)
	switch {
	case err != nil:
		return err
	case format == "json":
		return writeJSONLines(w, []*catalog.Entry{e})
	case format != "text":
		return usageErrorf("an entry of a catalogue is shown as text or json")
	}
	lines := []string{e.ID + " " + e.Name, e.URL(), "", e.Description}
	if related := slices.Concat(e.Parents, e.Related); len(related) > 0 {
		lines = append(lines, "", "Related: "+strings.Join(related, ", "))
	}
	if len(e.Mitigations) > 0 {
		lines = append(lines, "", "Mitigations\n- "+strings.Join(e.Mitigations, "\n- "))
	}
	_, err = fmt.Fprintln(w, safe.Text(strings.Join(lines, "\n")))
	return err
}

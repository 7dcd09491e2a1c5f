package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/kb"
	"synat/internal/safe"
)

func searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search [WORD...]",
		Short: "Find trees in the knowledge base",
		Long: `Find the trees that have all of the words, in any form, in their labels, title or
evidence. A technique is found by any of its names. A CWE, CAPEC or CVE id finds
the trees linked to it. Without words, the newest trees come first.`,
		Example: "  synat search steal cookie\n  synat search --cwe 79 --status accepted --since 2023\n  synat search --novelty early --format json",
	}
	query := queryFlags(cmd)
	cmd.Flags().BoolVar(&query.Any, "any", false, "find trees whose labels have any of the words")
	return listing(cmd, query, "no tree matches")
}

// queryFlags adds the flags that pick trees.
func queryFlags(cmd *cobra.Command) *kb.Query {
	var q kb.Query
	flags := cmd.Flags()
	flags.StringVar(&q.CWE, "cwe", "", "only trees of this weakness `id`")
	flags.StringVar(&q.CAPEC, "capec", "", "only trees that match this pattern `id`")
	flags.StringVar(&q.CVE, "cve", "", "only trees that name or match this vulnerability `id`")
	flags.StringVar(&q.Stride, "stride", "", "only trees of this STRIDE `class`, or its first letter")
	flags.StringVar(&q.Status, "status", "", "only trees of this `status`: pending, accepted, rejected or all (default: not rejected)")
	flags.StringVar(&q.Novelty, "novelty", "", "only trees of this `novelty`: known, early or new")
	flags.StringVar(&q.Source, "source", "", `only trees from this source `+"`name`"+`, or "imported"`)
	flags.StringVar(&q.Since, "since", "", "only threads from this `date` on: YYYY, YYYY-MM or YYYY-MM-DD")
	flags.StringVar(&q.Until, "until", "", "only threads up to the end of this `date`")
	return &q
}

// listing makes a command print a page of the trees that a query picks.
func listing(cmd *cobra.Command, query *kb.Query, none string) *cobra.Command {
	var format string
	jsonFlag(cmd, &format)
	cmd.Flags().IntVar(&query.Limit, "limit", 20, "list at most `n` trees; 0 is all")
	cmd.Flags().IntVar(&query.Offset, "offset", 0, "skip the first `n` trees")
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		query.Words = strings.Join(args, " ")
		return asUsage(query.Validate())
	}
	return withBase(cmd, func(cmd *cobra.Command, base *kb.Base, _ []string) error {
		page, err := base.Search(cmd.Context(), *query)
		if err != nil {
			return err
		}
		if format == "json" {
			err = writeJSONLines(cmd.OutOrStdout(), page.Trees)
		} else {
			err = writeSummaries(cmd.OutOrStdout(), page.Trees)
		}
		if len(page.Trees) == 0 {
			warn(cmd, "%s", none)
		} else if page.More {
			warn(cmd, "there are more: add --offset %d, or --limit 0 for all", query.Offset+query.Limit)
		}
		return err
	})
}

func writeSummaries(w io.Writer, summaries []kb.Summary) error {
	var text strings.Builder
	for _, s := range summaries {
		line := s.Goal
		if len(s.Methods) > 0 {
			line += " ← " + strings.Join(s.Methods, "; ")
		}
		notes := []string{s.Status, s.CWE, string(s.Stride), s.Novelty, s.Created, fmt.Sprintf("readability %.2f", s.Readability)}
		if s.DaysEarly > 0 {
			notes[3] += " by " + counted(s.DaysEarly, "day")
		}
		if s.Parts > 1 {
			notes = append(notes, fmt.Sprintf("%d merged", s.Parts))
		}
		if s.Waiting > 0 && s.Status != string(kb.Pending) {
			notes = append(notes, fmt.Sprintf("%d to review", s.Waiting))
		}
		if s.Similarity > 0 {
			notes = append(notes, fmt.Sprintf("similarity %.2f", s.Similarity))
		}
		fmt.Fprintf(&text, "%-12s  %s\n%14s%s\n", s.ID, safe.Clip(line, 100), "", joinNotes(notes...))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

package cli

import (
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"synat/internal/kb"
	"synat/internal/rank/backtest"
	"synat/internal/rank/corpus"
	"synat/internal/rank/report"
	"synat/internal/vuln"
)

func backtestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backtest --as-of DATE",
		Short: "Test every ranking method against what was exploited afterwards",
		Long: `Rank the CVEs of a past day from only what was dated by then, and measure how
high each method put those that entered CISA's KEV in the next 365 days.
Several days are pooled into one result.`,
		Example: "  synat backtest --as-of 2025-01-05\n  synat backtest --as-of 2025-01-05,2025-04-13 --format html -o backtest.html",
		Args:    cobra.NoArgs,
	}
	var format string
	var kindNames []string
	var kinds []vuln.Kind
	var days []time.Time
	choiceFlag(cmd, &format, "format", "of the report", "text", "json", "html")
	evidenceFlag(cmd, &kindNames)
	out := outputFlag(cmd)
	dates := cmd.Flags().StringSlice("as-of", nil, "the cut-off `days`, as YYYY-MM-DD")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if len(*dates) == 0 {
			return usageErrorf("name a cut-off with --as-of YYYY-MM-DD")
		}
		for _, date := range *dates {
			day, err := parseAsOf(date)
			if err != nil {
				return err
			}
			days = append(days, day)
		}
		slices.SortFunc(days, time.Time.Compare)
		days = slices.Compact(days)
		kinds, err = parseKinds(kindNames)
		return err
	}
	return withBase(cmd, func(cmd *cobra.Command, base *kb.Base, _ []string) error {
		var trials []*backtest.Trial
		for _, day := range days {
			c, err := base.Corpus(cmd.Context(), day)
			if err != nil {
				return err
			}
			trial, err := backtest.Run(cmd.Context(), c, corpus.DayOf(day), kinds)
			if err != nil {
				return err
			}
			trials = append(trials, trial)
		}
		summary := backtest.Summarize(trials)
		return out.write(cmd, []string{base.Path()}, func(w io.Writer) error {
			return writeAnalysis(w, format, report.Backtest(summary), summary)
		})
	})
}

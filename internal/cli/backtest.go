package cli

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"synat/internal/kb"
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

	var kindNames []string
	var kinds []vuln.Kind
	var days []time.Time

	evidenceFlag(cmd, &kindNames)
	out := outputFlag(cmd)
	chosenFormat := formatFlag(cmd, out, "text", "json", "html")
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
		kinds, err = parseKinds(kindNames)
		return err
	}
	return withBase(cmd, func(cmd *cobra.Command, base *kb.Base, _ []string) error {
		summary, err := base.Backtest(cmd.Context(), days, kinds)
		if err != nil {
			return err
		}
		return out.write(cmd, []string{base.Path()}, func(w io.Writer) error {
			return writeAnalysis(w, chosenFormat(), report.Backtest(summary), summary)
		})
	})
}

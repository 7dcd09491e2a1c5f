package cli

import (
	"io"

	"github.com/spf13/cobra"

	"synat/internal/kb"
	"synat/internal/kb/overview"
)

func statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Count what mining has added to CVE, CAPEC and your own trees",
		Long: `Count the knowledge base, as Tables 8 and 9 of the SynAT paper do: by CWE, the
trees that came before their CVE or CAPEC entry or have none; by STRIDE class,
the accepted trees beside those that you imported.`,
		Args: cobra.NoArgs,
	}
	out := outputFlag(cmd)
	chosenFormat := formatFlag(cmd, out, "text", "json", "html")
	top := cmd.Flags().Uint("top", 15, "list the `n` most common weaknesses, or 0 for all; json has all")
	return withBase(cmd, func(cmd *cobra.Command, base *kb.Base, _ []string) error {
		stats, err := base.Stats(cmd.Context())
		if err != nil {
			return err
		}
		return out.write(cmd, []string{base.Path()}, func(w io.Writer) error {
			return writeAnalysis(w, chosenFormat(), overview.Report(&stats, int(*top)), stats)
		})
	})
}

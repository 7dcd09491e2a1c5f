package cli

import "github.com/spf13/cobra"

// Command returns the root of all commands.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use:   "synat",
		Short: "Mine attack trees from security discussions, and rank vulnerabilities",
		Long: `Mine attack trees from security discussions, and rank vulnerabilities.

Results go to standard output, and progress and warnings to standard error. The
exit status is 0 if all was done, 1 if anything failed, 2 for a mistake in the
command line, and 3 if a --fail-on threshold was met.`,
		Version:       thisBuild().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		extractCommand(), evalCommand(), trainCommand(),
		mineCommand(), workerCommand(), importCommand(), syncCommand(),
		searchCommand(), showCommand(), exportCommand(), reviewCommand(), statsCommand(), adviseCommand(),
		rankCommand(), backtestCommand(), triageCommand(),
		serveCommand(), versionCommand(),
	)
	return root
}

package cli

import "github.com/spf13/cobra"

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "synat",
		Short:         "Mine attack trees from security discussions, and rank vulnerabilities",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(extractCommand(), evalCommand())
	root.AddCommand(mineCommand(), workerCommand())
	root.AddCommand(importCommand())
	root.AddCommand(searchCommand(), showCommand(), exportCommand(), reviewCommand(), statsCommand())
	root.AddCommand(rankCommand())
	root.AddCommand(backtestCommand())
	root.AddCommand(trainCommand())
	root.AddCommand(syncCommand())
	root.AddCommand(triageCommand())
	root.AddCommand(adviseCommand())
	return root
}

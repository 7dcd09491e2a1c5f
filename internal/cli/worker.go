package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"synat/internal/queue"
)

func workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker --queue URL",
		Short: "Take mining jobs from a shared queue",
		Long: `Take mining jobs from a shared queue, on all cores, until interrupted.

'synat mine --queue URL' sends its threads through a PostgreSQL database to any
number of workers, and stores what comes back. A worker needs no files and no
knowledge base, and may start, stop or be killed at any time. One whose model
differs from that of 'synat mine' is refused.

Other users can read a command line, so give the database's password in
PGPASSWORD or ~/.pgpass. GOMAXPROCS limits the cores.`,
		Example: `  synat worker --queue postgres://synat@HOST/synat`,
		Args:    cobra.MatchAll(noQueueAmong, cobra.NoArgs),
	}
	address, choice := queueFlag(cmd, "PostgreSQL `URL` of the queue"), extractorFlags(cmd)
	_ = cmd.MarkFlagRequired("queue") // fails only for an unknown flag
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		extractor, err := choice.load()
		if err != nil {
			return err
		}
		defer choice.sumUp()
		status := &statusLine{cmd: cmd}
		note := func(text string) { status.above(func() { warn(cmd, "%s", text) }) }
		shared, err := openQueue(cmd.Context(), *address, note)
		if err != nil {
			return err
		}
		defer shared.Close()
		threads, err := shared.Work(cmd.Context(), extractor, func(threads int) { status.show("labelled " + counted(threads, "thread")) })
		note("labelled " + counted(threads, "thread"))
		return err
	}
	return cmd
}

func queueFlag(cmd *cobra.Command, usage string) *string {
	return cmd.Flags().String("queue", "", usage)
}

func openQueue(ctx context.Context, address string, note func(string)) (*queue.Queue, error) {
	shared, err := queue.Open(ctx, address, note)
	if errors.Is(err, queue.ErrAddress) {
		return nil, usageErrorf("--queue: %w", err)
	}
	return shared, err
}

// noQueueAmong catches a forgotten --queue before another error can quote the
// address, password and all.
func noQueueAmong(_ *cobra.Command, args []string) error {
	if slices.ContainsFunc(args, queue.IsAddress) {
		return usageErrorf("a database's address goes after --queue")
	}
	return nil
}

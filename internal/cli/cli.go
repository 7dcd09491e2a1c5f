// Package cli is the command line: it parses flags, calls the domain packages
// and prints. Results go to standard output and all else to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"synat/internal/safe"
)

// Exit statuses other than 0.
const (
	statusFailed    = 1
	statusUsage     = 2
	statusThreshold = 3
)

// A statusError carries an exit status other than statusFailed.
type statusError struct {
	error
	status int
}

func usageErrorf(format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), statusUsage}
}

func asUsage(err error) error {
	if err == nil {
		return nil
	}
	return usageErrorf("%w", err)
}

// Main runs the program and exits.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second interrupt kills a command that is slow to stop.
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs one command and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := Command()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// What fails before a command starts is a mistake in the command line.
	status := statusUsage
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		status = statusFailed
		return nil
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if known, ok := errors.AsType[statusError](err); ok {
		status = known.status
	}
	fmt.Fprintln(stderr, "synat:", safe.Text(withoutPasswords(err.Error())))
	if status == statusUsage {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return status
}

package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"synat/internal/safe"
	"synat/internal/source"
)

// inputsOf returns a command's arguments, or standard input if there are none.
// It will not wait on a terminal that the user did not ask for with "-".
func inputsOf(cmd *cobra.Command, paths []string) ([]string, error) {
	if len(paths) == 0 {
		if file, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			return nil, usageErrorf("name a file or folder to read, or pipe one in")
		}
		paths = []string{"-"}
	}
	return paths, nil
}

// warn prints one line to standard error. It may quote mined text.
func warn(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), "synat:", safe.Line(fmt.Sprintf(format, args...)))
}

// A batch reports bad files and records as they come, so that the rest still
// run, and fails the command at its end.
type batch struct {
	cmd      *cobra.Command
	failures int
}

// failed reports an item's error, and whether there was one.
func (b *batch) failed(err error) bool {
	if err == nil {
		return false
	}
	// An interruption is reported once, by err.
	if b.cmd.Context().Err() == nil {
		warn(b.cmd, "%v", err)
	}
	if !errors.Is(err, source.ErrSkipped) {
		b.failures++
	}
	return true
}

// err is the command's result once the batch has run.
func (b *batch) err() error {
	if b.cmd.Context().Err() != nil {
		return errors.New("interrupted")
	}
	if b.failures > 0 {
		return fmt.Errorf("%s could not be read", counted(b.failures, "input"))
	}
	return nil
}

// counted returns "1 tree" or "2 trees".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

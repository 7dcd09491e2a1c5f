package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"synat/internal/input"
	"synat/internal/label"
	"synat/internal/llm"
	"synat/internal/pipeline"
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

// A batch reports bad files and records as they come, so that the rest still
// run, and fails the command at its end.
type batch struct {
	cmd      *cobra.Command
	failures int
	// unanswered counts those of the failures that were an LLM's.
	unanswered int
	// fatal is the error that ended the batch early, if any.
	fatal error
}

// failed reports an item's error, and whether there was one.
func (b *batch) failed(err error) bool {
	if err == nil {
		return false
	}
	// An interruption or a fatal error is reported once, by err.
	if pipeline.Fatal(err) {
		b.fatal = err
	} else if b.cmd.Context().Err() == nil {
		warn(b.cmd, "%v", err)
	}
	if llm.FailedAlone(err) {
		b.unanswered++
	}
	if !errors.Is(err, source.ErrSkipped) {
		b.failures++
	}
	return true
}

// records reads all the sound records in files of labelled threads.
func (b *batch) records(paths ...string) (records []label.Record) {
	for record, err := range source.Records(input.Open(paths, b.cmd.InOrStdin())) {
		if !b.failed(err) {
			records = append(records, record)
		}
	}
	return records
}

// err is the command's result once the batch has run.
func (b *batch) err() error {
	if b.cmd.Context().Err() != nil {
		return errors.New("interrupted")
	}
	const resume = "What was finished is kept. Run the same command again to resume: cached replies are not asked for again."
	if b.fatal != nil {
		return fmt.Errorf("stopped at %s\n%s", safe.Line(b.fatal.Error()), resume)
	}
	if b.unanswered > 0 {
		return fmt.Errorf("%s failed, %d of them for want of a reply from the LLM\n%s", counted(b.failures, "input"), b.unanswered, resume)
	}
	if b.failures > 0 {
		return fmt.Errorf("%s could not be read", counted(b.failures, "input"))
	}
	return nil
}

// spareMemory lets garbage grow only to a percentage of the heap, until restore
// is called. Text needs no scanning, so in a heap of it that costs little time.
func spareMemory(percent int) (restore func()) {
	usual := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(usual) }
}

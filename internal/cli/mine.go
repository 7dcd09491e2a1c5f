package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"synat/internal/forum"
	"synat/internal/kb"
	"synat/internal/label"
	"synat/internal/mine"
	"synat/internal/queue"
	"synat/internal/source"
)

func mineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mine INPUT...",
		Short: "Mine attack trees into the knowledge base",
		Long: `Mine attack trees into the knowledge base, linked and with duplicates merged.

Run it again at any time, also after it was killed: unchanged threads are passed
over, and live sources go on from where they stopped. A bad file or record is
reported, the rest still run, and the exit status is 1.

` + sourcesHelp,
		Example: `  synat mine security.stackexchange.com.7z
  synat mine stackexchange:stackoverflow --tag jwt,csrf --since 2024
  synat mine github:OWNER/REPO
  synat mine --queue postgres://synat@HOST/synat gharchive/`,
		Args: cobra.MinimumNArgs(1),
	}
	var format string
	jsonFlag(cmd, &format)
	restart := cmd.Flags().Bool("restart", false, "read live sources from their beginning, not from where they stopped")
	address := queueFlag(cmd, "hand the extraction to the workers on this PostgreSQL `URL`; see 'synat worker'")
	flags, choice := addSourceFlags(cmd), extractorFlags(cmd)
	status := &statusLine{cmd: cmd}
	var run *forum.Run
	var extractor label.Extractor
	var shared *queue.Queue
	note := func(text string) { status.above(func() { warn(cmd, "%s", text) }) }
	// A mistake in the command line should not leave a new knowledge base behind.
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		if err := noQueueAmong(cmd, args); err != nil {
			return err
		}
		if run, err = flags.newRun(args, note); err == nil {
			extractor, err = choice.load()
		}
		if err == nil && cmd.Flags().Changed("queue") {
			shared, err = openQueue(cmd.Context(), *address, note)
		}
		return err
	}
	return withNewBase(cmd, func(cmd *cobra.Command, base *kb.Base, args []string) error {
		defer choice.sumUp()
		if !*restart {
			run.Resume = mine.Resume(base, extractor.Version())
		}
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		failures, start := batch{cmd: cmd}, time.Now()
		mineAll := mine.Run
		if shared != nil {
			defer shared.Close()
			mineAll = shared.Mine
		}
		summary, err := mineAll(ctx, base, extractor, source.Open(ctx, run, args, cmd.InOrStdin()), mine.Watcher{
			Failure:  func(err error) { status.above(func() { failures.failed(err) }) },
			Progress: func(s mine.Summary) { status.show(newMineReport(s, run, start).progress()) },
		})
		status.above(func() {})
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted; the same command goes on from here")
		}
		report := newMineReport(summary, run, start)
		report.Failed = failures.failures
		// A live source may well have nothing new.
		if err == nil && report.Threads+report.Replaced+report.Unchanged+report.Filtered == 0 && !slices.ContainsFunc(args, source.IsLive) {
			err = cmp.Or(failures.err(), errNoThreads)
		}
		return cmp.Or(err, report.write(cmd.OutOrStdout(), format), failures.err())
	})
}

// A mineReport is what mine has done so far.
type mineReport struct {
	mine.Summary
	Filtered int     `json:"filtered"`
	Failed   int     `json:"failed"`
	Seconds  float64 `json:"seconds"`
	leftOut  string
}

func newMineReport(summary mine.Summary, run *forum.Run, start time.Time) mineReport {
	filtered, _ := run.Dropped()
	return mineReport{Summary: summary, Filtered: filtered, Seconds: time.Since(start).Round(time.Millisecond).Seconds(), leftOut: leftOut(run)}
}

func (r mineReport) progress() string {
	mined := r.Threads + r.Replaced
	return fmt.Sprintf("%d mined (%.0f a second), %d unchanged, %d left out, %s",
		mined, float64(mined)/max(r.Seconds, 1), r.Unchanged, r.Filtered, counted(r.Trees, "tree"))
}

func (r mineReport) write(w io.Writer, format string) error {
	if format == "json" {
		return json.NewEncoder(w).Encode(r)
	}
	text := fmt.Sprintf("Read %s in %.1f s: %d new, %d replaced, %d unchanged.\nStored %s, of which %d merged with a duplicate.\n",
		counted(r.Threads+r.Replaced+r.Unchanged, "thread"), r.Seconds, r.Threads, r.Replaced, r.Unchanged, counted(r.Trees, "tree"), r.Merged)
	if r.Foreign > 0 {
		text += fmt.Sprintf("Nothing was extracted from %s in a language other than English.\n", counted(r.Foreign, "thread"))
	}
	if r.Repeated > 0 {
		text += fmt.Sprintf("%s came again with the same id and another text; the last copy is kept.\n", counted(r.Repeated, "thread"))
	}
	if r.Filtered > 0 {
		text += r.leftOut + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/eval"
	"synat/internal/input"
	"synat/internal/label"
	"synat/internal/pipeline"
	"synat/internal/prompted"
	"synat/internal/source"
	"synat/internal/thread"
)

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval GOLD.jsonl...",
		Short: "Score an extractor against labelled threads",
		Long: `Score an extractor against labelled threads, in the format that
'synat extract --format labels' writes. All figures are percentages.

--compare runs one of the paper's comparisons:

  scope      the model's own scope against the LLM's, and each --against model's
  template   the cloze, prefix and no-title prompts
  k          scopes of 1 to 10 sentences
  extractor  the model, the LLM on its own, and the two mixed
  fix        Fix@K with and without trees, on 12 built-in programs; takes no GOLD,
             and runs the LLM's patches with Python, with your rights
  advise     how often the trees that 'synat advise' finds have the thread's CWE`,
		Example: `  synat eval gold.jsonl
  synat eval gold.jsonl --extractor keywords --format json
  synat eval gold.jsonl --predicted labels.jsonl
  synat eval gold.jsonl --compare k --llm http://localhost:8080/v1`,
	}
	var format string
	jsonFlag(cmd, &format)
	predicted := cmd.Flags().String("predicted", "", "score the labels in this `file`, and run no extractor")
	choice := extractorFlags(cmd)
	compare := comparisonFlags(cmd, choice)
	for _, other := range []string{"extractor", "model", "scope", "compare"} {
		cmd.MarkFlagsMutuallyExclusive("predicted", other)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer choice.sumUp()
		if err := compare.check(args); err != nil {
			return err
		}
		if compare.name != noComparison {
			return compare.run(args, format)
		}
		run := evaluation{batch: batch{cmd: cmd}}
		var err error
		if *predicted != "" {
			err = run.scoreFile(args, *predicted)
		} else {
			err = run.scoreExtractor(args, choice)
		}
		if err != nil || run.report.Threads == 0 || run.fatal != nil || cmd.Context().Err() != nil {
			return cmp.Or(err, run.err(), errors.New("the input holds no labelled threads"))
		}
		if format == "json" {
			err = json.NewEncoder(cmd.OutOrStdout()).Encode(run.report)
		} else {
			err = writeReport(cmd.OutOrStdout(), &run.report)
		}
		return cmp.Or(err, run.err())
	}
	return cmd
}

// An evaluation is one run of the eval command.
type evaluation struct {
	batch
	report eval.Report
}

func (e *evaluation) scoreFile(goldPaths []string, path string) error {
	gold, predicted := e.records(goldPaths...), e.records(path)
	ids, missing := map[string]bool{}, 0
	for i := range predicted {
		ids[predicted[i].ID] = true
	}
	for i, guess := range eval.Align(gold, predicted) {
		e.report.Add(&gold[i], &guess)
		if !ids[gold[i].ID] {
			missing++
		}
	}
	if missing > 0 && missing == len(gold) {
		return fmt.Errorf("%s has no thread with the id of a gold one", path)
	}
	if missing > 0 {
		warn(e.cmd, "%s lacks %d of the %d gold threads: they count as having no events", path, missing, len(gold))
	}
	return nil
}

func (e *evaluation) scoreExtractor(goldPaths []string, choice *extractorChoice) error {
	extractor, err := choice.load()
	if err != nil {
		return err
	}
	for t, err := range trials(e.cmd.Context(), extractor, source.Records(input.Open(goldPaths, e.cmd.InOrStdin()))) {
		if !e.failed(err) {
			t.addTo(&e.report)
		}
	}
	return nil
}

// A trial is what an extractor made of one labelled thread.
type trial struct {
	gold, predicted label.Record
	scoped          bool
	scope           fixedScope
}

// A fixedScope is one that has been picked already.
type fixedScope []thread.Span

func (s fixedScope) Scope(context.Context, thread.Thread) ([]thread.Span, error) { return s, nil }

func trials(ctx context.Context, extractor label.Extractor, gold iter.Seq2[label.Record, error]) iter.Seq2[trial, error] {
	scoper, scoped := extractor.(eval.Scoper)
	return pipeline.MapOn(ctx, pipeline.Workers(extractor), gold, func(ctx context.Context, gold label.Record) (t trial, err error) {
		t = trial{gold: gold, predicted: label.Record{Thread: gold.Thread}, scoped: scoped}
		if scoped && !gold.Foreign() {
			if t.scope, err = scoper.Scope(ctx, gold.Thread); err != nil {
				return t, fmt.Errorf("thread %s: %w", gold.ID, err)
			}
		}
		if remote, ok := extractor.(prompted.Scoped); ok { // A second scope would cost a second request.
			t.predicted, err = remote.Model.ExtractIn(ctx, t.scope, gold.Thread)
		} else {
			t.predicted, err = pipeline.Label(ctx, extractor, gold.Thread)
		}
		return t, err
	})
}

func (t *trial) addTo(report *eval.Report) {
	report.Add(&t.gold, &t.predicted)
	if t.scoped {
		report.AddScope(&t.gold, t.scope)
	}
}

func writeReport(w io.Writer, r *eval.Report) error {
	var out strings.Builder
	count := func(name string, c eval.Count) {
		fmt.Fprintf(&out, "%-16s %9.1f %7.1f %6.1f %6d %9d\n", name, c.Precision(), c.Recall(), c.F1(), c.Gold, c.Predicted)
	}
	figure := func(name string, value float64, of int, noun, meaning string) {
		if of > 0 {
			fmt.Fprintf(&out, "%-16s %9.1f  "+meaning+"\n", name, value, counted(of, noun))
		}
	}
	fmt.Fprintf(&out, "%-16s %9s %7s %6s %6s %9s\n", counted(r.Threads, "thread"), "precision", "recall", "f1", "gold", "predicted")
	count("event", r.Event)
	count("target", r.Target)
	count("instrument", r.Instrument)
	count("relation", r.Relation)
	count("  achieved_by", r.AchievedBy)
	count("  and", r.And)
	count("  or", r.Or)
	count("tree", r.Tree)
	count("mitigation", r.Mitigation)
	count("trigger_exact", r.TriggerExact)
	count("target_exact", r.TargetExact)
	count("instrument_exact", r.InstrumentExact)
	if r.Scope != (eval.Count{}) {
		count("scope", r.Scope)
	}
	out.WriteString("\n")
	figure("cwe", r.CWE.Accuracy(), r.CWE.Gold, "thread", "right, of %s")
	figure("stride", r.Stride.Accuracy(), r.Stride.Gold, "thread", "right, of %s")
	figure("whole_tree", r.WholeTree.Accuracy(), r.WholeTree.Gold, "thread", "right in every relation, of %s with a gold tree")
	figure("sure_links", r.SureLinks.Share(), r.SureLinks.Predicted, "link", "without a mark of doubt, of %s")
	figure("  precision", r.SureLinks.Precision(), r.SureLinks.Sure, "link", "right, of those %s")
	figure("ahd", r.AHD.Percent(), r.AHD.Threads, "thread", "distance in wording over %s; lower is better")
	figure("teds", r.TEDS.Percent(), r.TEDS.Threads, "thread", "distance in shape over %s; lower is better")
	_, err := io.WriteString(w, out.String())
	return err
}

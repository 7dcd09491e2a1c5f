package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"synat/internal/eval"
	"synat/internal/extract"
	"synat/internal/hub"
	"synat/internal/label"
	"synat/internal/train"
)

const fineTuningRate = 5e-5

type trainFlags struct {
	train.Options
	output, base, model string
	toward              string
	dev                 []string
	data                trainData
	layers              int
	blend               float32
	every               time.Duration
}

func trainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train [LABELS...] --output DIR",
		Short: "Fine-tune the model on labelled threads, or train a new one",
		Long: `Train fine-tunes the embedded model on labelled threads. With --base it trains a
new model on a pretrained encoder instead. Use the result with --model DIR.
Without LABELS, it only applies --blend and --dev to the model.

A run that is stopped resumes when the same command is given again. The same
threads, options and seed give the same model on the same kind of processor.`,
		Example: `  synat train reviewed.jsonl --output mine
  synat train train.jsonl.gz --dev dev.jsonl.gz --base sentence-transformers/all-MiniLM-L12-v2 --output new`,
		Args: cobra.ArbitraryArgs,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write the model and its checkpoints to `DIR`")
	flags.StringVar(&f.base, "base", "", "start from this uncased BERT encoder: a Hugging Face `NAME` or a folder")
	flags.IntVar(&f.layers, "layers", 0, "keep only the lowest `N` layers of the base, which is faster")
	flags.StringVar(&f.model, "model", "", "fine-tune the model in `DIR`, not the embedded one")
	flags.StringArrayVar(&f.dev, "dev", nil, "tune thresholds and calibrate confidences on the held-out `LABELS`")
	f.data.addFlags(cmd)
	flags.BoolVar(&f.Refit, "refit", false, "fit the scope and the classifier on stems afresh instead of adapting them; takes thousands of threads")
	flags.Float64Var(&f.Epochs, "epochs", 4, "about how often to read the threads")
	flags.IntVar(&f.Tokens, "tokens", 0, "train on this many tokens, instead of --epochs")
	flags.IntVar(&f.Batch, "batch", 1600, "tokens in a step")
	flags.Float64Var(&f.Rates.Encoder, "rate", 3e-4, fmt.Sprintf("the encoder's learning rate; %g without --base", fineTuningRate))
	flags.Float64Var(&f.Rates.LayerDecay, "layer-decay", 0.9, "scale the learning rate by this for each layer down")
	flags.Float64Var(&f.Lambda, "lambda", 0.5, "weight of the structured hinge against the actions' cross-entropy")
	flags.Float64Var(&f.Dropout, "dropout", 0.1, "share of the encoder's numbers to drop")
	flags.Float64Var(&f.Dense, "dense", 0.6, "share of readings that skip most unlabelled sentences")
	flags.Float64Var(&f.Bootstrap, "bootstrap", 0, "extra copies of each thread with a tree in an epoch, on average")
	flags.Float64Var(&f.Gates, "gates", 0, "the same for each thread with an AND or an OR")
	flags.Float64Var(&f.EDA, "eda", 0, "chance that an unlabelled word is deleted, swapped or followed by another")
	flags.Float32Var(&f.blend, "blend", 0, "end this share of the way back to the starting model, which curbs overfitting")
	flags.StringVar(&f.toward, "toward", "", "blend with the pretrained encoder of this `NAME`, which the model was trained from")
	flags.Uint64Var(&f.Seed, "seed", 1, "seed of all random choices")
	flags.IntVar(&f.Jobs, "jobs", min(runtime.GOMAXPROCS(0), 8), "cores that share a step")
	flags.Lookup("jobs").DefValue = "all, up to 8"
	flags.DurationVar(&f.every, "checkpoint-every", 5*time.Minute, "time between checkpoints")
	addScopeExamples(cmd, &f.output)
	_ = cmd.MarkFlagRequired("output") // the flag exists
	cmd.MarkFlagsMutuallyExclusive("base", "model")
	cmd.MarkFlagsMutuallyExclusive("epochs", "tokens")
	return cmd
}

func (f *trainFlags) run(cmd *cobra.Command, paths []string) error {
	// A trained model needs only a nudge, and its heads learn faster than its encoder.
	if !cmd.Flags().Changed("rate") && f.base == "" {
		f.Rates.Encoder = fineTuningRate
	}
	f.Rates.Heads = 3 * f.Rates.Encoder
	if err := f.Check(); err != nil {
		return usageErrorf("%w", err)
	}
	if !(f.blend >= 0 && f.blend <= 1) {
		return usageErrorf("blend must be from 0 to 1")
	}
	if f.layers != 0 && f.base == "" {
		return usageErrorf("--layers needs --base")
	}
	if len(paths) == 0 && (f.base != "" || f.blend == 0 && len(f.dev) == 0) {
		return usageErrorf("name the labelled threads to train on")
	}
	if f.toward != "" && f.blend == 0 {
		return usageErrorf("--toward needs --blend")
	}
	if err := train.CheckFolder(f.output); err != nil {
		return err
	}
	b := &batch{cmd: cmd}
	threads, err := f.data.read(b, paths)
	if err != nil {
		return err
	}
	dev := f.data.records(b, f.dev...)
	if len(f.dev) > 0 && len(dev) == 0 {
		return errors.New("--dev gave no labelled thread")
	}
	model, err := f.start(cmd, threads)
	if err != nil {
		return err
	}
	anchor, err := f.anchor(cmd, model)
	if err != nil {
		return err
	}
	if len(paths) > 0 {
		if err := f.fit(cmd, model, threads); err != nil {
			return err
		}
	}
	if anchor != nil {
		ours, _ := model.Params()
		theirs, _ := anchor.Params()
		ours.Blend(theirs, f.blend)
	}
	return cmp.Or(f.finish(cmd, model, dev), b.err())
}

// start returns the model that training begins with.
func (f *trainFlags) start(cmd *cobra.Command, threads []train.Thread) (*extract.Model, error) {
	if f.base == "" {
		return loadModel(f.model)
	}
	return pretrained(cmd, f.base, f.layers, train.CWEs(threads))
}

// anchor returns the model to blend with, or nil.
func (f *trainFlags) anchor(cmd *cobra.Command, model *extract.Model) (*extract.Model, error) {
	name := cmp.Or(f.toward, f.base)
	switch {
	case f.blend == 0:
		return nil, nil
	case name == "":
		return loadModel(f.model)
	}
	anchor, err := pretrained(cmd, name, model.Encoder.Layers, model.CWEs)
	if err == nil && (anchor.Encoder != model.Encoder || anchor.Design != model.Design) {
		return nil, fmt.Errorf("encoder %s has other sizes than the model, which was trained from %s", name, model.Base)
	}
	return anchor, err
}

func pretrained(cmd *cobra.Command, name string, layers int, cwes []string) (*extract.Model, error) {
	dir, err := hub.Fetch(cmd.Context(), name, extract.ConfigFile, extract.VocabularyFile, extract.WeightsFile)
	if err != nil {
		return nil, err
	}
	files, err := extract.ReadFiles(os.DirFS(dir))
	var model *extract.Model
	if err == nil {
		model, err = extract.New(name, files, layers, cwes)
	}
	if err != nil {
		return nil, fmt.Errorf("encoder %s: %w", name, err)
	}
	return model, nil
}

func (f *trainFlags) fit(cmd *cobra.Command, model *extract.Model, threads []train.Thread) error {
	log := cmd.ErrOrStderr()
	var rebuilt eval.Scores
	for i := range threads {
		rebuilt.Add(&threads[i].Record, new(model.Rebuild(&threads[i].Record)))
	}
	fmt.Fprintf(log, "%s; the oracle rebuilds %.1f%% of their events, %.1f%% of targets, %.1f%% of instruments and %.1f%% of relations\n",
		counted(len(threads), "thread"), rebuilt.Event.Recall(), rebuilt.Target.Recall(), rebuilt.Instrument.Recall(), rebuilt.Relation.Recall())
	run, err := train.NewRun(model, threads, f.Options)
	if err != nil {
		return err
	}
	if resumed, err := run.Resume(f.output); err != nil {
		return err
	} else if resumed {
		fmt.Fprintln(log, "resuming from the checkpoint")
	}
	meter, saved := trainMeter{log: log, total: run.Tokens, since: time.Now()}, time.Now()
	err = run.Train(cmd.Context(), func(p train.Progress) error {
		if meter.add(p); time.Since(saved) < f.every {
			return nil
		}
		saved = time.Now()
		return run.SaveCheckpoint(f.output)
	})
	if cmd.Context().Err() != nil {
		return errors.Join(errors.New("interrupted: run the same command again to resume"), run.SaveCheckpoint(f.output))
	}
	if err != nil || len(f.dev) == 0 {
		return err
	}
	// Tuning takes a while too, and may be interrupted.
	return run.SaveCheckpoint(f.output)
}

// finish rounds the model as it will be saved, tunes that, and saves it.
func (f *trainFlags) finish(cmd *cobra.Command, model *extract.Model, gold []label.Record) error {
	files, err := model.Files()
	if err == nil {
		model, err = extract.Open(files)
	}
	if err != nil {
		return err
	}
	if len(gold) > 0 {
		if err := tune(cmd, model, gold); err != nil {
			return err
		}
	}
	if err := train.Save(f.output, model); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "saved the model; use it with --model %s\n", f.output)
	return os.RemoveAll(filepath.Join(f.output, train.CheckpointFile))
}

func tune(cmd *cobra.Command, model *extract.Model, gold []label.Record) error {
	dev := train.NewDev(model, gold)
	printScores(cmd.ErrOrStderr(), "before tuning", dev.Scores())
	if len(gold) < train.LeastDev {
		warn(cmd, "warning: the thresholds stay as they were, since tuning needs %d threads in --dev", train.LeastDev)
		return nil
	}
	if err := dev.Tune(cmd.Context()); err != nil {
		return err
	}
	dev.Calibrate()
	printScores(cmd.ErrOrStderr(), "after tuning", dev.Scores())
	return nil
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"synat/internal/input"
	"synat/internal/label"
	"synat/internal/source"
	"synat/internal/thread"
	"synat/internal/train"
)

// trainData holds the flags that say how to read the training threads.
type trainData struct {
	weights        map[string]string
	texts, guessed []string
	// byID holds the threads of texts.
	byID map[string]thread.Thread
}

func (d *trainData) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringToStringVar(&d.weights, "weight", nil, "read the threads of a file name or a source N times an epoch, as `NAME=N`")
	cmd.Flags().StringSliceVar(&d.guessed, "guessed", nil, "keep the classes in files of these `NAMES` from the classifier on stems, as they were only guessed")
	cmd.Flags().StringArrayVar(&d.texts, "text", nil, "find the text for labels that hold only ids and offsets in these `THREADS`")
}

func (d *trainData) read(b *batch, paths []string) (threads []train.Thread, err error) {
	weights := map[string]float64{}
	for name, text := range d.weights {
		if weights[name], err = strconv.ParseFloat(text, 64); err != nil || !(weights[name] >= 0.01 && weights[name] <= 100) {
			return nil, usageErrorf("--weight %s=%s: give a number from 0.01 to 100", name, text)
		}
	}
	for _, name := range d.guessed {
		if !slices.ContainsFunc(paths, func(path string) bool { return filepath.Base(path) == name }) {
			return nil, usageErrorf("--guessed %s: no file has that name", name)
		}
	}
	d.byID = map[string]thread.Thread{}
	for t, err := range source.Threads(input.Open(d.texts, b.cmd.InOrStdin())) {
		if !b.failed(err) {
			d.byID[t.ID] = t
		}
	}
	unused := maps.Clone(weights)
	for _, path := range paths {
		for _, record := range d.records(b, path) {
			t := train.Thread{Record: record, Weight: 1, Guessed: slices.Contains(d.guessed, filepath.Base(path))}
			for _, name := range []string{filepath.Base(path), record.Source} {
				t.Weight *= cmp.Or(weights[name], 1)
				delete(unused, name)
			}
			threads = append(threads, t)
		}
	}
	for name := range unused {
		return nil, cmp.Or(b.err(), usageErrorf("--weight %s: no file and no thread's source has that name", name))
	}
	return threads, nil
}

// records reads labels, and gives their text to those that lack it.
func (d *trainData) records(b *batch, paths ...string) (records []label.Record) {
	for _, path := range paths {
		for _, record := range b.records(path) {
			if err := attach(&record, d.byID); err != nil {
				b.failed(fmt.Errorf("%s: thread %s: %w", path, record.ID, err))
				continue
			}
			records = append(records, record)
		}
	}
	return records
}

func attach(record *label.Record, texts map[string]thread.Thread) error {
	if !record.Detached() {
		return nil
	}
	t, ok := texts[record.ID]
	if !ok {
		return errors.New("it has no text, and no --text file has its id")
	}
	return record.Attach(t)
}

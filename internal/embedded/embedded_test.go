package embedded

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"synat/internal/eval"
	"synat/internal/extract"
	"synat/internal/input"
	"synat/internal/label"
	"synat/internal/nn/kernel"
	"synat/internal/pipeline"
	"synat/internal/source"
	"synat/internal/thread"
)

func records(path string) (list []label.Record) {
	for record, err := range source.Records(input.Open([]string{path}, nil)) {
		list = append(list, must(record, err))
	}
	return list
}

func outside(t testing.TB, name string) []label.Record {
	dir := os.Getenv("SYNAT_TESTDATA")
	if dir == "" {
		t.Skip("SYNAT_TESTDATA is not set")
	}
	return records(filepath.Join(dir, "data", "threads", name+".jsonl.gz"))
}

func score(t *testing.T, gold []label.Record) eval.Scores {
	threads := func(yield func(thread.Thread, error) bool) {
		for _, record := range gold {
			if !yield(record.Thread, nil) {
				return
			}
		}
	}
	var predicted []label.Record
	for record, err := range pipeline.Extract(t.Context(), must(Model()), threads) {
		predicted = append(predicted, must(record, err))
	}
	return eval.Score(gold, predicted)
}

func atLeast(t *testing.T, name string, got, floor float64) {
	t.Helper()
	if got < floor {
		t.Errorf("%s is %.1f, below %.1f", name, got, floor)
	}
}

func TestQualityOnRealThreads(t *testing.T) {
	s := score(t, outside(t, "dev"))
	atLeast(t, "event", s.Event.F1(), 78)
	atLeast(t, "target", s.Target.F1(), 70)
	atLeast(t, "instrument", s.Instrument.F1(), 41)
	atLeast(t, "relation", s.Relation.F1(), 41)
	atLeast(t, "tree", s.Tree.F1(), 91)
	atLeast(t, "mitigation", s.Mitigation.F1(), 58)
	atLeast(t, "the precision of sure links", s.SureLinks.Precision(), 70)
	atLeast(t, "the share of sure links", s.SureLinks.Share(), 25)
	atLeast(t, "event on dev-human", score(t, outside(t, "dev-human")).Event.F1(), 66)
}

func TestOrdinaryThreadsGetNoTree(t *testing.T) {
	ordinary := outside(t, "dev-ordinary")
	if trees := score(t, ordinary).Tree.Predicted; trees > len(ordinary)/200 {
		t.Errorf("%d of %d threads got a tree", trees, len(ordinary))
	}
}

func TestPlainPassagesGiveTheRightTree(t *testing.T) {
	atLeast(t, "the share of right trees", score(t, records("../../data/plain-test.jsonl")).WholeTree.Accuracy(), 90)
}

func TestTheOracleRebuildsTheTrainingLabels(t *testing.T) {
	model := must(Model())
	var s eval.Scores
	for _, record := range outside(t, "train") {
		s.Add(&record, new(model.Rebuild(&record)))
	}
	for name, count := range map[string]eval.Count{"events": s.Event, "targets": s.Target, "instruments": s.Instrument, "relations": s.Relation} {
		t.Logf("%s: %.2f%%", name, count.Recall())
		atLeast(t, name, min(count.Recall(), count.Precision()), 97)
	}
}

const passage = "An attacker can take over the account by guessing the password or by stealing the session cookie."

func TestEveryKernelLevelGivesTheSameLabels(t *testing.T) {
	defer kernel.Use(kernel.Levels()[0])
	var want label.Record
	for i, level := range kernel.Levels() {
		kernel.Use(level)
		got := must(must(Model()).Extract(t.Context(), thread.Thread{Question: passage}))
		if i == 0 {
			want = got
		}
		if len(got.AchievedBy) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%v gives %+v, want %+v", level, got, want)
		}
	}
}

func TestTheFocusDropsOnlyWhatHoldsNoAttack(t *testing.T) {
	filler := strings.Repeat("The login page of our site is served by two machines in the basement. ", 5)
	text := thread.Thread{Question: filler + passage + " " + filler}
	model := must(Model())
	model.Settings.Sentence = 0
	record := must(model.Extract(t.Context(), text))
	var triggers []string
	for _, event := range record.Events {
		triggers = append(triggers, event.Trigger.Text)
	}
	if want := []string{"take over", "guessing", "stealing"}; !slices.Equal(triggers, want) {
		t.Errorf("got %q, want %q", triggers, want)
	}
	model.Settings.Focus = 1
	if record := must(model.Extract(t.Context(), text)); len(record.Events) > 0 {
		t.Errorf("with nothing in focus, got %+v", record.Events)
	}
	if record := must(model.ExtractIn(t.Context(), model, text)); len(record.Events) == 0 {
		t.Error("the focus dropped what a scoper picked")
	}
}

func TestLetterCaseChangesNothing(t *testing.T) {
	model := must(Model())
	want := must(model.Extract(t.Context(), thread.Thread{Question: passage})).AchievedBy
	for _, text := range []string{strings.ToLower(passage), strings.ToUpper(passage)} {
		if got := must(model.Extract(t.Context(), thread.Thread{Question: text})).AchievedBy; !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, want %+v", text, got, want)
		}
	}
}

func TestALongReportIsReadToItsEnd(t *testing.T) {
	passages, report := records("../../data/plain-test.jsonl"), thread.Thread{}
	var starts []int
	for _, record := range passages {
		starts = append(starts, len(report.Question))
		report.Question += record.Question + "\n\nThe team met on Tuesday to go over the schedule for the next release.\n\n"
	}
	record, heard := must(must(Model()).Extract(t.Context(), report)), map[int]bool{}
	for _, event := range record.Events {
		next, _ := slices.BinarySearch(starts, event.Trigger.Start+1)
		heard[next] = true
	}
	atLeast(t, "the share of passages with an event", 100*float64(len(heard))/float64(len(passages)), 95)
}

func TestDamagedFilesAreRefused(t *testing.T) {
	flipped := slices.Clone(weights)
	flipped[len(flipped)/2] ^= 1
	edited := func(from, to string) []byte { return []byte(strings.Replace(string(config), from, to, 1)) }
	for want, files := range map[string]extract.Files{
		"model.safetensors or vocab.txt is damaged": {Config: config, Weights: flipped, Vocabulary: vocabulary},
		"checksum in config.json":                   {Config: config, Weights: weights[:1000], Vocabulary: vocabulary},
		"config.json: unexpected end":               {Config: config[:100], Weights: weights, Vocabulary: vocabulary},
		"has format 9":                              {Config: edited(`"synat_model": 2`, `"synat_model": 9`), Weights: weights, Vocabulary: vocabulary},
		"encoder.layer.10":                          {Config: edited(`"num_hidden_layers": 10`, `"num_hidden_layers": 11`), Weights: weights, Vocabulary: vocabulary},
		"focus_layer must be":                       {Config: edited(`"focus_layer": 3`, `"focus_layer": 10`), Weights: weights, Vocabulary: vocabulary},
		"the setting event is 40":                   {Config: edited(`"event": 0`, `"event": 40, "was": 0`), Weights: weights, Vocabulary: vocabulary},
	} {
		if _, err := extract.Open(files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		must(Model())
	}
}

func BenchmarkExtract(b *testing.B) {
	model, threads, next := must(Model()), outside(b, "dev"), 0
	for b.Loop() {
		must(model.Extract(b.Context(), threads[next%len(threads)].Thread))
		next += 7
	}
}

func TestVersionIsThatOfTheModel(t *testing.T) {
	if got, want := Version(), must(Model()).Version(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

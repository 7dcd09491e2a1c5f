package train

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/extract"
	"synat/internal/label"
	"synat/internal/nn"
	"synat/internal/thread"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	verbs = strings.Fields("steal read forge guess replay bypass poison flood")
	nouns = strings.Fields("cookie token password key cache ticket queue badge")
	words = slices.Concat(verbs, nouns, strings.Fields("they the to must and or . so rotate it all is well"))
)

// untrained returns a model on a small encoder with random weights, in Hugging Face's layout.
func untrained(seed uint64) *extract.Model {
	const width, positions = 64, 48
	rng, tensors := rand.New(rand.NewPCG(seed, 1)), nn.Tensors{}
	put := func(name string, count int, mean, spread float64) {
		data := make([]float32, count)
		for i := range data {
			data[i] = float32(mean + spread*rng.NormFloat64())
		}
		tensors.SetFloats(name, 1, data)
	}
	vocabulary := append([]string{"[CLS]", "[SEP]", "[UNK]"}, words...)
	for name, rows := range map[string]int{"word": len(vocabulary), "position": positions, "token_type": 2} {
		rng = rand.New(rand.NewPCG(seed, uint64(rows)))
		put("embeddings."+name+"_embeddings.weight", rows*width, 0, 0.1)
	}
	rng = rand.New(rand.NewPCG(seed, 0))
	norms := []string{"embeddings"}
	for _, layer := range []string{"encoder.layer.0.", "encoder.layer.1.", "encoder.layer.2."} {
		for _, name := range []string{"attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense", "intermediate.dense", "output.dense"} {
			put(layer+name+".weight", width*width, 0, 0.05)
			put(layer+name+".bias", width, 0, 0)
		}
		norms = append(norms, layer+"attention.output", layer+"output")
	}
	for _, name := range norms {
		put(name+".LayerNorm.weight", width, 1, 0)
		put(name+".LayerNorm.bias", width, 0, 0)
	}
	config := fmt.Sprintf(`{"model_type": "bert", "hidden_act": "gelu", "vocab_size": %d, "max_position_embeddings": %d, "hidden_size": %d,
		"intermediate_size": %[3]d, "num_hidden_layers": 3, "num_attention_heads": 2}`, len(vocabulary), positions, width)
	files := extract.Files{Config: []byte(config), Weights: must(tensors.Bytes()), Vocabulary: []byte(strings.Join(vocabulary, "\n"))}
	return must(extract.New("random", files, 0, []string{"CWE-1", "CWE-2"}))
}

// toyThreads are written in a grammar of one goal and two steps under AND or OR.
func toyThreads(seed uint64, count int) (threads []Thread) {
	rng := rand.New(rand.NewPCG(seed, 2))
	for i := range count {
		r := label.Record{Thread: thread.Thread{ID: fmt.Sprint(i)}}
		say := func(text string) thread.Span {
			r.Question += text + " "
			return r.Span(thread.Question, len(r.Question)-len(text)-1, len(r.Question)-1)
		}
		gate, order := rng.IntN(2), rng.Perm(len(verbs))
		for id, lead := range []string{"to", "they must", []string{"and", "or"}[gate]} {
			say(lead)
			trigger := say(verbs[order[id]])
			say("the")
			r.Events = append(r.Events, label.Event{ID: id + 1, Trigger: trigger, Target: new(say(nouns[rng.IntN(len(nouns))]))})
		}
		say(". so")
		r.Mitigations = []label.Mitigation{{Span: say("rotate it"), Counters: 2}}
		r.AchievedBy = []label.Gate{{Event: 1, Ways: [][][]int{{{2, 3}}, {{2}, {3}}}[gate]}}
		r.CWE, r.Stride = []string{"CWE-1", "CWE-2"}[gate], label.Strides[gate]
		if i%5 == 0 {
			r = label.Record{Thread: thread.Thread{ID: r.ID, Question: "all is well ."}}
		}
		threads = append(threads, Thread{Record: r, Weight: 1})
	}
	return threads
}

func options(tokens int) Options {
	return Options{
		Seed: 1, Tokens: tokens, Batch: 150, Jobs: 2, Rates: nn.Rates{Encoder: 3e-3, Heads: 3e-3, LayerDecay: 1},
		Lambda: 0.5, Dropout: 0.05, Dense: 0.5, Bootstrap: 0.5, EDA: 0.02,
	}
}

func trained(t *testing.T, model *extract.Model, o Options) extract.Files {
	if err := must(NewRun(model, toyThreads(1, 200), o)).Train(t.Context(), func(Progress) error { return nil }); err != nil {
		t.Fatal(err)
	}
	return must(model.Files())
}

func TestAModelLearnsAToyGrammar(t *testing.T) {
	model := must(extract.Open(trained(t, untrained(1), options(25000))))
	var gold []label.Record
	for _, toy := range toyThreads(2, 60) {
		gold = append(gold, toy.Record)
	}
	dev := NewDev(model, gold)
	if err := dev.Tune(t.Context()); err != nil {
		t.Fatal(err)
	}
	dev.Calibrate()
	s := dev.Scores()
	for name, got := range map[string]float64{
		"event": s.Event.F1(), "target": s.Target.F1(), "and": s.And.F1(), "or": s.Or.F1(), "mitigation": s.Mitigation.F1(),
		"whole tree": s.WholeTree.Accuracy(), "CWE": s.CWE.Accuracy(), "STRIDE": s.Stride.Accuracy(), "sure links": s.SureLinks.Share(),
	} {
		if got < 90 {
			t.Errorf("%s: %.1f", name, got)
		}
	}
	if got := must(model.Extract(t.Context(), gold[1].Thread)); len(got.Mitigations) != 1 || got.Mitigations[0].Counters != 2 {
		t.Errorf("mitigations: %+v", got.Mitigations)
	}
}

func TestTheSeedDecidesTheModel(t *testing.T) {
	o := options(1500)
	first := trained(t, untrained(1), o)
	if again := trained(t, untrained(1), o); !bytes.Equal(first.Weights, again.Weights) {
		t.Error("the same seed gave another model")
	}
	o.Seed++
	if other := trained(t, untrained(1), o); bytes.Equal(first.Weights, other.Weights) {
		t.Error("another seed gave the same model")
	}
}

func TestAResumedRunEndsAsAWholeOne(t *testing.T) {
	dir, o := t.TempDir(), options(1500)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	run := must(NewRun(untrained(1), toyThreads(1, 200), o))
	err := run.Train(ctx, func(p Progress) error {
		if p.Tokens > 700 {
			stop()
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || run.SaveCheckpoint(dir) != nil {
		t.Fatal("the run did not stop and save: ", err)
	}
	if _, err := must(NewRun(untrained(1), toyThreads(1, 199), o)).Resume(dir); err == nil {
		t.Error("a run on other threads took the checkpoint")
	}
	model := untrained(1)
	run, steps := must(NewRun(model, toyThreads(1, 200), o)), 0
	if !must(run.Resume(dir)) || run.Train(t.Context(), func(Progress) error { steps++; return nil }) != nil || steps > 6 {
		t.Fatalf("the run did not resume: %d more steps", steps)
	}
	if !bytes.Equal(must(model.Files()).Weights, trained(t, untrained(1), o).Weights) {
		t.Error("the resumed run gave another model")
	}
}

// An untrained model proposes and links almost anything, which tries the rules hardest.
func TestAnyModelGivesSoundLabels(t *testing.T) {
	model, links := must(extract.Open(trained(t, untrained(3), options(1)))), 0
	model.Settings = extract.Settings{Event: 0.01, Target: 0.01, Instrument: 0.01, Link: 0.01, Sibling: 0.2, And: 0.5, LinkMix: 0.5, Topic: -100}
	pieces := append([]string{"\n", "é字", "\x00", "[CODE]", strings.Repeat("-", 60)}, words...)
	rapid.Check(t, func(t *rapid.T) {
		text := func(part string) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, part), " ")
		}
		record := must(model.Extract(t.Context(), thread.Thread{Title: text("title"), Question: text("question"), Answer: text("answer")}))
		if err := record.Check(); err != nil {
			t.Fatal(err)
		}
		links += len(record.Relations())
	})
	if links == 0 {
		t.Error("no link was made, so nothing was checked")
	}
}

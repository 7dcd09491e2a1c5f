// Package extract is SynAT's extractor: it picks a thread's scope, encodes it,
// and runs the transition system over it to find events and relations. The same
// encoding yields mitigations, the STRIDE class and the CWE.
package extract

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"synat/internal/label"
	"synat/internal/nn"
	"synat/internal/scope"
	"synat/internal/svm"
	"synat/internal/thread"
	"synat/internal/wordpiece"
)

// A Model is a trained extractor. It is safe for concurrent use, except while
// it is being trained or its fields are being changed.
type Model struct {
	Config
	// Scorer scores sentences for the default scope.
	Scorer scope.Scorer

	vocabularyFile string
	vocabulary     *wordpiece.Vocabulary
	net            *network
	// stems is nil for a kind of class that the model was never shown.
	stems   [classKinds]svm.Classifier
	version string
}

// Config is all of a model that is not weights.
type Config struct {
	Encoder nn.Shape `json:"encoder"`
	Design
	// Base names the pretrained encoder that training started from.
	Base string `json:"base"`
	// CWEs are the classes that the model can tell apart.
	CWEs        []string    `json:"cwes"`
	Settings    Settings    `json:"settings"`
	Calibration Calibration `json:"calibration"`
}

// A Design gives the network's optional parts. Zero leaves a part out.
type Design struct {
	// FocusLayer is the number of layers that read the whole scope.
	FocusLayer int `json:"focus_layer"`
	// EventHeads is the number of heads with which triggers attend to each other.
	EventHeads int `json:"event_heads"`
}

func (d Design) check(encoder nn.Shape) error {
	if d.FocusLayer < 0 || d.FocusLayer >= encoder.Layers || !slices.Contains([]int{0, 1, 2, 4, 8}, d.EventHeads) {
		return fmt.Errorf("focus_layer must be below the encoder's %d layers, and event_heads 0, 1, 2, 4 or 8", encoder.Layers)
	}
	return nil
}

// Params returns the network's parameters and its encoder, for training.
func (m *Model) Params() (*nn.Params, *nn.Encoder) { return &m.net.params, m.net.encoder }

// Version identifies a loaded model's weights and settings.
func (m *Model) Version() string { return m.version }

var tapes = sync.Pool{New: func() any { return new(nn.Tape) }}

func withTape(use func(t *nn.Tape)) {
	t := tapes.Get().(*nn.Tape)
	use(t)
	t.Reset()
	tapes.Put(t)
}

// Extract labels a thread.
func (m *Model) Extract(ctx context.Context, t thread.Thread) (label.Record, error) {
	return m.label(ctx, t, m.sentences(&t), m.Settings.Focus)
}

// ExtractIn labels a thread, reading all the sentences that the scoper picks, and no others.
func (m *Model) ExtractIn(ctx context.Context, scoper Scoper, t thread.Thread) (label.Record, error) {
	sentences, err := scoper.Scope(ctx, t)
	if err != nil {
		return label.Record{}, err
	}
	return m.label(ctx, t, sentences, 0)
}

func (m *Model) label(ctx context.Context, t thread.Thread, sentences []thread.Span, focus float64) (label.Record, error) {
	found := m.newFindings(t)
	m.readAll(ctx, wordsOf(sentences), focus, found.add)
	return found.finish(), ctx.Err()
}

// crowded is the number of sure triggers from which a window is read again in
// halves. Labels keep ten events at most, so past that the network holds back.
const crowded = 12

// readAll encodes sentences window by window, until the context ends.
func (m *Model) readAll(ctx context.Context, sentences [][]word, focus float64, use func(*reading)) {
	for _, w := range m.windows(sentences) {
		if ctx.Err() != nil {
			return
		}
		var halves [][][]word
		withTape(func(t *nn.Tape) {
			r := m.net.encode(t, []*window{w}, func(_ int, g glance) func(nn.Range) bool {
				return func(sentence nn.Range) bool { return g.promises(sentence, focus) }
			})[0]
			if r == nil {
				return
			}
			if sure := slices.DeleteFunc(r.tagged(triggerTag), func(p proposal) bool { return p.chance < 0.5 }); len(sure) >= crowded {
				halves = w.halves()
			}
			if halves == nil {
				use(r)
			}
		})
		for _, half := range halves {
			m.readAll(ctx, half, focus, use)
		}
	}
}

// Encode does the costly part of Extract, and returns the rest: a function that
// labels the thread under the model's settings at the time. It serves tuning.
func (m *Model) Encode(t thread.Thread) func() label.Record {
	var windows []*window
	var encodings []*nn.Matrix
	m.readAll(context.Background(), wordsOf(m.sentences(&t)), m.Settings.Focus, func(r *reading) {
		windows, encodings = append(windows, r.window), append(encodings, r.encoded.Clone())
	})
	return func() label.Record {
		found := m.newFindings(t)
		for i, w := range windows {
			withTape(func(t *nn.Tape) { found.add(m.net.read(t, w, encodings[i])) })
		}
		return found.finish()
	}
}

// Embed returns the mean encoding of a text's first window. Texts that mean
// much the same have a high cosine.
func (m *Model) Embed(text string) []float32 {
	vector := make([]float32, m.Encoder.Width)
	if windows := m.windows(wordsOf((&thread.Thread{Question: text}).Sentences())); len(windows) > 0 {
		withTape(func(t *nn.Tape) {
			encoded := t.Encode(m.net.encoder, windows[0].tokens)
			copy(vector, t.Mean(encoded, []nn.Range{{End: encoded.Rows}}).Data)
		})
	}
	return vector
}

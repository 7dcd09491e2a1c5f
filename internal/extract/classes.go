package extract

import (
	"math"
	"slices"

	"synat/internal/label"
	"synat/internal/nn"
	"synat/internal/svm"
	"synat/internal/thread"
)

// The kinds of class that a thread gets.
const (
	strideClass = iota
	cweClass
	classKinds
)

// treeLogits say whether a window has a tree. The classes' logits follow them.
var treeLogits = nn.Range{End: 2}

func (c *Config) classLogits(kind int) nn.Range {
	strides := nn.Range{Start: treeLogits.End, End: treeLogits.End + len(label.Strides)}
	if kind == strideClass {
		return strides
	}
	// The last stands for any other weakness, so that the rest don't claim it.
	return nn.Range{Start: strides.End, End: strides.End + len(c.CWEs) + 1}
}

// classCount is the number of classes that have a name.
func (c *Config) classCount(kind int) int { return [...]int{len(label.Strides), len(c.CWEs)}[kind] }

// classOf returns the index of a record's class, or -1 if it gives none.
func (c *Config) classOf(record *label.Record, kind int) int {
	if kind == strideClass {
		return slices.Index(label.Strides, record.Stride)
	}
	if record.CWE != "" && !slices.Contains(c.CWEs, record.CWE) {
		return len(c.CWEs)
	}
	return slices.Index(c.CWEs, record.CWE)
}

// FitStems trains the second opinion on the classes, from nothing if afresh is
// set. It reads the whole thread, since one rare word may name the weakness.
func (m *Model) FitStems(records []label.Record, afresh bool) {
	for kind := range classKinds {
		var examples []svm.Example
		for i := range records {
			if class := m.classOf(&records[i], kind); class >= 0 && class < m.classCount(kind) {
				examples = append(examples, svm.Example{Thread: &records[i].Thread, Class: class})
			}
		}
		if afresh {
			m.stems[kind] = nil
		}
		m.stems[kind] = svm.Train(m.stems[kind], m.classCount(kind), examples)
	}
}

// CWEChances returns the probability of each CWE, by the thread's stems alone.
func (m *Model) CWEChances(t thread.Thread) map[string]float64 {
	chances := map[string]float64{}
	if stems := m.stems[cweClass]; stems != nil {
		for i, chance := range nn.Softmax(stems.Logits(&t)) {
			chances[m.CWEs[i]] = chance
		}
	}
	return chances
}

// classVotes sums the windows' probabilities for each logit, weighted by their events.
type classVotes struct {
	sums   []float64
	weight float64
}

func (m *Model) vote(v *classVotes, r *reading, weight float64) {
	if v.weight += weight; v.sums == nil {
		v.sums = make([]float64, r.class.Cols)
	}
	for kind := range classKinds {
		among := m.classLogits(kind)
		for i, p := range chances(r.class, 0, among) {
			v.sums[among.Start+i] += weight * p
		}
	}
}

// classify gives a record each kind of class that the model was ever shown.
func (m *Model) classify(record *label.Record, v *classVotes) {
	best := func(kind int, stemMix float64) (int, float64) {
		logits, sums := m.stems[kind].Logits(&record.Thread), v.sums[m.classLogits(kind).Start:]
		for i := range logits {
			logits[i] = float32(mix(math.Log(sums[i]/v.weight+1e-6), float64(logits[i]), stemMix))
		}
		p := nn.Softmax(logits)
		return slices.Index(p, slices.Max(p)), slices.Max(p)
	}
	if m.stems[strideClass] != nil {
		stride, chance := best(strideClass, m.Settings.StemMix)
		record.Stride, record.StrideBelief = label.Strides[stride], m.Calibration.Stride.belief(chance)
	}
	if m.stems[cweClass] != nil {
		// The network has few examples of each CWE, so it gets half the say that it has on STRIDE.
		cwe, chance := best(cweClass, mix(m.Settings.StemMix, 1, 0.5))
		record.CWE, record.CWEBelief = m.CWEs[cwe], m.Calibration.CWE.belief(chance)
	}
}

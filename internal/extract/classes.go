package extract

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"synat/internal/label"
	"synat/internal/logistic"
	"synat/internal/nn"
	"synat/internal/thread"
	"synat/internal/wordpiece"
)

// The places of a window's own logits: whether it has a tree, and its classes.
var (
	treeLogits   = nn.Range{End: 2}
	strideLogits = nn.Range{Start: treeLogits.End, End: treeLogits.End + len(label.Strides)}
)

func cweLogits(cwes []string) nn.Range {
	// The last stands for any other weakness, so that the rest don't claim it.
	return nn.Range{Start: strideLogits.End, End: strideLogits.End + len(cwes) + 1}
}

// rightClasses yields the right logit of each class that a record gives.
func rightClasses(record *label.Record, cwes []string, yield func(among nn.Range, right int)) {
	if stride := slices.Index(label.Strides, record.Stride); stride >= 0 {
		yield(strideLogits, stride)
	}
	if cwe := slices.Index(cwes, record.CWE); cwe >= 0 {
		yield(cweLogits(cwes), cwe)
	} else if record.CWE != "" {
		yield(cweLogits(cwes), len(cwes))
	}
}

// The classes get a second opinion from the stems of the whole thread, since one
// rare word, often outside the scope, may name the weakness.
const (
	stemBuckets = 1 << 14
	stemLength  = 5
)

// stems returns damped counts, scaled to length 1. The title counts threefold.
func stems(t *thread.Thread) (features []logistic.Feature) {
	counts := map[uint32]float64{}
	for part, weight := range map[thread.Part]float64{thread.Title: 3, thread.Question: 1, thread.Answer: 1} {
		for _, word := range wordpiece.Words(t.Text(part)) {
			if len(word.Text) > 1 {
				counts[uint32(logistic.Hash(word.Text[:min(len(word.Text), stemLength)])>>20%stemBuckets)] += weight
			}
		}
	}
	squares := 0.0
	for _, bucket := range slices.Sorted(maps.Keys(counts)) {
		value := 1 + math.Log(counts[bucket])
		features, squares = append(features, logistic.Feature{Index: bucket, Value: float32(value)}), squares+value*value
	}
	for i := range features {
		features[i].Value /= float32(math.Sqrt(squares))
	}
	return features
}

// FitStems trains the classifier on stems, from nothing if afresh is set.
func (m *Model) FitStems(records []label.Record, afresh bool, rng *rand.Rand) {
	var examples []nn.BagExample
	for i := range records {
		features := stems(&records[i].Thread)
		rightClasses(&records[i], m.CWEs, func(among nn.Range, right int) {
			examples = append(examples, nn.BagExample{Features: features, Among: among, Right: right})
		})
	}
	m.net.stems.Fit(examples, afresh, rng)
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
	for _, among := range []nn.Range{strideLogits, cweLogits(m.CWEs)} {
		for i, p := range chances(r.class, 0, among) {
			v.sums[among.Start+i] += weight * p
		}
	}
}

func (m *Model) classify(record *label.Record, v *classVotes) {
	byStems := m.net.stems.Logits(stems(&record.Thread))
	best := func(among nn.Range, named int) (int, float64) {
		logits := byStems[among.Start:among.End]
		for i := range logits {
			logits[i] = float32(mix(math.Log(v.sums[among.Start+i]/v.weight+1e-6), float64(logits[i]), m.Settings.StemMix))
		}
		p := nn.Softmax(logits)[:named]
		return slices.Index(p, slices.Max(p)), slices.Max(p)
	}
	stride, chance := best(strideLogits, len(label.Strides))
	record.Stride, record.StrideBelief = label.Strides[stride], m.Calibration.Stride.belief(chance)
	if len(m.CWEs) > 0 {
		cwe, chance := best(cweLogits(m.CWEs), len(m.CWEs))
		record.CWE, record.CWEBelief = m.CWEs[cwe], m.Calibration.CWE.belief(chance)
	}
}

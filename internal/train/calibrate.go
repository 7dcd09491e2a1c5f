package train

import (
	"math"
	"slices"

	"synat/internal/eval"
	"synat/internal/extract"
	"synat/internal/label"
	"synat/internal/logistic"
)

// outcomes pair the raw scores of one kind of prediction with whether it was right.
type outcomes []logistic.Example

func (o *outcomes) add(raw label.Belief, right bool) {
	odds := float32(logistic.Odds(raw.Confidence))
	*o = append(*o, logistic.Example{Features: []logistic.Feature{{Index: 0, Value: odds}, {Index: 1, Value: 1}}, Positive: right})
}

// leastOutcomes is how many a curve needs. With fewer, the old curve stays.
const leastOutcomes = 30

// curve is Platt scaling.
func (o outcomes) curve(old extract.Curve) extract.Curve {
	if len(o) < leastOutcomes {
		return old
	}
	line := logistic.Weights{1, 0}
	line.Fit(o, 100, 0.1)
	round := func(x float32) float64 { return math.Round(1000*float64(x)) / 1000 }
	return extract.Curve{Steeper: round(line[0] - 1), Shift: round(line[1])}
}

type verdicts struct{ events, links, gates, mitigations, cwes, strides outcomes }

// Calibrate fits the curves that turn the model's scores into confidences.
func (d *Dev) Calibrate() {
	old := d.model.Calibration
	d.model.Calibration = extract.Calibration{}
	var v verdicts
	for i, predicted := range d.predict() {
		v.judge(&d.gold[i], &predicted)
	}
	d.model.Calibration = extract.Calibration{
		Event: v.events.curve(old.Event), Link: v.links.curve(old.Link), Gate: v.gates.curve(old.Gate),
		Mitigation: v.mitigations.curve(old.Mitigation), CWE: v.cwes.curve(old.CWE), Stride: v.strides.curve(old.Stride),
	}
}

func (v *verdicts) judge(gold, predicted *label.Record) {
	goldID := map[int]int{}
	for _, match := range eval.Pair(gold.Events, predicted.Events) {
		goldID[predicted.Events[match.Predicted].ID] = gold.Events[match.Gold].ID
	}
	for _, event := range predicted.Events {
		_, right := goldID[event.ID]
		v.events.add(event.Belief, right)
	}
	relations := gold.Relations()
	holds := func(pair label.Pair) bool {
		a, knowsA := goldID[pair.A]
		b, knowsB := goldID[pair.B]
		return knowsA && knowsB && (slices.Contains(relations, label.Pair{Kind: pair.Kind, A: a, B: b}) ||
			pair.Kind != label.AchievedBy && slices.Contains(relations, label.Pair{Kind: pair.Kind, A: b, B: a}))
	}
	for _, gate := range predicted.AchievedBy {
		grouped := true
		for _, pair := range gate.Relations() {
			if pair.Kind == label.AchievedBy {
				v.links.add(gate.Links[pair.B], holds(pair))
			} else {
				grouped = grouped && holds(pair)
			}
		}
		if len(gate.Links) > 1 {
			v.gates.add(gate.Belief, grouped)
		}
	}
	for _, m := range predicted.Mitigations {
		v.mitigations.add(m.Belief, slices.ContainsFunc(gold.Mitigations, func(g label.Mitigation) bool { return g.Span.Overlaps(m.Span) }))
	}
	if gold.CWE != "" && predicted.CWE != "" {
		v.cwes.add(predicted.CWEBelief, gold.CWE == predicted.CWE)
	}
	if gold.Stride != "" && predicted.Stride != "" {
		v.strides.add(predicted.StrideBelief, gold.Stride == predicted.Stride)
	}
}

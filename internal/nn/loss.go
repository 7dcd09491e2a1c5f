package nn

import (
	"math"
	"slices"
)

// Softmax turns logits into probabilities.
func Softmax(logits []float32) []float64 {
	p, top, sum := make([]float64, len(logits)), slices.Max(logits), 0.0
	for i, x := range logits {
		if x-top > -20 { // most words are no rival to the best, and Exp is slow
			p[i] = math.Exp(float64(x - top))
			sum += p[i]
		}
	}
	for i := range p {
		p[i] /= sum
	}
	return p
}

// CrossEntropy adds the loss of the choice among some columns of a row, where
// the given ones, counted from the first of them, are equally right. It returns the loss.
func (t *Tape) CrossEntropy(logits *Matrix, row int, cols Range, weight float32, right ...int) float64 {
	grad, loss := t.Grad(logits).Row(row)[cols.Start:cols.End], 0.0
	p := Softmax(logits.Row(row)[cols.Start:cols.End])
	for i := range p {
		grad[i] += weight * float32(p[i])
	}
	for _, i := range right {
		grad[i] -= weight / float32(len(right))
		loss -= math.Log(max(p[i], 1e-9))
	}
	return float64(weight) * loss / float64(len(right))
}

// A Structure is a joint choice: the places in a matrix's Data whose sum is its
// score, and its cost, which counts how much of it is wrong.
type Structure struct {
	Places []int
	Cost   float32
}

// Hinge adds the structured SVM loss: the right structure should beat each
// rival by that rival's cost. It returns the loss.
func (t *Tape) Hinge(scores *Matrix, weight float32, right Structure, rivals []Structure) float64 {
	value := func(s Structure) float32 {
		total := s.Cost
		for _, place := range s.Places {
			total += scores.Data[place]
		}
		return total
	}
	worst := right
	for _, rival := range rivals {
		if value(rival) > value(worst) {
			worst = rival
		}
	}
	grad := t.Grad(scores).Data
	for _, place := range worst.Places {
		grad[place] += weight
	}
	for _, place := range right.Places {
		grad[place] -= weight
	}
	return float64(weight * (value(worst) - value(right)))
}

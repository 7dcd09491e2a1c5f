// Package svm classifies threads by their words, with a linear support vector
// machine on their tf-idf. Most CWEs have only a few labelled threads, which
// this learns from better than the network does.
package svm

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"synat/internal/logistic"
	"synat/internal/thread"
)

const (
	// Rows is the number of buckets that words are hashed into.
	Rows = 1 << 14
	// step is what 1 stands for in a Classifier.
	step = 1.0 / 32
	// stem is how many bytes of a word count.
	stem = 6
	// sharpness turns margins into log-odds.
	sharpness = 7

	passes = 6
	// slack is 1/2C: the more of it, the smaller the weights.
	slack = 0.7
	// bias puts a thread of unknown words outside every class.
	bias = -1
)

// A Classifier has a row for each bucket: its idf, and its weight in each class.
type Classifier []int8

// Size returns the length of a Classifier.
func Size(classes int) int { return Rows * (classes + 1) }

// Logits returns rough log-odds for each class.
func (c Classifier) Logits(t *thread.Thread) []float32 {
	width := len(c) / Rows
	logits := make([]float32, width-1)
	for _, f := range c.features(counts(t)) {
		for class, weight := range c[int(f.Index)*width+1:][:width-1] {
			logits[class] += sharpness * step * f.Value * float32(weight)
		}
	}
	return logits
}

// counts returns how often each bucket's words occur. The title counts twice.
func counts(t *thread.Thread) map[uint32]int {
	counts := map[uint32]int{}
	for _, text := range []string{t.Title, t.Title, t.Question, t.Answer} {
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			counts[uint32(logistic.Hash(word[:min(len(word), stem)])>>20%Rows)]++
		}
	}
	return counts
}

func (c Classifier) features(counts map[uint32]int) (features []logistic.Feature) {
	norm := 1e-9
	for _, bucket := range slices.Sorted(maps.Keys(counts)) {
		value := (1 + math.Log(float64(counts[bucket]))) * float64(c[int(bucket)*(len(c)/Rows)])
		features, norm = append(features, logistic.Feature{Index: bucket, Value: float32(value)}), norm+value*value
	}
	for i := range features {
		features[i].Value /= float32(math.Sqrt(norm))
	}
	return features
}

// An Example is a thread and the index of its class.
type Example struct {
	Thread *thread.Thread
	Class  int
}

// Train fits a classifier, or adapts the one given. Without examples, it returns that one.
func Train(start Classifier, classes int, labelled []Example) Classifier {
	if len(labelled) == 0 {
		return start
	}
	var texts []map[uint32]int
	var answers []int
	for _, example := range labelled {
		texts, answers = append(texts, counts(example.Thread)), append(answers, example.Class)
	}
	c := slices.Clone(start)
	if start == nil {
		c = untrained(classes, texts)
	}
	examples := make([][]logistic.Feature, len(texts))
	for i, text := range texts {
		examples[i] = c.features(text)
	}
	c.fit(examples, answers)
	return c
}

// untrained returns a classifier that has only its idf.
func untrained(classes int, texts []map[uint32]int) Classifier {
	c, spread := make(Classifier, Size(classes)), make([]float64, Rows)
	for _, text := range texts {
		for bucket := range text {
			spread[bucket]++
		}
	}
	for bucket, n := range spread {
		c[bucket*(classes+1)] = int8(min(1+8*math.Log(float64(len(texts)+1)/(n+1)), math.MaxInt8))
	}
	return c
}

// fit descends the dual of each class's squared hinge loss, one example at a
// time (Hsieh et al., 2008). The weights stay as near as they can to those that
// they start from. The same examples give the same weights.
func (c Classifier) fit(examples [][]logistic.Feature, answers []int) {
	width := len(c) / Rows
	weights := make([]float32, len(c))
	for i, weight := range c {
		weights[i] = step * float32(weight)
	}
	rng, margins, duals := rand.New(rand.NewPCG(1, 1)), make([]float32, width-1), make([]float32, len(examples)*(width-1))
	for range passes {
		for _, i := range rng.Perm(len(examples)) {
			clear(margins)
			for _, f := range examples[i] {
				for class, weight := range weights[int(f.Index)*width+1:][:width-1] {
					margins[class] += f.Value * weight
				}
			}
			for class, margin := range margins {
				dual, sign := &duals[i*(width-1)+class], float32(-1)
				if class == answers[i] {
					sign = 1
				}
				change := max((1-sign*(margin+bias)-slack**dual)/(1+slack), -*dual)
				if change == 0 {
					continue
				}
				*dual += change
				for _, f := range examples[i] {
					weights[int(f.Index)*width+1+class] += sign * change * f.Value
				}
			}
		}
	}
	for i, weight := range weights {
		c[i] = int8(min(max(math.Round(float64(weight/step)), -math.MaxInt8), math.MaxInt8))
	}
}

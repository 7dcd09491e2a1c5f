package forecast

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"synat/internal/rank/bag"
	"synat/internal/rank/corpus"
)

// texts are the descriptions, as bags of words.
type texts struct {
	vocabulary bag.Vocabulary
	bags       []bag.Bag
}

func newTexts(ctx context.Context, c *corpus.Corpus) (*texts, error) {
	t := &texts{bags: make([]bag.Bag, len(c.Flaws))}
	// Versions and the numbers of ids would only date a flaw.
	t.vocabulary.Skip = func(token string) bool { return strings.Trim(token, "0123456789.vx") == "" }
	for i := range c.Flaws {
		if i%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		t.bags[i] = t.vocabulary.Bag(withoutHindsight(c.Flaws[i].Description))
		if c.ReadOnce {
			c.Flaws[i].Description = ""
		}
	}
	return t, nil
}

// hindsight marks remarks that publishers add to a description after attacks.
// They carry no date, so a model that read them would learn from the future.
var hindsight = []string{"in the wild", "in-the-wild", "active exploit", "actively exploit", "been exploited", "being exploited",
	"was exploited", "as exploited", "known exploited", "targeted exploitation", "aware of a report", "aware of report"}

// withoutHindsight cuts the clauses that speak of attacks.
func withoutHindsight(text string) string {
	text = strings.ToLower(text)
	for _, phrase := range hindsight {
		for at := strings.Index(text, phrase); at >= 0; at = strings.Index(text, phrase) {
			start := max(strings.LastIndex(text[:at], ". "), strings.LastIndex(text[:at], ", "), 0)
			_, rest, _ := strings.Cut(text[at:], ". ")
			text = text[:start] + ". " + rest
		}
	}
	return text
}

// rarities returns the inverse document frequency of each word, or 0 for a word
// too rare to learn from.
func (s *snapshot) rarities() []float32 {
	rarity := make([]float32, s.texts.vocabulary.Len())
	for i, words := range s.texts.bags {
		if s.traits[i].teaches(s.day) {
			for _, word := range words {
				rarity[word]++
			}
		}
	}
	for word, count := range rarity {
		rarity[word] = 0
		if count >= 3 {
			rarity[word] = float32(math.Log(float64(s.overall.members) / float64(count)))
		}
	}
	return rarity
}

// A resemblance scores how much a description reads like those in KEV. It is a
// linear support vector machine on unit-length bags of IDF weights.
type resemblance struct {
	*texts
	rarity  []float32
	weights []float32
	own     map[int]float32 // what a training example adds to its own score
}

const (
	textNegatives = 30_000 // about how many flaws outside KEV are drawn
	negativeCost  = 0.12
	positiveCost  = 1
	textEpochs    = 5
	biasScale     = 0.05 // the square of the constant input that carries the bias
)

// A textExample is a description, and its state in training.
type textExample struct {
	flaw               int
	sign, scale, slack float32
	pull               float32 // the dual variable
}

// newResemblance learns to tell the flaws in KEV from the others. Recent flaws count for more.
func (s *snapshot) newResemblance() *resemblance {
	r := &resemblance{texts: s.texts, rarity: s.rarities(), weights: make([]float32, s.texts.vocabulary.Len()), own: map[int]float32{}}
	if s.overall.listings == 0 {
		return r
	}
	var examples []textExample
	for i := range s.traits {
		t := &s.traits[i]
		switch weight := t.fade * s.unfade; {
		case !t.teaches(s.day):
		case t.listed <= s.day:
			examples = append(examples, textExample{flaw: i, sign: 1, scale: r.scale(i), slack: float32(0.5 / (positiveCost * weight))})
		case t.draw(uint64(s.day)) < textNegatives*weight/s.overall.flaws:
			examples = append(examples, textExample{flaw: i, sign: -1, scale: r.scale(i), slack: 0.5 / negativeCost})
		}
	}
	r.train(examples)
	return r
}

// train runs dual coordinate descent on the squared hinge loss (Hsieh and others, 2008).
func (r *resemblance) train(examples []textExample) {
	var bias float32
	random := rand.New(rand.NewPCG(1, 1))
	for range textEpochs {
		random.Shuffle(len(examples), func(a, b int) { examples[a], examples[b] = examples[b], examples[a] })
		for k := range examples {
			e := &examples[k]
			gradient := e.sign*(r.sum(e.flaw)*e.scale+bias) - 1 + e.slack*e.pull
			step := max(-e.pull, -gradient/(1+biasScale+e.slack))
			if step == 0 {
				continue
			}
			e.pull += step
			bias += step * e.sign * biasScale
			for _, word := range r.bags[e.flaw] {
				r.weights[word] += step * e.sign * e.scale * r.rarity[word]
			}
		}
	}
	for _, e := range examples {
		if e.pull > 0 && e.scale > 0 {
			r.own[e.flaw] = e.pull * e.sign
		}
	}
}

func (r *resemblance) scale(i int) float32 {
	var squares float32
	for _, word := range r.bags[i] {
		squares += r.rarity[word] * r.rarity[word]
	}
	if squares == 0 {
		return 0
	}
	return float32(1 / math.Sqrt(float64(squares)))
}

func (r *resemblance) sum(i int) (sum float32) {
	for _, word := range r.bags[i] {
		sum += r.weights[word] * r.rarity[word]
	}
	return sum
}

// score rates flaw i as if it had not been among the examples. A description
// that says nothing scores 0.
func (r *resemblance) score(i int) float64 { return float64(r.sum(i)*r.scale(i) - r.own[i]) }

// strongest returns up to n words that raise flaw i's score the most.
func (r *resemblance) strongest(i, n int) (words []string) {
	lift := func(word int32) float32 { return r.weights[word] * r.rarity[word] }
	raising := slices.DeleteFunc(slices.Clone(r.bags[i]), func(word int32) bool { return lift(word) <= 0 })
	slices.SortStableFunc(raising, func(a, b int32) int { return cmp.Compare(lift(b), lift(a)) })
	for _, word := range raising[:min(n, len(raising))] {
		words = append(words, r.vocabulary.Word(word))
	}
	return words
}

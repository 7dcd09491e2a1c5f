// Package textrank ranks texts by how central they are in the graph of their
// similarities: a text scores high if it resembles many texts that score high.
// No similarity matrix is ever stored, so memory grows with the texts alone.
package textrank

import (
	"cmp"
	"context"
	"math"
	"slices"

	"synat/internal/rank/bag"
)

// damping is the share of a score that comes from a text's neighbours.
const damping = 0.85

// ExactUpTo is the most texts whose Jaccard scores are exact by default.
const ExactUpTo = 40_000

// A Similarity says how two texts are compared.
type Similarity string

// The similarities.
const (
	Jaccard   Similarity = "jaccard"   // shared words over all words of the two
	TFIDF     Similarity = "tfidf"     // cosine of TF-IDF vectors
	Embedding Similarity = "embedding" // (1 + cosine)/2 of embeddings
)

// Options adjust a ranking. The zero value is the paper's method.
type Options struct {
	Similarity Similarity
	// Embed is needed for Embedding, and must be safe for concurrent use.
	Embed func(text string) []float32
	// Exact compares every pair even beyond ExactUpTo texts.
	Exact bool
}

// A Result holds a score for each text. They average 1 if every text
// resembles some other; a text that resembles none scores 0.15.
type Result struct {
	Scores []float64
	Exact  bool

	vocabulary bag.Vocabulary
	bags       []bag.Bag
	frequency  []int32
}

// Rank scores texts.
func Rank(ctx context.Context, texts []string, opt Options) (*Result, error) {
	r := &Result{Exact: true, bags: make([]bag.Bag, len(texts))}
	for i, text := range texts {
		r.bags[i] = r.vocabulary.Bag(text)
	}
	r.frequency = bag.Frequencies(r.bags, r.vocabulary.Len())
	var err error
	switch opt.Similarity {
	case TFIDF:
		r.Scores, err = scores(ctx, len(texts), r.tfidf(texts))
	case Embedding:
		r.Scores, err = embeddingScores(ctx, texts, opt.Embed)
	default:
		r.Exact = opt.Exact || len(texts) <= ExactUpTo
		r.Scores, err = newIndex(r.bags, r.frequency).scores(ctx, r.Exact)
	}
	// Digits beyond the solver's tolerance would order equal texts by accident.
	for i, score := range r.Scores {
		r.Scores[i] = math.Round(score*1e6) / 1e6
	}
	return r, err
}

// Keywords returns up to n words that lifted text i. A word lifts a text by the
// number of others that it ties it to, but only above the texts that lack it.
func (r *Result) Keywords(i, n int) []string {
	lift := func(word int32) float64 {
		others := float64(r.frequency[word] - 1)
		return others * r.idf(word)
	}
	words := slices.DeleteFunc(slices.Clone(r.bags[i]), func(word int32) bool { return r.frequency[word] == 1 })
	slices.SortStableFunc(words, func(a, b int32) int { return cmp.Compare(lift(b), lift(a)) })
	keywords := make([]string, min(n, len(words)))
	for k := range keywords {
		keywords[k] = r.vocabulary.Word(words[k])
	}
	return keywords
}

func (r *Result) idf(word int32) float64 {
	return math.Log(float64(1+len(r.bags)) / float64(r.frequency[word]))
}

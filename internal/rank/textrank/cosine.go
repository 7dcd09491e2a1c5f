package textrank

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/f64"

	"synat/internal/parallel"
)

// A matrix of cosines is V·Vᵀ less its diagonal, so both graphs here multiply
// exactly, in linear time.

func (r *Result) tfidf(texts []string) graph {
	vectors := make([][]float64, len(texts))
	for i, words := range r.bags {
		vector := r.vocabulary.Counts(texts[i], words)
		for k, word := range words {
			vector[k] *= r.idf(word)
		}
		f64.Normalize(vector, vector)
		vectors[i] = vector
	}
	return func(u []float64) ([]float64, error) {
		byWord := make([]float64, len(r.frequency))
		for i, words := range r.bags {
			for k, word := range words {
				byWord[word] += vectors[i][k] * u[i]
			}
		}
		product := make([]float64, len(u))
		for i, words := range r.bags {
			for k, word := range words {
				product[i] += vectors[i][k] * (byWord[word] - vectors[i][k]*u[i])
			}
		}
		return product, nil
	}
}

func embeddingScores(ctx context.Context, texts []string, embed func(string) []float32) ([]float64, error) {
	if embed == nil {
		return nil, errors.New("embedding similarity needs a model")
	}
	// With a 1 appended to each unit vector, half a dot product is (1 + cosine)/2.
	vectors := make([][]float32, len(texts))
	err := parallel.For(ctx, len(texts), func(i int) {
		if strings.TrimSpace(texts[i]) == "" {
			return
		}
		embedding := embed(texts[i])
		vector := make([]float32, len(embedding)+1)
		f32.Normalize(vector[1:], embedding)
		vector[0] = 1
		f32.Scale(vector, vector, 1/math.Sqrt2)
		vectors[i] = vector
	})
	if err != nil {
		return nil, err
	}
	width := 0
	for _, vector := range vectors {
		width = max(width, len(vector))
	}
	return scores(ctx, len(texts), func(u []float64) ([]float64, error) {
		sum := make([]float64, width)
		for i, vector := range vectors {
			for k, x := range vector {
				sum[k] += float64(x) * u[i]
			}
		}
		product := make([]float64, len(u))
		for i, vector := range vectors {
			for k, x := range vector {
				product[i] += float64(x) * (sum[k] - float64(x)*u[i])
			}
		}
		return product, nil
	})
}

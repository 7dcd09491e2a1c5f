package textrank

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/rank/bag"
)

// byDefinition iterates the paper's equation over a full matrix.
func byDefinition(n int, similarity func(i, j int) float64) []float64 {
	weights, degree := make([][]float64, n), make([]float64, n)
	for i := range n {
		weights[i] = make([]float64, n)
		for j := range n {
			if i != j {
				weights[i][j] = similarity(i, j)
				degree[i] += weights[i][j]
			}
		}
	}
	scores := ones(n)
	for range 150 {
		next := slices.Repeat([]float64{0.15}, n)
		for j, row := range weights {
			for i, w := range row {
				if w > 0 {
					next[i] += 0.85 * w / degree[j] * scores[j]
				}
			}
		}
		scores = next
	}
	return scores
}

func counts(text string) map[string]float64 {
	counts := map[string]float64{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	return counts
}

func cosine(a, b map[string]float64) float64 {
	var dot, aa, bb float64
	for word, x := range a {
		dot, aa = dot+x*b[word], aa+x*x
	}
	for _, x := range b {
		bb += x * x
	}
	if dot == 0 {
		return 0
	}
	return dot / math.Sqrt(aa*bb)
}

// synthetic writes texts whose words follow Zipf's law, with near copies.
func synthetic(seed uint64, n, longest int) []string {
	random := rand.New(rand.NewPCG(seed, 1))
	zipf := rand.NewZipf(random, 1.1, 3, 50_000)
	texts := make([]string, n)
	for i := range texts {
		words := random.IntN(longest)
		if i > 0 && random.IntN(4) == 0 {
			texts[i], words = texts[random.IntN(i)], random.IntN(3)
		}
		for range words {
			texts[i] += fmt.Sprintf(" w%d", zipf.Uint64())
		}
	}
	return texts
}

func TestEverySimilarityMatchesItsDefinition(t *testing.T) {
	embed := func(text string) []float32 {
		return []float32{float32(len(text)%7) - 3, float32(strings.Count(text, "1")), 0.5}
	}
	rapid.Check(t, func(t *rapid.T) {
		// The longest texts share more words than a byte can count.
		longest := rapid.SampledFrom([]int{3, 3, 40, 40, 40, 700}).Draw(t, "longest")
		texts := synthetic(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, min(70, 9000/longest)).Draw(t, "n"), longest)
		var tf, tfidf []map[string]float64
		frequency := map[string]float64{}
		for i, text := range texts {
			tf, tfidf = append(tf, counts(text)), append(tfidf, counts(text))
			for word := range tf[i] {
				frequency[word]++
			}
		}
		for _, vector := range tfidf {
			for word := range vector {
				vector[word] *= math.Log(float64(1+len(texts)) / frequency[word])
			}
		}
		for similarity, definition := range map[Similarity]func(i, j int) float64{
			Jaccard: func(i, j int) (shared float64) {
				for word := range tf[i] {
					shared += min(1, tf[j][word])
				}
				return shared / max(1, float64(len(tf[i])+len(tf[j]))-shared)
			},
			TFIDF: func(i, j int) float64 { return cosine(tfidf[i], tfidf[j]) },
			Embedding: func(i, j int) float64 {
				if texts[i] == "" || texts[j] == "" {
					return 0
				}
				vector := func(e []float32) map[string]float64 {
					return map[string]float64{"x": float64(e[0]), "y": float64(e[1]), "z": float64(e[2])}
				}
				return (1 + cosine(vector(embed(texts[i])), vector(embed(texts[j])))) / 2
			},
		} {
			got, err := Rank(context.Background(), texts, Options{Similarity: similarity, Embed: embed})
			if err != nil {
				t.Fatal(err)
			}
			for i, want := range byDefinition(len(texts), definition) {
				if !(math.Abs(got.Scores[i]-want) < 2e-5) {
					t.Fatalf("%s: text %d scores %v, want %v", similarity, i, got.Scores[i], want)
				}
			}
		}
	})
}

func TestApproximationKeepsTheLeaders(t *testing.T) {
	var vocabulary bag.Vocabulary
	var bags []bag.Bag
	for _, text := range synthetic(1, 2*sampleSize, 50) {
		bags = append(bags, vocabulary.Bag(text))
	}
	x := newIndex(bags, bag.Frequencies(bags, vocabulary.Len()))
	exact, _ := x.scores(t.Context(), true)
	approximate, _ := x.scores(t.Context(), false)
	bar := func(scores []float64) float64 { return slices.Sorted(slices.Values(scores))[len(scores)-1000] }
	exactBar, approximateBar, both, meanError := bar(exact), bar(approximate), 0, 0.0
	for i := range exact {
		if exact[i] >= exactBar && approximate[i] >= approximateBar {
			both++
		}
		meanError += math.Abs(approximate[i]/exact[i]-1) / float64(len(exact))
	}
	if both < 990 || !(meanError < 0.01) {
		t.Errorf("the top 1,000 share %d texts, and the mean error is %v", both, meanError)
	}
}

func TestKeywordsAreSharedWords(t *testing.T) {
	r, err := Rank(t.Context(), []string{
		"Acme Mail does not verify X.509 certificates.", "Globex Chat skips the X.509 certificate check.",
		"A certificate is logged.", "Overflow in Initech.", "Race in Hooli.", "Leak in Umbrella.", "Crash in Stark.",
	}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := r.Keywords(0, 5), []string{"certificate", "x.509"}; !slices.Equal(got, want) {
		t.Errorf("keywords are %q, want %q", got, want)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Rank(ctx, synthetic(1, 50, 20), Options{}); err == nil {
		t.Error("a cancelled ranking succeeded")
	}
}

func BenchmarkRank(b *testing.B) {
	for _, n := range []int{20_000, 300_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			texts := synthetic(1, n, 60)
			for b.Loop() {
				if _, err := Rank(b.Context(), texts, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package textrank

import (
	"cmp"
	"context"
	"slices"

	"github.com/tphakala/simd/f64"
)

const (
	sampleSize = 4096 // bags from which the remainder is estimated
	exactTop   = 4096 // leading bags that are scored from their exact rows
)

// approximate scores the bags in linear time. With x = shared/(a + b) for bags
// of sizes a and b, the Jaccard index is x + x² + x³ + … The first term
// multiplies exactly, word by word. The remainder is small and is estimated
// from a sample. Lastly the leaders, whose order matters most, are scored again
// from their exact similarities.
func (x *index) approximate(ctx context.Context) ([]float64, error) {
	n := len(x.bags)
	// Bags are in order of size, so even steps make a stratified sample.
	sampled := min(n, sampleSize)
	share := float64(n) / float64(sampled)
	rest, err := x.sumRows(ctx, sampled, func(r *row, k int, sum []float64) {
		f64.AddScaled(sum, share, r.fill(int((float64(k)+0.5)*share), n, remainder))
	})
	if err != nil {
		return nil, err
	}
	// The remainder ties a bag mostly to its near copies, whose scores are like
	// its own, so it joins the graph as a loop.
	weights := func(u []float64) ([]float64, error) {
		product := x.firstTerm(u)
		f64.FMA(product, rest, u, product)
		return product, ctx.Err()
	}
	degree := x.firstTerm(ones(n))
	f64.Add(degree, degree, rest)
	u, err := solve(ctx, weights, degree)
	if err != nil {
		return nil, err
	}
	scores := scoresFrom(u, degree)

	leaders := make([]int, n)
	for i := range leaders {
		leaders[i] = i
	}
	slices.SortStableFunc(leaders, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	_, err = x.sumRows(ctx, min(n, exactTop), func(r *row, k int, _ []float64) {
		scores[leaders[k]] = 1 - damping + damping*f64.DotProduct(r.fill(leaders[k], n, jaccard), u)
	})
	return scores, err
}

func remainder(shared, sizes float64) float64 { return jaccard(shared, sizes) - shared/sizes }

// firstTerm is the graph with weights shared/(a + b). Through one word, all
// bags of one size receive the same.
func (x *index) firstTerm(u []float64) []float64 {
	type group struct {
		size, sum float64
		bags      []int32
	}
	product := make([]float64, len(u))
	var groups []group
	for _, posting := range x.postings {
		groups = groups[:0]
		for len(posting) > 0 {
			size, sum, k := len(x.bags[posting[0]]), 0.0, 0
			for ; k < len(posting) && len(x.bags[posting[k]]) == size; k++ {
				sum += u[posting[k]]
			}
			groups, posting = append(groups, group{float64(size), sum, posting[:k]}), posting[k:]
		}
		for _, to := range groups {
			received := 0.0
			for _, from := range groups {
				received += from.sum / (from.size + to.size)
			}
			for _, i := range to.bags {
				product[i] += received - u[i]/(2*to.size)
			}
		}
	}
	return product
}

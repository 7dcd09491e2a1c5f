package textrank

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"github.com/tphakala/simd/i8"

	"synat/internal/parallel"
	"synat/internal/rank/bag"
)

const (
	// shards is fixed so that sums, and so ties, are the same on any machine.
	shards = 8
	// A word in more than one of this many bags is quicker to count as a column.
	denseFrom = 64
	// none is a count of 0. Starting there lets a signed byte count to 255.
	none = math.MinInt8
)

// An index finds the Jaccard similarity of one bag to all others. Its bags are
// in order of size, so that along a row the similarity depends, for long
// stretches, only on the number of shared words.
type index struct {
	bags     []bag.Bag
	position []int     // of each bag among those given
	runs     []int     // where each size starts, and lastly the number of bags
	postings [][]int32 // the bags that hold each word
	columns  [][]int8  // for a common word, 1 at each bag that holds it
}

func newIndex(bags []bag.Bag, frequency []int32) *index {
	x := &index{postings: make([][]int32, len(frequency)), columns: make([][]int8, len(frequency))}
	for i := range bags {
		x.position = append(x.position, i)
	}
	slices.SortStableFunc(x.position, func(a, b int) int { return cmp.Compare(len(bags[a]), len(bags[b])) })
	for word, n := range frequency {
		x.postings[word] = make([]int32, 0, n)
		if int(n)*denseFrom > len(bags) {
			x.columns[word] = make([]int8, len(bags))
		}
	}
	for i, p := range x.position {
		if i == 0 || len(bags[p]) != len(x.bags[i-1]) {
			x.runs = append(x.runs, i)
		}
		x.bags = append(x.bags, bags[p])
		for _, word := range bags[p] {
			x.postings[word] = append(x.postings[word], int32(i))
			if column := x.columns[word]; column != nil {
				column[i] = 1
			}
		}
	}
	x.runs = append(x.runs, len(bags))
	return x
}

// scores returns the TextRank of the bags, in the order that they were given.
func (x *index) scores(ctx context.Context, exact bool) (result []float64, err error) {
	var sorted []float64
	if exact {
		sorted, err = scores(ctx, len(x.bags), func(u []float64) ([]float64, error) { return x.multiply(ctx, u) })
	} else {
		sorted, err = x.approximate(ctx)
	}
	result = make([]float64, len(sorted))
	for i, score := range sorted {
		result[x.position[i]] = score
	}
	return result, err
}

// multiply is the exact graph. It visits each pair once.
func (x *index) multiply(ctx context.Context, u []float64) ([]float64, error) {
	return x.sumRows(ctx, len(u), func(r *row, i int, sum []float64) {
		weights := r.fill(i, i, jaccard)
		sum[i] += f64.DotProduct(weights, u[:i])
		f64.AddScaled(sum[:i], u[i], weights)
	})
}

// sumRows runs jobs that each add to a vector, and returns the total.
func (x *index) sumRows(ctx context.Context, jobs int, job func(r *row, i int, sum []float64)) ([]float64, error) {
	n := len(x.bags)
	var sums [shards][]float64
	err := parallel.For(ctx, shards, func(s int) {
		sums[s] = make([]float64, n)
		r := &row{x, make([]int8, n), make([]float64, n)}
		for i := s; i < jobs && ctx.Err() == nil; i += shards {
			job(r, i, sums[s])
		}
	})
	if err != nil {
		return nil, err
	}
	for _, sum := range sums[1:] {
		f64.Add(sums[0], sums[0], sum)
	}
	return sums[0], nil
}

// A measure is a similarity, from the words that two bags share and the sum of their sizes.
type measure func(shared, sizes float64) float64

func jaccard(shared, sizes float64) float64 { return shared / (sizes - shared) }

// A row is room for one bag's similarities.
type row struct {
	*index
	shared  []int8
	weights []float64
}

// fill returns the similarity of bag i to each of the first n, and 0 to itself.
func (r *row) fill(i, n int, similarity measure) []float64 {
	words, weights := r.bags[i], r.weights[:n]
	if len(words) > math.MaxUint8 {
		r.fillLong(words, weights, similarity)
	} else {
		r.count(words, n)
		var table [math.MaxUint8 + 1]float64
		for k := 0; r.runs[k] < n; k++ {
			from, to := r.runs[k], min(r.runs[k+1], n)
			size := len(r.bags[from])
			for shared := 1; shared <= min(size, len(words)); shared++ {
				table[byte(none+shared)] = similarity(float64(shared), float64(size+len(words)))
			}
			lookUp(weights[from:to], r.shared[from:to], &table)
		}
	}
	if i < n {
		weights[i] = 0
	}
	return weights
}

// count finds how many of the words each of the first n bags holds.
func (r *row) count(words bag.Bag, n int) {
	shared := r.shared[:n]
	clear(shared)
	i8.AddScalarSaturate(shared, shared, none)
	for _, word := range words {
		if column := r.columns[word]; column != nil {
			i8.AddSaturate(shared, shared, column[:n])
			continue
		}
		for _, j := range r.postings[word] {
			if int(j) >= n {
				break
			}
			shared[j]++
		}
	}
}

// fillLong serves the few bags whose counts may not fit a byte.
func (r *row) fillLong(words bag.Bag, weights []float64, similarity measure) {
	clear(weights)
	for _, word := range words {
		for _, j := range r.postings[word] {
			if int(j) < len(weights) {
				weights[j]++
			}
		}
	}
	for j, shared := range weights {
		weights[j] = similarity(shared, float64(len(words)+len(r.bags[j])))
	}
}

func lookUp(weights []float64, shared []int8, table *[math.MaxUint8 + 1]float64) {
	i := 0
	for ; i+8 <= len(shared); i += 8 {
		w, s := (*[8]float64)(weights[i:i+8]), (*[8]int8)(shared[i:i+8])
		w[0], w[1], w[2], w[3] = table[byte(s[0])], table[byte(s[1])], table[byte(s[2])], table[byte(s[3])]
		w[4], w[5], w[6], w[7] = table[byte(s[4])], table[byte(s[5])], table[byte(s[6])], table[byte(s[7])]
	}
	for ; i < len(shared); i++ {
		weights[i] = table[byte(shared[i])]
	}
}

package cluster

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"synat/internal/parallel"
)

// partition labels the vectors by spectral clustering (Ng, Jordan and Weiss,
// 2001) for each k, and returns the labels for the wanted k or else the best.
func (m *Model) partition(ctx context.Context, want int) ([]int, error) {
	n := len(m.Vectors)
	most := min(MaxK, n)
	if most < 2 || want == 1 {
		return make([]int, n), nil
	}
	axes, err := m.eigenvectors(ctx, most)
	if err != nil {
		return nil, err
	}
	labels := make([][]int, most-1)
	m.Choices = make([]Choice, most-1)
	err = parallel.For(ctx, most-1, func(c int) {
		points := make([][]float64, n)
		for i := range points {
			for _, axis := range axes[:c+2] {
				points[i] = append(points[i], axis[i])
			}
			f64.Normalize(points[i], points[i])
		}
		labels[c] = kMeans(points, c+2)
		m.Choices[c] = m.judge(labels[c], c+2)
	})
	best := 0
	for c, choice := range m.Choices {
		if choice.Modularity > m.Choices[best].Modularity {
			best = c
		}
	}
	if want > 0 {
		best = min(want, most) - 2
	}
	return labels[best], err
}

// eigenvectors returns the k leading eigenvectors of D^-½ S D^-½, by subspace
// iteration. The eigenvalues drop steeply after one for each value of a metric,
// so a subspace that is wider than that settles in a few steps.
func (m *Model) eigenvectors(ctx context.Context, k int) ([][]float64, error) {
	const steps = 12
	n := len(m.Vectors)
	scale, row := make([]float64, n), make([]float64, n)
	for i := range scale {
		for j := range scale {
			scale[i] += Similarity(&m.Vectors[i], &m.Vectors[j])
		}
		scale[i] = 1 / math.Sqrt(scale[i])
	}
	random := rand.New(rand.NewPCG(1, 1))
	width := min(n, 2*MaxK+2)
	basis, images := make([][]float64, width), make([][]float64, width)
	for b := range basis {
		basis[b], images[b] = make([]float64, n), make([]float64, n)
		for i := range n {
			images[b][i] = random.NormFloat64()
		}
	}
	for range steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		basis, images = images, basis
		orthonormalize(basis)
		for i := range n {
			for j := range row {
				row[j] = scale[i] * scale[j] * Similarity(&m.Vectors[i], &m.Vectors[j])
			}
			for b := range basis {
				images[b][i] = f64.DotProduct(row, basis[b])
			}
		}
	}
	projected := mat.NewSymDense(width, nil)
	for a := range width {
		for b := a; b < width; b++ {
			projected.SetSym(a, b, f64.DotProduct(basis[a], images[b]))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(projected, true) {
		return nil, errors.New("the similarities of the CVSS vectors have no eigenvectors")
	}
	var rotation mat.Dense
	eigen.VectorsTo(&rotation)
	axes := make([][]float64, k)
	for a := range axes {
		axes[a] = make([]float64, n)
		for b := range basis {
			f64.AddScaled(axes[a], rotation.At(b, width-1-a), basis[b])
		}
	}
	return axes, nil
}

func orthonormalize(vectors [][]float64) {
	for i, v := range vectors {
		for _, earlier := range vectors[:i] {
			f64.AddScaled(v, -f64.DotProduct(v, earlier), earlier)
		}
		f64.Normalize(v, v)
	}
}

// judge measures a partition, over pairs of different vectors.
func (m *Model) judge(labels []int, k int) Choice {
	var within, between struct{ pairs, sum, squares float64 }
	degree := make([]float64, k)
	for i := range m.Vectors {
		for j := range i {
			s, side := Similarity(&m.Vectors[i], &m.Vectors[j]), &between
			if labels[i] == labels[j] {
				side = &within
			}
			side.pairs, side.sum, side.squares = side.pairs+1, side.sum+s, side.squares+s*s
			degree[labels[i]] += s
			degree[labels[j]] += s
		}
	}
	choice := Choice{K: k, Within: math.Sqrt(within.squares / max(within.pairs, 1)), Between: math.Sqrt(between.squares / max(between.pairs, 1))}
	if total := within.sum + between.sum; total > 0 {
		choice.Modularity = within.sum/total - f64.SumOfSquares(degree)/(4*total*total)
	}
	return choice
}

// kMeans returns the tightest of several runs of Lloyd's algorithm.
func kMeans(points [][]float64, k int) (best []int) {
	const runs, maxRounds = 10, 100
	random, least := rand.New(rand.NewPCG(1, uint64(k))), math.Inf(1)
	for range runs {
		centres, labels := seed(points, k, random), make([]int, len(points))
		spread := math.Inf(1)
		for range maxRounds {
			before := spread
			spread = 0
			for i, p := range points {
				var d float64
				labels[i], d = nearest(centres, p)
				spread += d
			}
			if spread >= before {
				break
			}
			counts := make([]float64, k)
			for i, p := range points {
				counts[labels[i]]++
				for d, centre := range centres[labels[i]] {
					centres[labels[i]][d] += (p[d] - centre) / counts[labels[i]]
				}
			}
		}
		if spread < least {
			best, least = labels, spread
		}
	}
	return best
}

// seed picks first centres as k-means++ does: far points are likelier.
func seed(points [][]float64, k int, random *rand.Rand) [][]float64 {
	centres := [][]float64{slices.Clone(points[random.IntN(len(points))])}
	for len(centres) < k {
		pick, total := 0, 0.0
		for i, p := range points {
			_, d := nearest(centres, p)
			if total += d; random.Float64()*total < d {
				pick = i
			}
		}
		centres = append(centres, slices.Clone(points[pick]))
	}
	return centres
}

// nearest returns the closest centre and its squared distance.
func nearest(centres [][]float64, point []float64) (best int, least float64) {
	least = math.Inf(1)
	for c, centre := range centres {
		distance := 0.0
		for d, x := range point {
			distance += (x - centre[d]) * (x - centre[d])
		}
		if distance < least {
			best, least = c, distance
		}
	}
	return best, least
}

package textrank

import (
	"context"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
)

// A graph multiplies a vector by its weights, which are symmetric and not negative.
type graph func(u []float64) ([]float64, error)

const (
	tolerance = 1e-6 // of the largest residual, which is on the scale of a score
	maxSteps  = 200  // the damping bounds the steps needed at about 30
	// A degree below this is the rounding error left by a text with no neighbour.
	isolated = 1e-6
)

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// scores returns the TextRank of each of a graph's n vertices.
func scores(ctx context.Context, n int, weights graph) ([]float64, error) {
	degree, err := weights(ones(n))
	if err != nil {
		return nil, err
	}
	u, err := solve(ctx, weights, degree)
	if err != nil {
		return nil, err
	}
	return scoresFrom(u, degree), nil
}

func scoresFrom(u, degree []float64) []float64 {
	scores := make([]float64, len(u))
	for i := range u {
		scores[i] = max(u[i]*degree[i], 1-damping)
	}
	return scores
}

// solve returns each vertex's score divided by its degree. In those terms
// TextRank is the symmetric system (D − dW)u = 1 − d, which conjugate
// gradients solve in about half the products that power iteration needs.
func solve(ctx context.Context, weights graph, degree []float64) ([]float64, error) {
	n := len(degree)
	u, residual, inverse := make([]float64, n), make([]float64, n), make([]float64, n)
	linked := 0.0
	for i, d := range degree {
		if d > isolated {
			inverse[i] = 1 / d
			linked++
		}
	}
	// A constant is close to the answer, and its product is known already.
	start := linked / f64.Sum(degree)
	for i, d := range degree {
		if d > isolated {
			u[i], residual[i] = start, (1-damping)*(1-start*d)
		}
	}
	direction, scaled := make([]float64, n), make([]float64, n)
	previous := math.Inf(1)
	for step := 0; step < maxSteps && linked > 0 && f64.MaxAbs(residual) > tolerance; step++ {
		f64.Mul(scaled, residual, inverse)
		size := f64.DotProduct(residual, scaled)
		f64.Scale(direction, direction, size/previous)
		f64.Add(direction, direction, scaled)
		previous = size

		product, err := weights(direction)
		if err != nil {
			return nil, err
		}
		for i := range product {
			product[i] = degree[i]*direction[i] - damping*product[i]
		}
		length := size / f64.DotProduct(direction, product)
		f64.AddScaled(u, length, direction)
		f64.AddScaled(residual, -length, product)
	}
	return u, ctx.Err()
}

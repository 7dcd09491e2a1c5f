package forecast

import (
	"context"
	"errors"
	"math"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"synat/internal/logistic"
)

// fit returns the likeliest weights of a logistic regression, given a normal
// prior on each. A feature that never varies among the examples keeps its prior.
func fit(ctx context.Context, examples []example, priors []prior) ([]float64, error) {
	const maxSteps, settled = 50, 1e-6
	n := len(priors)
	weights := make([]float64, n)
	for k, p := range priors {
		weights[k] = p.mean
	}
	loss := objective(examples, priors, weights)
	for range maxSteps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		step, err := newtonStep(examples, priors, weights)
		if err != nil {
			return nil, err
		}
		// Far from the answer a full step can overshoot.
		before, next := loss, make([]float64, n)
		for length := 1.0; length > settled; length /= 2 {
			copy(next, weights)
			f64.AddScaled(next, -length, step)
			if after := objective(examples, priors, next); after < loss {
				weights, loss = next, after
				break
			}
		}
		if before-loss <= settled*before {
			break
		}
	}
	return weights, nil
}

// A prior is what a weight is taken to be before any example is seen.
type prior struct{ mean, spread float64 }

func objective(examples []example, priors []prior, weights []float64) (loss float64) {
	for k, p := range priors {
		z := (weights[k] - p.mean) / p.spread
		loss += z * z / 2
	}
	for _, e := range examples {
		logit := f64.DotProduct(weights, e.values) + e.offset
		loss += max(logit, 0) + math.Log1p(math.Exp(-math.Abs(logit))) - flag(e.listed)*logit
	}
	return loss
}

func newtonStep(examples []example, priors []prior, weights []float64) ([]float64, error) {
	n := len(weights)
	gradient, hessian := make([]float64, n), make([]float64, n*n)
	for k, p := range priors {
		hessian[k*n+k] = 1 / (p.spread * p.spread)
		gradient[k] = (weights[k] - p.mean) * hessian[k*n+k]
	}
	for _, e := range examples {
		chance := logistic.Chance(f64.DotProduct(weights, e.values) + e.offset)
		f64.AddScaled(gradient, chance-flag(e.listed), e.values)
		for k, x := range e.values {
			if x != 0 {
				f64.AddScaled(hessian[k*n:(k+1)*n], chance*(1-chance)*x, e.values)
			}
		}
	}
	var factors mat.Cholesky
	if !factors.Factorize(mat.NewSymDense(n, hessian)) {
		return nil, errors.New("the forecast could not be fitted: a feature is not a number")
	}
	step := mat.NewVecDense(n, nil)
	err := factors.SolveVecTo(step, mat.NewVecDense(n, gradient))
	return step.RawVector().Data, err
}

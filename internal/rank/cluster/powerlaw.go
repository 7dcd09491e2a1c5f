package cluster

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"synat/internal/rank/corpus"
)

// A Bin holds the flaws whose score is at least From and under From + 1. The
// last one holds 10 too.
type Bin struct {
	From      int `json:"from"`
	Flaws     int `json:"vulnerabilities"`
	Exploited int `json:"exploited"`
}

// Middle returns the score that stands for the bin.
func (b Bin) Middle() float64 { return float64(b.From) + 0.5 }

// Rate returns the share of the bin's flaws that have an exploit.
func (b Bin) Rate() float64 { return float64(b.Exploited) / float64(b.Flaws) }

// bins leaves out the empty ones.
func (m *Model) bins(flaws []corpus.Flaw) []Bin {
	bins := make([]Bin, 10)
	for i := range flaws {
		if _, ok := m.VectorOf(&flaws[i]); ok {
			score, _ := m.score(&flaws[i])
			from := max(0, min(9, int(score.Score)))
			bins[from].From = from
			bins[from].Flaws++
			bins[from].Exploited += min(1, len(flaws[i].Evidence))
		}
	}
	return slices.DeleteFunc(bins, func(b Bin) bool { return b.Flaws == 0 })
}

// A PowerLaw gives the chance of an exploit at score v as C + A·v^B.
type PowerLaw struct {
	C float64 `json:"c"`
	A float64 `json:"a"`
	B float64 `json:"b"`
	// Error is the standard error of B.
	Error float64 `json:"b_error"`
	// Explained is the share of the variance between bins that the law explains.
	Explained float64 `json:"r_squared"`
}

// At returns the law's value at a score.
func (p *PowerLaw) At(v float64) float64 { return p.C + p.A*math.Pow(v, p.B) }

// fitPowerLaw fits by least squares, each bin counting alike. It returns nil
// where the bins don't settle the exponent.
func fitPowerLaw(bins []Bin) *PowerLaw {
	const parameters, steepest = 3, 30
	n := len(bins)
	if n <= parameters {
		return nil
	}
	x, y := make([]float64, n), make([]float64, n)
	for i, bin := range bins {
		y[i] = bin.Rate()
	}
	// For a given exponent the rest is a straight line. Scores are divided by
	// 10 so that their powers stay small.
	var best PowerLaw
	for step := 1; step <= 100*steepest; step++ {
		b := float64(step) / 100
		for i, bin := range bins {
			x[i] = math.Pow(bin.Middle()/10, b)
		}
		c, a := stat.LinearRegression(x, y, nil, false)
		if explained := stat.RSquared(x, y, nil, c, a); explained > best.Explained {
			best = PowerLaw{C: c, A: a, B: b, Explained: explained}
		}
	}
	if best.B <= 0.01 || best.B >= steepest {
		return nil
	}
	jacobian := mat.NewDense(n, parameters, nil)
	for i, bin := range bins {
		power := math.Pow(bin.Middle()/10, best.B)
		jacobian.SetRow(i, []float64{1, power, best.A * power * math.Log(bin.Middle()/10)})
	}
	var information, covariance mat.Dense
	information.Mul(jacobian.T(), jacobian)
	if covariance.Inverse(&information) != nil {
		return nil
	}
	residual := max(0, 1-best.Explained) * stat.Variance(y, nil) * float64(n-1) / float64(n-parameters)
	best.Error = math.Sqrt(residual * math.Abs(covariance.At(2, 2)))
	best.A /= math.Pow(10, best.B)
	return &best
}

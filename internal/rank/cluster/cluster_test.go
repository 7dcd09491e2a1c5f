package cluster

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"synat/internal/rank/corpus"
	"synat/internal/vuln"
)

func flaw(version, vector string, score float64, exploits ...corpus.Day) corpus.Flaw {
	f := corpus.Flaw{Published: 100, Scores: []vuln.CVSS{{Version: version, Vector: vector, Score: score}}}
	for _, day := range exploits {
		f.Evidence = append(f.Evidence, corpus.Evidence{Kind: vuln.ExploitDB, Day: day})
	}
	return f
}

// twoFamilies holds remote vectors, which have exploits, and local ones, which score higher.
func twoFamilies() (flaws []corpus.Flaw) {
	for _, i := range []string{"N", "P", "C"} {
		for _, a := range []string{"N", "P", "C"} {
			remote := fmt.Sprintf("AV:N/AC:L/Au:N/C:P/I:%s/A:%s", i, a)
			flaws = append(flaws, flaw("2.0", remote, 5, 150), flaw("2.0", remote, 5, 500), flaw("2.0", remote, 5, 2000),
				flaw("2.0", fmt.Sprintf("AV:L/AC:H/Au:S/C:C/I:%s/A:%s", i, a), 6))
		}
	}
	return flaws
}

func TestFindsFamiliesAndOrdersThemByExploits(t *testing.T) {
	m, err := Fit(t.Context(), twoFamilies(), 2, 0)
	if want := []Cluster{{9, 27, 27}, {9, 9, 0}}; err != nil || !slices.Equal(m.Clusters, want) {
		t.Errorf("clusters are %v (%v), want %v", m.Clusters, err, want)
	}
	for k := 1; k <= MaxK; k++ {
		if m, err := Fit(t.Context(), twoFamilies(), 2, k); err != nil || len(m.Clusters) != k {
			t.Errorf("asking for %d clusters gives %v (%v)", k, m.Clusters, err)
		}
	}
}

func TestVectorsAreTheirBaseMetrics(t *testing.T) {
	m, err := Fit(t.Context(), []corpus.Flaw{
		flaw("3.1", "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:H", 8.1),
		flaw("3.1", "CVSS:3.1/AC:H/AV:N/A:H/C:H/I:H/PR:N/S:U/UI:N", 8.1),
		flaw("3.0", "CVSS:3.0/AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:H/E:F", 8.1),
		flaw("3.1", "CVSS:3.1/AV:N/AC:H/PR:H/UI:N/S:U/C:N/I:H/A:H", 5.9),
		flaw("3.1", "", 7), flaw("2.0", "AV:N/AC:L/Au:N/C:P/I:P/A:P", 7.5), {},
	}, 3, 0)
	if err != nil || len(m.Vectors) != 2 || m.Vectors[0].Flaws != 3 {
		t.Fatalf("vectors are %v (%v)", m.Vectors, err)
	}
	// Swapping the values of PR and C keeps the letters, but only six of ten pairs.
	if got := Similarity(&m.Vectors[0], &m.Vectors[1]); got != 0.6 {
		t.Errorf("similarity is %v, want 0.6", got)
	}
}

func TestEigenvectorsMatchAFullDecomposition(t *testing.T) {
	var flaws []corpus.Flaw
	for n := range 729 {
		if n*n%7 == 1 {
			flaws = append(flaws, flaw("2.0", fmt.Sprintf("AV:%d/AC:%d/Au:%d/C:%d/I:%d/A:%d", n%3, n/3%3, n/9%3, n/27%3, n/81%3, n/243), 5))
		}
	}
	m := &Model{Version: 2}
	m.collect(flaws)
	n := len(m.Vectors)
	degree, normalized := make([]float64, n), mat.NewSymDense(n, nil)
	for i := range n * n {
		degree[i/n] += Similarity(&m.Vectors[i/n], &m.Vectors[i%n])
	}
	for i := range n * n {
		normalized.SetSym(i/n, i%n, Similarity(&m.Vectors[i/n], &m.Vectors[i%n])/math.Sqrt(degree[i/n]*degree[i%n]))
	}
	var full mat.EigenSym
	full.Factorize(normalized, false)
	axes, err := m.eigenvectors(t.Context(), 13)
	if err != nil {
		t.Fatal(err)
	}
	for a, axis := range axes {
		v := mat.NewVecDense(n, axis)
		if got, want := mat.Inner(v, normalized, v), full.Values(nil)[n-1-a]; math.Abs(got-want) > 1e-9 {
			t.Errorf("eigenvalue %d is %v, want %v", a, got, want)
		}
	}
}

func TestPowerLaw(t *testing.T) {
	truth := PowerLaw{C: 0.01, A: 0.08 / math.Pow(9.5, 7.5), B: 7.5}
	var exact, flat []Bin
	for from := range 10 {
		exact = append(exact, Bin{from, 1e7, int(1e7 * truth.At(float64(from)+0.5))})
		flat = append(flat, Bin{from, 100, 0})
	}
	if got := fitPowerLaw(exact); got == nil || got.B != 7.5 || got.Error > 0.01 || math.Abs(got.At(9)-truth.At(9)) > 1e-5 {
		t.Errorf("the fit is %+v, want %+v", got, truth)
	}
	if got := fitPowerLaw(flat); got != nil {
		t.Errorf("bins with no exploit are fitted by %+v", got)
	}
}

func TestStudy(t *testing.T) {
	studies, err := Studies(t.Context(), &corpus.Corpus{Flaws: twoFamilies()}, 200, 2, 0)
	if err != nil {
		t.Fatal(err)
	}
	s := studies[0]
	if d := s.Diversity; d.Flaws != 36 || d.Cover80 != 11 || d.Cover90 != 15 {
		t.Errorf("diversity is %+v", d)
	}
	if want := []Bin{{5, 27, 9}, {6, 9, 0}}; !slices.Equal(s.Bins, want) {
		t.Errorf("bins are %v, want %v: later exploits must not count", s.Bins, want)
	}
	// Of 18 flaws that got no exploit in time, 9 tie with the 9 that did.
	e := s.Emergence
	if p := e.Periods[0]; e.Candidates != 27 || p.Months != 12 || p.Exploited != 9 || math.Abs(p.Cluster.AUC-0.75)+math.Abs(p.CVSS.AUC-0.25) > 1e-9 {
		t.Errorf("emergence is %+v", e)
	}
}

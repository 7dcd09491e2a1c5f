package cluster

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"synat/internal/rank/corpus"
	"synat/internal/rank/measure"
	"synat/internal/vuln"
)

// A Study repeats the paper's analyses for one major CVSS version.
type Study struct {
	*Model
	AsOf      corpus.Day `json:"as_of"`
	Diversity Diversity  `json:"diversity"`
	Bins      []Bin      `json:"exploits_by_score"`
	// PowerLaw is nil where the bins are too few or have no exploit.
	PowerLaw *PowerLaw `json:"power_law"`
	Makeup   []Share   `json:"makeup"`
	// Similarities holds the mean similarity of the vectors of each two clusters.
	Similarities [][]float64 `json:"similarities"`
	// Emergence is nil where no exploits follow a day that has vectors.
	Emergence *Emergence `json:"emergence"`
}

// Diversity says how much of the space of vectors is in use.
type Diversity struct {
	Flaws    int    `json:"vulnerabilities"`
	Possible int    `json:"possible_vectors"`
	Cover80  int    `json:"vectors_for_80_percent"`
	Cover90  int    `json:"vectors_for_90_percent"`
	Years    []Year `json:"years"`
}

// A Year counts what had been published by its end.
type Year struct {
	Year    int `json:"year"`
	Flaws   int `json:"vulnerabilities"`
	Vectors int `json:"vectors"`
	New     int `json:"new_vectors"`
	// Random is the number of vectors expected if each flaw drew one at random.
	Random float64 `json:"vectors_if_random"`
}

// A Share is how common one value of a metric is among each cluster's vectors.
type Share struct {
	Metric   string    `json:"metric"`
	Value    string    `json:"value"`
	Clusters []float64 `json:"clusters"`
}

// Emergence tests clusters from one day against the first exploits after it.
type Emergence struct {
	From       corpus.Day `json:"from"`
	K          int        `json:"k"`
	Candidates int        `json:"candidates"` // flaws with a vector and no exploit then
	Periods    []Period   `json:"periods"`
}

// A Period compares fixing in the order of clusters with that of scores.
type Period struct {
	Months    int   `json:"months"`
	Exploited int   `json:"exploited"`
	Cluster   Order `json:"cluster"`
	CVSS      Order `json:"cvss"`
}

// An Order is how soon one order of fixing reaches the flaws that get exploits.
type Order struct {
	AUC   float64         `json:"roc_auc"`
	Curve []measure.Point `json:"curve"`
}

// Studies analyses the flaws as of a day, for one major CVSS version or, given
// 0, for each that is in use. What the corpus holds of later days serves only
// to test the emergence of exploits.
func Studies(ctx context.Context, c *corpus.Corpus, asOf corpus.Day, only, k int) (studies []*Study, err error) {
	flaws := c.AsOf(asOf).Flaws
	for _, version := range Versions(only) {
		m, err := Fit(ctx, flaws, version, k)
		if err != nil {
			return nil, err
		}
		if len(m.Vectors) == 0 {
			continue
		}
		s := &Study{Model: m, AsOf: asOf, Diversity: m.diversity(flaws), Bins: m.bins(flaws), Makeup: m.makeup(), Similarities: m.similarities()}
		s.PowerLaw = fitPowerLaw(s.Bins)
		if s.Emergence, err = emergence(ctx, c, asOf, version, k); err != nil {
			return nil, err
		}
		studies = append(studies, s)
	}
	if len(studies) == 0 {
		return nil, fmt.Errorf("no vulnerability published by %s has a CVSS vector to cluster", asOf)
	}
	return studies, nil
}

func (m *Model) diversity(flaws []corpus.Flaw) Diversity {
	// The product of the number of values that each base metric has.
	d := Diversity{Possible: map[int]int{2: 729, 3: 2592, 4: 104976}[m.Version]}
	published, fresh := map[int]int{}, map[int]int{}
	for i := range flaws {
		if _, ok := m.VectorOf(&flaws[i]); ok {
			published[flaws[i].Published.Time().Year()]++
			d.Flaws++
		}
	}
	covered := 0
	for _, v := range m.Vectors {
		if 10*covered < 8*d.Flaws {
			d.Cover80++
		}
		if 10*covered < 9*d.Flaws {
			d.Cover90++
		}
		covered += v.Flaws
		fresh[v.first.Time().Year()]++
	}
	var y Year
	for _, year := range slices.Sorted(maps.Keys(published)) {
		y = Year{Year: year, Flaws: y.Flaws + published[year], Vectors: y.Vectors + fresh[year], New: fresh[year]}
		y.Random = float64(d.Possible) * (1 - math.Pow(1-1/float64(d.Possible), float64(y.Flaws)))
		d.Years = append(d.Years, y)
	}
	return d
}

func (m *Model) makeup() (shares []Share) {
	for position, metric := range vuln.BaseMetrics(m.Version) {
		byValue := map[string][]float64{}
		for _, v := range m.Vectors {
			value := strings.TrimPrefix(strings.Split(v.Name, "/")[position], metric+":")
			if byValue[value] == nil {
				byValue[value] = make([]float64, len(m.Clusters))
			}
			byValue[value][v.Cluster-1] += 1 / float64(m.Clusters[v.Cluster-1].Vectors)
		}
		for _, value := range slices.Sorted(maps.Keys(byValue)) {
			shares = append(shares, Share{metric, value, byValue[value]})
		}
	}
	return shares
}

func (m *Model) similarities() [][]float64 {
	means := make([][]float64, len(m.Clusters))
	for c := range means {
		means[c] = make([]float64, len(m.Clusters))
	}
	for i := range m.Vectors {
		for j := range m.Vectors {
			a, b := m.Vectors[i].Cluster-1, m.Vectors[j].Cluster-1
			means[a][b] += Similarity(&m.Vectors[i], &m.Vectors[j]) / float64(m.Clusters[a].Vectors*m.Clusters[b].Vectors)
		}
	}
	return means
}

// emergence starts at asOf, or earlier if that leaves less than two years of evidence.
func emergence(ctx context.Context, c *corpus.Corpus, asOf corpus.Day, version, k int) (*Emergence, error) {
	var last corpus.Day
	for _, f := range c.Flaws {
		for _, e := range f.Evidence {
			if !e.Undated {
				last = max(last, e.Day)
			}
		}
	}
	e := &Emergence{From: min(asOf, last.AddMonths(-24))}
	m, err := Fit(ctx, c.AsOf(e.From).Flaws, version, k)
	if err != nil {
		return nil, err
	}
	var byCluster, byScore []float64
	var first []corpus.Day
	for i := range c.Flaws {
		f := &c.Flaws[i]
		v, ok := m.VectorOf(f)
		// Undated evidence may be from before the start or after it.
		unsure := slices.ContainsFunc(f.Evidence, func(e corpus.Evidence) bool { return e.Undated })
		if !ok || unsure || f.Published > e.From || len(f.EvidenceBy(e.From)) > 0 {
			continue
		}
		score, _ := m.score(f)
		byCluster, byScore, first = append(byCluster, m.Clusters[v.Cluster-1].Rate()), append(byScore, score.Score), append(first, math.MaxInt32)
		if len(f.Evidence) > 0 {
			first[len(first)-1] = f.Evidence[0].Day
		}
	}
	e.K, e.Candidates = len(m.Clusters), len(first)
	for _, months := range []int{6, 12, 24} {
		var hits []int
		end := e.From.AddMonths(months)
		for i, day := range first {
			if day <= end {
				hits = append(hits, i)
			}
		}
		if len(hits) > 0 {
			e.Periods = append(e.Periods, Period{months, len(hits), order(byCluster, hits), order(byScore, hits)})
		}
	}
	if len(e.Periods) == 0 {
		return nil, nil
	}
	return e, nil
}

func order(scores []float64, hits []int) Order {
	efforts := make([]float64, 50)
	for i := range efforts {
		efforts[i] = float64(i+1) / 50
	}
	outcome := measure.Judge(scores, hits)
	return Order{outcome.AUC(), outcome.Curve(efforts)}
}

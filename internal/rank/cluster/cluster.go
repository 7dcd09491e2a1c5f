// Package cluster groups CVSS vectors by their likeness, and ranks the groups
// by how often their vulnerabilities have exploits.
package cluster

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"strings"

	"synat/internal/rank/corpus"
	"synat/internal/vuln"
)

// MaxK is the most clusters that are tried, or may be asked for.
const MaxK = 15

// A Vector is one combination of base metrics that some flaws have.
type Vector struct {
	Name      string `json:"vector"` // such as AV:N/AC:L/Au:N/C:P/I:P/A:P
	Flaws     int    `json:"vulnerabilities"`
	Exploited int    `json:"exploited"` // flaws with any evidence
	Cluster   int    `json:"cluster"`   // from 1, the most exploited

	first corpus.Day
	bits  uint64 // one for each pair of metric and value
}

// A Cluster is a group of similar vectors.
type Cluster struct {
	Vectors   int `json:"vectors"`
	Flaws     int `json:"vulnerabilities"`
	Exploited int `json:"exploited"`
}

// Rate returns the share of the cluster's flaws that have an exploit.
func (c Cluster) Rate() float64 { return float64(c.Exploited) / float64(max(c.Flaws, 1)) }

// A Model holds the clusters of one major CVSS version.
type Model struct {
	Version  int       `json:"version"`
	Vectors  []Vector  `json:"vectors"`  // the commonest first
	Clusters []Cluster `json:"clusters"` // the most exploited first
	Choices  []Choice  `json:"choices"`  // each k that was tried

	places map[string]int // in Vectors, by a score's own spelling
}

// A Choice says how well some number of clusters fits.
type Choice struct {
	K int `json:"k"`
	// Modularity is the share of similarity that lies within clusters, less the
	// share that chance would put there. The highest wins.
	Modularity float64 `json:"modularity"`
	// Within and Between are root mean square similarities.
	Within  float64 `json:"rms_within"`
	Between float64 `json:"rms_between"`
}

// Fit clusters the distinct vectors of one major version into k clusters, or
// into the best number if k is 0. There may be no vectors, and so no clusters.
func Fit(ctx context.Context, flaws []corpus.Flaw, version, k int) (*Model, error) {
	m := &Model{Version: version}
	m.collect(flaws)
	if len(m.Vectors) == 0 {
		return m, nil
	}
	labels, err := m.partition(ctx, k)
	if err != nil {
		return nil, err
	}
	clusters := make([]Cluster, slices.Max(labels)+1)
	for i, v := range m.Vectors {
		c := &clusters[labels[i]]
		c.Vectors, c.Flaws, c.Exploited = c.Vectors+1, c.Flaws+v.Flaws, c.Exploited+v.Exploited
	}
	var order []int
	for label, c := range clusters {
		if c.Vectors > 0 {
			order = append(order, label)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(clusters[b].Rate(), clusters[a].Rate()) })
	for _, label := range order {
		m.Clusters = append(m.Clusters, clusters[label])
	}
	for i := range m.Vectors {
		m.Vectors[i].Cluster = 1 + slices.Index(order, labels[i])
	}
	return m, nil
}

// score returns a flaw's score of the model's version.
func (m *Model) score(f *corpus.Flaw) (vuln.CVSS, bool) {
	v := vuln.Vulnerability{Scores: f.Scores}
	return v.ScoreOf(m.Version)
}

func (m *Model) collect(flaws []corpus.Flaw) {
	names, byName := map[string]string{}, map[string]*Vector{}
	for i := range flaws {
		f := &flaws[i]
		score, _ := m.score(f)
		name, ok := names[score.Vector]
		if !ok {
			name = baseVector(score)
			names[score.Vector] = name
		}
		if name == "" {
			continue
		}
		if byName[name] == nil {
			byName[name] = &Vector{Name: name, first: f.Published}
		}
		v := byName[name]
		v.Flaws, v.first = v.Flaws+1, min(v.first, f.Published)
		if len(f.Evidence) > 0 {
			v.Exploited++
		}
	}
	for _, v := range byName {
		m.Vectors = append(m.Vectors, *v)
	}
	slices.SortFunc(m.Vectors, func(a, b Vector) int { return cmp.Or(b.Flaws-a.Flaws, cmp.Compare(a.Name, b.Name)) })
	m.places = map[string]int{}
	var pairs []string // no version has more than 32
	for i := range m.Vectors {
		m.places[m.Vectors[i].Name] = i
		for pair := range strings.SplitSeq(m.Vectors[i].Name, "/") {
			if !slices.Contains(pairs, pair) {
				pairs = append(pairs, pair)
			}
			m.Vectors[i].bits |= 1 << slices.Index(pairs, pair)
		}
	}
	for spelling, name := range names {
		if name != "" {
			m.places[spelling] = m.places[name]
		}
	}
}

// baseVector spells a score's base metrics in order, or is "" if one is missing.
func baseVector(score vuln.CVSS) string {
	var pairs []string
	for _, metric := range vuln.BaseMetrics(score.Major()) {
		value := score.Metric(metric)
		if value == "" {
			return ""
		}
		pairs = append(pairs, metric+":"+value)
	}
	return strings.Join(pairs, "/")
}

// VectorOf returns the vector of one of the flaws that the model was fitted to.
func (m *Model) VectorOf(f *corpus.Flaw) (Vector, bool) {
	score, _ := m.score(f)
	place, ok := m.places[score.Vector]
	if !ok {
		return Vector{}, false
	}
	return m.Vectors[place], true
}

// Similarity is the Jaccard index of two vectors, in which a value matches only
// the same value of the same metric.
func Similarity(a, b *Vector) float64 {
	return float64(bits.OnesCount64(a.bits&b.bits)) / float64(bits.OnesCount64(a.bits|b.bits))
}

// Versions lists the one major CVSS version given, or all of them for 0.
func Versions(only int) []int {
	if only != 0 {
		return []int{only}
	}
	return []int{2, 3, 4}
}

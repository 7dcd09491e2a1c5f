package rank

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"synat/internal/parallel"
	"synat/internal/rank/cluster"
	"synat/internal/rank/corpus"
	"synat/internal/rank/forecast"
	"synat/internal/rank/textrank"
)

// ErrNoEPSS is the failure to rank by EPSS without any.
var ErrNoEPSS = errors.New("the knowledge base has no EPSS scores")

// fewListings is too few KEV entries for a forecast to outgrow its prior weights.
const fewListings = 30

func (r *Ranking) byForecast(ctx context.Context, c *corpus.Corpus, places []int) error {
	model, err := forecast.Train(ctx, c)
	if err != nil {
		return err
	}
	if model.Listings < fewListings {
		r.Caveat = fmt.Sprintf("the chances are rough, as there were only %d KEV listings to learn from; "+
			"the forecast needs a year of KEV and the CVEs that it names", model.Listings)
	}
	r.reasons = func(i int) []string { return model.Reasons(places[i]) }
	const batch = 4096
	return parallel.For(ctx, (len(places)+batch-1)/batch, func(b int) {
		for i := b * batch; i < min((b+1)*batch, len(places)); i++ {
			r.Scores[i] = model.Chance(places[i])
		}
	})
}

func (r *Ranking) byTextRank(ctx context.Context, opt Options) error {
	texts := make([]string, len(r.Flaws))
	for i, f := range r.Flaws {
		parts := []string{f.Description}
		if opt.Threads {
			for _, t := range f.Threads {
				parts = append(parts, t.Text)
			}
		}
		texts[i] = strings.Join(parts, "\n")
	}
	result, err := textrank.Rank(ctx, texts, opt.TextRank)
	if err != nil {
		return err
	}
	if !result.Exact {
		r.Caveat = fmt.Sprintf("TextRank is approximate beyond %d vulnerabilities; --exact compares every pair", textrank.ExactUpTo)
	}
	r.Scores = result.Scores
	r.reasons = func(i int) []string {
		keywords := result.Keywords(i, 8)
		if len(keywords) == 0 {
			return []string{"shares no word with the others"}
		}
		return []string{"keywords: " + strings.Join(keywords, ", ")}
	}
	return nil
}

func (r *Ranking) byCluster(ctx context.Context, c *corpus.Corpus, opt Options) error {
	models, exploited := map[int]*cluster.Model{}, 0
	for _, version := range cluster.Versions(opt.CVSSVersion) {
		model, err := cluster.Fit(ctx, c.Flaws, version, opt.K)
		if err != nil {
			return err
		}
		models[version] = model
		for _, group := range model.Clusters {
			exploited += group.Exploited
		}
	}
	if exploited == 0 {
		r.Caveat = "no vulnerability with a CVSS vector has a known exploit, so all clusters tie"
	}
	// A flaw belongs to the cluster of its most trusted vector.
	place := func(f *corpus.Flaw) (*cluster.Model, cluster.Vector) {
		for _, score := range f.Scores {
			if model := models[score.Major()]; model != nil {
				if vector, ok := model.VectorOf(f); ok {
					return model, vector
				}
			}
		}
		return nil, cluster.Vector{}
	}
	for i, f := range r.Flaws {
		if model, vector := place(f); model != nil {
			r.Scores[i] = model.Clusters[vector.Cluster-1].Rate()
		}
	}
	r.reasons = func(i int) []string {
		model, vector := place(r.Flaws[i])
		if model == nil {
			return []string{"no CVSS vector to cluster"}
		}
		group := model.Clusters[vector.Cluster-1]
		return []string{fmt.Sprintf("%s is in CVSS %d cluster %d of %d, where %d of %d have an exploit",
			vector.Name, model.Version, vector.Cluster, len(model.Clusters), group.Exploited, group.Flaws)}
	}
	return nil
}

func (r *Ranking) byCVSS() {
	for i, f := range r.Flaws {
		if len(f.Scores) > 0 {
			r.Scores[i] = f.Severity()
		}
	}
	r.reasons = func(i int) []string {
		if len(r.Flaws[i].Scores) == 0 {
			return []string{"no CVSS score"}
		}
		score := r.Flaws[i].Scores[0]
		reason := strings.TrimSpace("CVSS " + score.Version + " " + strings.TrimPrefix(score.Vector, "CVSS:"+score.Version+"/"))
		if score.Source != "" {
			reason += " from " + score.Source
		}
		return []string{reason}
	}
}

func (r *Ranking) byEPSS(c *corpus.Corpus) error {
	latest := len(c.EPSSDays) - 1
	if latest < 0 {
		return fmt.Errorf("%w from %s or before", ErrNoEPSS, c.Day)
	}
	for i, f := range r.Flaws {
		if p, ok := f.EPSSOn(latest); ok {
			// Through its shortest digits, a float32 keeps the value that FIRST wrote.
			r.Scores[i], _ = strconv.ParseFloat(strconv.FormatFloat(p, 'g', -1, 32), 64)
		}
	}
	r.reasons = func(i int) []string {
		if _, ok := r.Flaws[i].EPSSOn(latest); !ok {
			return []string{"no EPSS score on " + c.EPSSDays[latest].String()}
		}
		return []string{"EPSS of " + c.EPSSDays[latest].String()}
	}
	return nil
}

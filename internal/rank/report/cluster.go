package report

import (
	"cmp"
	"fmt"
	"slices"

	"synat/internal/rank/cluster"
	"synat/internal/rank/measure"
	"synat/internal/rank/plot"
)

// Clusters lays out studies of one day, of which there must be one at least.
func Clusters(studies []*cluster.Study) *Report {
	r := &Report{Title: "Clusters of CVSS vectors as of " + studies[0].AsOf.String()}
	for _, study := range studies {
		for _, section := range []func(*cluster.Study) Section{diversity, exploitsByScore, choiceOfK, clusters, makeup, emergence} {
			s := section(study)
			s.Heading = fmt.Sprintf("CVSS %d: %s", study.Version, s.Heading)
			r.Sections = append(r.Sections, s)
		}
	}
	return r
}

func diversity(study *cluster.Study) Section {
	s, d := Section{Heading: "vector diversity"}, study.Diversity
	s.say("%s vulnerabilities use %s of the %s possible vectors: %d cover 80%% of them, and %d cover 90%%.",
		count(d.Flaws), count(len(study.Vectors)), count(d.Possible), d.Cover80, d.Cover90)
	s.row("commonest vectors", "vulnerabilities", "with an exploit", "cluster")
	var covered plot.Series
	sum := 0
	for i, v := range study.Vectors {
		if i < 5 {
			s.row(v.Name, count(v.Flaws), percent(float64(v.Exploited)/float64(v.Flaws)), count(v.Cluster))
		}
		sum += v.Flaws
		covered.Add(float64(i+1), float64(sum)/float64(d.Flaws))
	}
	seen, random, fresh := plot.Series{Name: "observed", Style: plot.Dots}, plot.Series{Name: "if drawn at random", Style: plot.Dashed}, plot.Series{Style: plot.Bars}
	for _, y := range d.Years {
		seen.Add(float64(y.Year), float64(y.Vectors))
		random.Add(float64(y.Year), y.Random)
		fresh.Add(float64(y.Year), float64(y.New))
	}
	year, vectors := plot.Axis{Label: "year of publication", Whole: true, Floating: true}, plot.Axis{Label: "vectors", Whole: true}
	s.Plots = []Plot{
		plot.Chart{Title: "Distinct vectors", X: year, Y: vectors, Series: []plot.Series{seen, random}},
		plot.Chart{Title: "New vectors each year", X: year, Y: vectors, Series: []plot.Series{fresh}},
		plot.Chart{Title: "Share covered by the commonest vectors", X: plot.Axis{Label: "vectors", Log: true},
			Y: plot.Axis{Label: "vulnerabilities", Percent: true}, Series: []plot.Series{covered}},
	}
	return s
}

func exploitsByScore(study *cluster.Study) Section {
	s := Section{Heading: "chance of an exploit by score"}
	s.row("score", "vulnerabilities", "with an exploit", "chance")
	observed := plot.Series{Name: "observed", Style: plot.Dots}
	highest := 0.0
	for _, b := range study.Bins {
		s.row(fmt.Sprintf("%d to %d", b.From, b.From+1), count(b.Flaws), count(b.Exploited), percent(b.Rate()))
		observed.Add(b.Middle(), b.Rate())
		highest = max(highest, b.Rate())
	}
	// Lippmann's rule of thumb, the square of the score, is scaled to the highest bin.
	fitted, quadratic := plot.Series{Name: "power law"}, plot.Series{Name: "quadratic rule", Style: plot.Dashed}
	law := study.PowerLaw
	for step := 2; step <= 38; step++ {
		v := float64(step) / 4
		quadratic.Add(v, highest*v*v/(9.5*9.5))
		if law != nil {
			fitted.Add(v, min(1, max(0, law.At(v))))
		}
	}
	series := []plot.Series{observed, quadratic}
	if law == nil {
		s.say("No power law fits these chances.")
	} else {
		series = append(series, fitted)
		s.say("The power law c + a·v^b has b = %.1f ± %.1f (c = %.3g, a = %.3g), and explains %.0f%% of the variance. The paper found b = 7.5 ± 1.4 for CVSS 2.",
			law.B, law.Error, law.C, law.A, 100*law.Explained)
	}
	s.Plots = []Plot{plot.Chart{Title: "P(exploit | score)", X: plot.Axis{Label: "base score"}, Y: plot.Axis{Label: "with an exploit", Percent: true}, Series: series}}
	return s
}

func choiceOfK(study *cluster.Study) Section {
	s := Section{Heading: "number of clusters"}
	if len(study.Choices) == 0 {
		s.say("There is one cluster.")
		return s
	}
	best := slices.MaxFunc(study.Choices, func(a, b cluster.Choice) int { return cmp.Compare(a.Modularity, b.Modularity) })
	s.say("Modularity is highest, at %.3f, for k = %d. The rest of this report uses k = %d.", best.Modularity, best.K, len(study.Clusters))
	s.row("k", "modularity", "RMS similarity within", "between")
	modularity, within, between := plot.Series{Style: plot.Dots}, plot.Series{Name: "within clusters"}, plot.Series{Name: "between clusters"}
	for _, c := range study.Choices {
		s.row(count(c.K), decimal(c.Modularity), decimal(c.Within), decimal(c.Between))
		modularity.Add(float64(c.K), c.Modularity)
		within.Add(float64(c.K), c.Within)
		between.Add(float64(c.K), c.Between)
	}
	k := plot.Axis{Label: "clusters", Whole: true}
	s.Plots = []Plot{
		plot.Chart{Title: "Modularity", X: k, Y: plot.Axis{Label: "modularity"}, Series: []plot.Series{modularity}},
		plot.Chart{Title: "Root mean square similarity", X: k, Y: plot.Axis{Label: "Jaccard index"}, Series: []plot.Series{within, between}},
	}
	return s
}

func clusters(study *cluster.Study) Section {
	s := Section{Heading: "clusters, the most exploited first"}
	s.say("The last columns give the mean similarity to the vectors of each cluster.")
	header := []string{"cluster", "vectors", "vulnerabilities", "with an exploit"}
	for c := range study.Clusters {
		header = append(header, fmt.Sprint("to ", c+1))
	}
	s.row(header...)
	rates := plot.Series{Style: plot.Bars}
	vectors := slices.SortedFunc(slices.Values(study.Vectors), func(a, b cluster.Vector) int { return cmp.Or(a.Cluster-b.Cluster, cmp.Compare(a.Name, b.Name)) })
	matrix := plot.Matrix{Title: "Similarity of vectors, by cluster", At: func(i, j int) float64 { return cluster.Similarity(&vectors[i], &vectors[j]) }}
	for c, group := range study.Clusters {
		row := []string{count(c + 1), count(group.Vectors), count(group.Flaws), percent(group.Rate())}
		for _, similarity := range study.Similarities[c] {
			row = append(row, decimal(similarity))
		}
		s.row(row...)
		rates.Add(float64(c+1), group.Rate())
		matrix.Blocks = append(matrix.Blocks, group.Vectors)
	}
	s.Plots = []Plot{matrix, plot.Chart{Title: "Exploits per vulnerability", X: plot.Axis{Label: "cluster", Whole: true, Floating: true},
		Y: plot.Axis{Label: "with an exploit", Percent: true}, Series: []plot.Series{rates}}}
	return s
}

func makeup(study *cluster.Study) Section {
	s := Section{Heading: "make-up of the clusters"}
	s.say("The share of each cluster's vectors that have a value.")
	header := []string{"metric"}
	for c := range study.Clusters {
		header = append(header, fmt.Sprint("cluster ", c+1))
	}
	s.row(header...)
	for _, share := range study.Makeup {
		row := []string{share.Metric + ":" + share.Value}
		for _, x := range share.Clusters {
			row = append(row, percent(x))
		}
		s.row(row...)
	}
	return s
}

func emergence(study *cluster.Study) Section {
	s, e := Section{Heading: "emergence of exploits"}, study.Emergence
	if e == nil {
		s.say("This test needs two years of dated exploits after a day on which vectors of this version were in use.")
		return s
	}
	s.say("On %s there were %d clusters, and %s vulnerabilities with no exploit. ROC-AUC shows how early each order "+
		"of fixing reaches those that got one; 0.5 is chance.", e.From, e.K, count(e.Candidates))
	s.row("months", "first exploits", "by cluster", "by score")
	for _, p := range e.Periods {
		s.row(count(p.Months), count(p.Exploited), decimal(p.Cluster.AUC), decimal(p.CVSS.AUC))
		s.Plots = append(s.Plots, plot.Chart{
			Title: fmt.Sprintf("First exploits within %d months", p.Months),
			X:     plot.Axis{Label: "vulnerabilities fixed", Percent: true}, Y: plot.Axis{Label: "exploits left open", Percent: true},
			Series: []plot.Series{remaining("by cluster", p.Cluster.Curve), remaining("by score", p.CVSS.Curve)},
		})
	}
	return s
}

func remaining(name string, curve []measure.Point) plot.Series {
	s := plot.Series{Name: name}
	s.Add(0, 1)
	for _, p := range curve {
		s.Add(p.Effort, 1-p.Coverage)
	}
	return s
}

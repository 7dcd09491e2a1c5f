package rank_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"synat/internal/ingest"
	"synat/internal/kb"
	"synat/internal/rank"
	"synat/internal/rank/backtest"
	"synat/internal/rank/cluster"
	"synat/internal/rank/corpus"
)

// published imports some of the real feeds.
func published(t testing.TB, patterns ...string) *kb.Base {
	t.Helper()
	root := os.Getenv("SYNAT_TESTDATA")
	if root == "" {
		t.Skip("SYNAT_TESTDATA is not set")
	}
	var paths []string
	for _, pattern := range patterns {
		paths = append(paths, must(filepath.Glob(filepath.Join(root, "data", "vuln", pattern)))(t)...)
	}
	base := new(world).base(t)
	must(ingest.Import(t.Context(), base, paths, nil, ingest.Options{
		Read: func(string, string) {}, Warn: func(error) {}, Fail: func(err error) { t.Error(err) },
	}))(t)
	return base
}

// The paper, from an earlier copy, has 283 vectors, of which 17 cover 80%, and 3 clusters.
func TestClustersOf2014(t *testing.T) {
	asOf := day("2014-12-31")
	c := must(published(t, "nvd/*-1999.*", "nvd/*-200?.*", "nvd/*-201[0-4].*").Corpus(t.Context(), asOf))(t)
	s := must(cluster.Studies(t.Context(), c, corpus.DayOf(asOf), 2, 0))(t)[0]
	if len(s.Vectors) != 289 || s.Diversity.Cover80 != 16 || len(s.Clusters) != 3 {
		t.Errorf("%d vectors, of which %d cover 80%%, in %d clusters", len(s.Vectors), s.Diversity.Cover80, len(s.Clusters))
	}
}

func BenchmarkPublished(b *testing.B) {
	base := published(b, "nvd", "epss", "exploits")
	all := must(base.Rank(b.Context(), kb.RankQuery{}))(b).Entries
	var some kb.Selection
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(all))[:20_000] {
		some.IDs = append(some.IDs, all[i].ID)
	}
	textRank := rank.Options{Method: rank.TextRank}
	for _, c := range []struct {
		name  string
		query kb.RankQuery
	}{
		{"stored page", kb.RankQuery{Offset: 100_000, Limit: 50}},
		{"forecast", kb.RankQuery{AsOf: day("2025-04-13"), Limit: 20}},
		{"cluster", kb.RankQuery{Options: rank.Options{Method: rank.Cluster}, Limit: 20}},
		{"textrank of 20000", kb.RankQuery{Selection: some, Options: textRank, Limit: 20}},
		{"textrank of all", kb.RankQuery{Options: textRank, Limit: 20}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				must(base.Rank(b.Context(), c.query))(b)
			}
		})
	}
	b.Run("backtest", func(b *testing.B) {
		for b.Loop() {
			var trials []*backtest.Trial
			for _, cutOff := range []string{"2025-01-05", "2025-04-13"} {
				c := must(base.Corpus(b.Context(), day(cutOff)))(b)
				trials = append(trials, must(backtest.Run(b.Context(), c, corpus.DayOf(day(cutOff)), nil))(b))
			}
			forecast := backtest.Summarize(trials).Results[0]
			b.ReportMetric(forecast.Recall1.Value, "recall@1%")
			b.ReportMetric(forecast.AUC.Value, "AUC")
		}
	})
}

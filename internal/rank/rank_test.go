package rank_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"synat/internal/kb"
	"synat/internal/rank"
	"synat/internal/rank/backtest"
	"synat/internal/rank/cluster"
	"synat/internal/rank/corpus"
	"synat/internal/rank/report"
	"synat/internal/vuln"
)

func TestNothingAfterTheCutOffReachesARanking(t *testing.T) {
	w, cutOff := newWorld(3000), day("2023-06-01")
	whole, past := w.base(t), w.upTo(cutOff).base(t)
	for _, method := range rank.Methods() {
		q := kb.RankQuery{Options: rank.Options{Method: method}, AsOf: cutOff}
		q.Unlisted = method != rank.CVSS
		got, want := must(whole.Rank(t.Context(), q))(t), must(past.Rank(t.Context(), q))(t)
		if len(want.Entries) < 1000 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: deleting later data changes the ranking of %d", method, len(want.Entries))
		}
	}
}

func TestBacktestRanksAsRankDoes(t *testing.T) {
	w, cutOff := newWorld(3000), day("2023-06-01")
	trial := must(backtest.Run(t.Context(), must(w.base(t).Corpus(t.Context(), cutOff))(t), corpus.DayOf(cutOff), nil))(t)
	blind := must(w.upTo(cutOff).base(t).Rank(t.Context(), kb.RankQuery{Selection: kb.Selection{Unlisted: true}, AsOf: cutOff}))(t)
	var ahead, hits float64
	for n, e := range blind.Entries {
		if slices.Contains(trial.Listed, e.ID) {
			ahead, hits = ahead+float64(n)-hits, hits+1
		}
	}
	want := 1 - ahead/hits/(float64(blind.Total)-hits)
	if got := backtest.Summarize([]*backtest.Trial{trial}).Results[0].AUC.Value; trial.Candidates != blind.Total || !(math.Abs(got-want) < 1e-4) {
		t.Errorf("the back-test has AUC %v of %d, but a base with no later data %v of %d", got, trial.Candidates, want, blind.Total)
	}
}

func TestForecastLearnsAndIsCalibrated(t *testing.T) {
	cutOff := day("2024-06-01")
	c := must(newWorld(12_000).base(t).Corpus(t.Context(), cutOff))(t)
	trial := must(backtest.Run(t.Context(), c, corpus.DayOf(cutOff), nil))(t)
	summary := backtest.Summarize([]*backtest.Trial{trial})
	for _, r := range summary.Results {
		switch r.Method {
		case rank.Forecast:
			if r.AUC.Low < 0.88 {
				t.Errorf("the forecast's AUC is %+v", r.AUC)
			}
		case rank.CVSS, rank.EPSS, backtest.Grype:
			if r.AUC.Low > 0.5 || r.AUC.High < 0.5 || r.Lead.AUC.Low < 0.25 {
				t.Errorf("%s is noise, yet has AUC %+v and trails by %+v", r.Method, r.AUC, r.Lead.AUC)
			}
		}
	}
	expected := 0.0
	for _, band := range summary.Calibration {
		expected += band.Expected
	}
	if ratio := expected / float64(len(trial.Listed)); ratio < 0.5 || ratio > 1.5 {
		t.Errorf("the forecast expects %v listings, and there were %d", expected, len(trial.Listed))
	}
	checkReport(t, report.Backtest(summary))
	checkReport(t, report.Clusters(must(cluster.Studies(t.Context(), c, c.Day, 0, 0))(t)))
}

// checkReport checks what a page that embeds a report relies on.
func checkReport(t *testing.T, r *report.Report) {
	t.Helper()
	var page bytes.Buffer
	if err := r.WriteFragment(&page); err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`style|script|NaN|Inf|%!`).Find(page.Bytes()); found != nil || !strings.Contains(page.String(), "<svg") {
		t.Errorf("%s has no plot, or holds %q", r.Title, found)
	}
	for decoder := xml.NewDecoder(&page); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatalf("%s: %v", r.Title, err)
		}
	}
}

func TestForecastIgnoresHindsightAndHeedsEvidence(t *testing.T) {
	w := newWorld(3000)
	for i, v := range w.Vulnerabilities {
		if slices.ContainsFunc(w.Evidence, func(e vuln.Evidence) bool { return e.ID == v.ID && e.Kind == vuln.KEV }) {
			w.Vulnerabilities[i].Description += " This was exploited in the wild in May."
		}
	}
	ids := []string{"CVE-2025-90001", "CVE-2025-90002", "CVE-2025-90003", "CVE-2025-90004"}
	for i, text := range []string{"A race in acme.", "A race in acme, as exploited in the wild in May.", "A race in acme.", ""} {
		w.Vulnerabilities = append(w.Vulnerabilities, vuln.Vulnerability{ID: ids[i], Published: day("2025-06-01"), Description: text})
	}
	// No snapshot has a Metasploit module to learn from, as after a first sync.
	w.Evidence = append(w.Evidence, vuln.Evidence{ID: ids[2], Kind: vuln.Metasploit, Date: day("2026-09-01"), Undated: true})
	base := w.base(t)
	if err := base.RefreshForecast(t.Context()); err != nil {
		t.Fatal(err)
	}
	f := must(base.Forecasts(t.Context(), append(ids, "CVE-1999-0001")))(t)
	plain, remarked, armed, bare := f[ids[0]], f[ids[1]], f[ids[2]], f[ids[3]]
	if len(f) != 4 || bare.Score <= 0 || math.Abs(remarked.Score/plain.Score-1) > 0.2 || armed.Score < 3*plain.Score {
		t.Errorf("the forecasts are %+v", f)
	}
	if !strings.HasPrefix(armed.Reasons[0], "a Metasploit module (odds ×") {
		t.Errorf("the reasons are %q", armed.Reasons)
	}
}

func TestAPageIsAStretchOfTheWholeRanking(t *testing.T) {
	base := newWorld(600).base(t)
	for _, method := range rank.Methods() {
		q := kb.RankQuery{Options: rank.Options{Method: method}, Evidence: vuln.Kinds()}
		whole := must(base.Rank(t.Context(), q))(t).Entries
		q.Offset, q.Limit = 7, 30
		if page := must(base.Rank(t.Context(), q))(t).Entries; !reflect.DeepEqual(page, whole[7:37]) {
			t.Errorf("%s: the page starts with %+v, not %+v", method, page[0], whole[7])
		}
	}
}

func TestStoredForecastIsTheComputedOneAndFollowsTheData(t *testing.T) {
	w := newWorld(1500)
	base := w.upTo(day("2024-01-01")).base(t)
	before := must(base.Rank(t.Context(), kb.RankQuery{}))(t)
	w.store(t, base)
	for _, q := range []kb.RankQuery{
		{}, {Offset: 40, Limit: 25}, {Offset: 9999},
		{Selection: kb.Selection{Unlisted: true}, Offset: 3, Limit: 10},
		{Selection: kb.Selection{Year: 2022, Product: "Initech Mail", Unlisted: true}, Offset: 2, Limit: 5},
	} {
		stored := must(base.Rank(t.Context(), q))(t)
		q.Evidence = vuln.Kinds()
		computed := must(base.Rank(t.Context(), q))(t)
		if len(stored.Entries)+len(computed.Entries) == 0 {
			stored.Entries, computed.Entries = nil, nil
		}
		if stored.Total == 0 || stored.Day <= before.Day || !reflect.DeepEqual(stored, computed) {
			t.Errorf("%+v: the stored page, of %d, is not the computed one, of %d", q, stored.Total, computed.Total)
		}
	}
}

package rank_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"synat/internal/kb"
	"synat/internal/vuln"
)

func day(text string) time.Time {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		panic(err)
	}
	return t
}

// A world is the feeds of a made-up history.
type world struct {
	vuln.Batch
	epss []vuln.EPSS
}

// newWorld makes CVEs from 2020 to 2025. Those of the vendor Initech, and those
// with a proof of concept, often enter KEV within two years. CVSS and EPSS say nothing.
func newWorld(n int) *world {
	random, w := rand.New(rand.NewPCG(1, 2)), &world{}
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	after := func(t time.Time, days int) time.Time { return t.AddDate(0, 0, random.IntN(days)) }
	for _, d := range []string{"2022-09-01", "2023-05-20", "2023-06-02", "2024-06-01"} {
		w.epss = append(w.epss, vuln.EPSS{Date: day(d), Scores: map[string]vuln.EPSSScore{}})
	}
	for i := range n {
		published := after(day("2020-01-01"), 6*365)
		vendor := pick("initech", "acme", "globex", "hooli", "umbrella", "stark", "wayne", "tyrell", "cyberdyne", "soylent")
		v := vuln.Vulnerability{
			ID: fmt.Sprintf("CVE-%d-%d", published.Year(), 1000+i), Published: published, CWEs: []string{pick("CWE-78", "CWE-79", "CWE-89")},
			Products: []vuln.Product{{Vendor: vendor, Name: pick("mail", "gateway")}},
			Description: fmt.Sprintf("%s in %s lets %s attackers %s.", pick("Injection", "An overflow", "A race"), vendor,
				pick("remote", "local"), pick("run code", "read files", "crash the service")),
			Scores: []vuln.CVSS{{Version: "3.1", Score: float64(4 + random.IntN(6)), Vector: fmt.Sprintf(
				"CVSS:3.1/AV:%s/AC:L/PR:%s/UI:N/S:U/C:%s/I:H/A:H", pick("N", "L"), pick("N", "L", "H"), pick("H", "L"))}},
		}
		w.Vulnerabilities = append(w.Vulnerabilities, v)
		chance := 0.004
		if vendor == "initech" {
			chance += 0.1
		}
		if random.IntN(12) == 0 {
			chance += 0.4
			w.Evidence = append(w.Evidence, vuln.Evidence{ID: v.ID, Kind: vuln.PoC, Date: after(published, 30)})
		}
		if listed := after(published, 730); random.Float64() < chance && listed.Year() < 2026 {
			w.Evidence = append(w.Evidence, vuln.Evidence{ID: v.ID, Kind: vuln.KEV, Date: listed})
		}
		if random.IntN(50) == 0 {
			w.Evidence = append(w.Evidence, vuln.Evidence{ID: v.ID, Kind: vuln.Nuclei, Date: after(published, 300), Undated: true})
		}
		for _, e := range w.epss {
			if !published.After(e.Date) {
				e.Scores[v.ID] = vuln.EPSSScore{Probability: 0.001 + random.Float32()/2}
			}
		}
	}
	return w
}

// upTo deletes all that is dated after a day.
func (w *world) upTo(last time.Time) *world {
	past := &world{epss: slices.DeleteFunc(slices.Clone(w.epss), func(e vuln.EPSS) bool { return e.Date.After(last) })}
	past.Vulnerabilities = slices.DeleteFunc(slices.Clone(w.Vulnerabilities), func(v vuln.Vulnerability) bool { return v.Published.After(last) })
	past.Evidence = slices.DeleteFunc(slices.Clone(w.Evidence), func(e vuln.Evidence) bool { return e.Date.After(last) })
	return past
}

func (w *world) store(t testing.TB, base *kb.Base) {
	t.Helper()
	batches := []*vuln.Batch{&w.Batch}
	for i := range w.epss {
		batches = append(batches, &vuln.Batch{EPSS: &w.epss[i]})
	}
	must(base.StoreFeeds(t.Context(), kb.FeedUpdate{Batches: batches}))(t)
}

func (w *world) base(t testing.TB) *kb.Base {
	t.Helper()
	base := must(kb.Open(t.Context(), filepath.Join(t.TempDir(), "synat.db")))(t)
	t.Cleanup(func() { _ = base.Close() })
	w.store(t, base)
	return base
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

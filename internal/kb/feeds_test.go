package kb_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"synat/internal/kb"
	"synat/internal/vuln"
)

type feedBase struct {
	*kb.Base
	t *testing.T
}

func newFeedBase(t *testing.T) feedBase {
	t.Helper()
	base, err := kb.Open(t.Context(), filepath.Join(t.TempDir(), "synat.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = base.Close() })
	return feedBase{base, t}
}

func (b feedBase) store(batch vuln.Batch, want kb.FeedTally) {
	b.t.Helper()
	if got, err := b.StoreFeeds(b.t.Context(), kb.FeedUpdate{Batches: []*vuln.Batch{&batch}}); err != nil || got != want {
		b.t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func march(day int) time.Time { return time.Date(2024, 3, day, 0, 0, 0, 0, time.UTC) }

func TestARecordIsKeptWholeUntilANewerOneComes(t *testing.T) {
	b := newFeedBase(t)
	only := func(v vuln.Vulnerability) vuln.Batch { return vuln.Batch{Vulnerabilities: []vuln.Vulnerability{v}} }
	v := vuln.Vulnerability{
		ID: "CVE-2024-0001", Origin: vuln.OriginNVD, Published: march(1), Modified: march(5), Description: "A\nflaw", Disputed: true,
		Scores:   []vuln.CVSS{{Version: "3.1", Score: 7.1, Source: "Acme PSIRT"}, {Version: "2.0", Vector: "AV:N", Score: 5}},
		Products: []vuln.Product{{Name: "mail"}, {Vendor: "acme", Name: "web"}}, CWEs: []string{"CWE-79", "CWE-20"},
		References: []string{"https://acme.test/1"}, SSVC: vuln.SSVC{Automatable: "no"},
	}
	b.store(only(v), kb.FeedTally{New: 1})
	b.store(only(v), kb.FeedTally{})
	b.store(only(vuln.Vulnerability{ID: v.ID, Origin: v.Origin, Modified: march(4)}), kb.FeedTally{Outdated: 1})
	if got, err := b.Vulnerability(t.Context(), "cve-2024-0001"); err != nil || !reflect.DeepEqual(got, v) {
		t.Errorf("got %+v, %v", got, err)
	}
	if revision, _ := b.FeedRevision(t.Context()); revision != 1 {
		t.Errorf("the revision is %d after one change", revision)
	}

	// Another origin adds to the record, and each origin can still correct its own part.
	advisory := vuln.Vulnerability{ID: v.ID, Origin: "GO-2024-1", Aliases: []string{"GO-2024-1"}, CWEs: []string{"CWE-22"}}
	b.store(only(advisory), kb.FeedTally{Updated: 1})
	b.store(only(advisory), kb.FeedTally{})
	v.Modified, v.CWEs = march(6), nil
	b.store(only(v), kb.FeedTally{Updated: 1})
	got, err := b.LookupVulnerabilities(t.Context(), []string{"GO-2024-1", "GO-2024-2"})
	if err != nil || len(got) != 1 || fmt.Sprint(got["GO-2024-1"].CWEs) != "[CWE-22]" || got["GO-2024-1"].Description != v.Description {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEvidenceKeepsItsBestDate(t *testing.T) {
	b := newFeedBase(t)
	module := func(day int, undated bool) vuln.Batch {
		return vuln.Batch{Evidence: []vuln.Evidence{{ID: "CVE-2024-0001", Kind: vuln.Metasploit, Ref: "x.rb", Date: march(day), Undated: undated}}}
	}
	b.store(module(20, true), kb.FeedTally{Evidence: 1})
	b.store(module(25, true), kb.FeedTally{})
	b.store(module(9, false), kb.FeedTally{Evidence: 1})
	b.store(module(5, true), kb.FeedTally{})
	if got, err := b.EvidenceOf(t.Context(), module(9, false).Evidence[0].ID); err != nil || !reflect.DeepEqual(got, module(9, false).Evidence) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOnlyAWholeAndNewerKEVRemovesEntries(t *testing.T) {
	b := newFeedBase(t)
	catalog := func(day, size int) vuln.Batch {
		batch := vuln.Batch{Catalog: march(day)}
		for i := range size {
			batch.Evidence = append(batch.Evidence, vuln.Evidence{ID: fmt.Sprintf("CVE-2024-%04d", i), Kind: vuln.KEV, Date: march(1)})
		}
		return batch
	}
	b.store(catalog(10, 100), kb.FeedTally{Evidence: 100})
	b.store(catalog(9, 99), kb.FeedTally{Outdated: 1})
	if _, err := b.StoreFeeds(t.Context(), kb.FeedUpdate{Batches: []*vuln.Batch{new(catalog(11, 68))}}); !errors.Is(err, kb.ErrShrunken) {
		t.Errorf("a shrunken catalogue gave %v", err)
	}
	b.store(catalog(11, 98), kb.FeedTally{Removed: 2})
}

func TestEPSSIsKeptByDay(t *testing.T) {
	b := newFeedBase(t)
	scores := func(day int) vuln.EPSS {
		return vuln.EPSS{Date: march(day), Model: "v1", Scores: map[string]vuln.EPSSScore{
			"CVE-2024-0001": {Probability: float32(day) / 100, Percentile: 0.5}, "CVE-2024-0002": {}, "CVE-2026-123456": {Probability: 1},
		}}
	}
	b.store(vuln.Batch{EPSS: new(scores(20))}, kb.FeedTally{EPSSDays: 1})
	b.store(vuln.Batch{EPSS: new(scores(10))}, kb.FeedTally{EPSSDays: 1})
	b.store(vuln.Batch{EPSS: new(scores(10))}, kb.FeedTally{})
	for asOf, want := range map[time.Time]vuln.EPSS{march(9): {}, march(19): scores(10), march(20): scores(20), {}: scores(20)} {
		if got, err := b.EPSS(t.Context(), asOf); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("as of %v: got %+v, %v", asOf, got, err)
		}
	}
	_, got, err := b.LookupSignals(t.Context(), []string{"CVE-2024-0001", "CVE-2024-0003", "X"})
	if err != nil || len(got.Scores) != 1 || got.Scores["CVE-2024-0001"].Probability != 0.2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

package triage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"synat/internal/triage"
	"synat/internal/triage/scan"
	"synat/internal/vuln"
)

func entry(pkg string, ids ...string) scan.Entry {
	return scan.Entry{Vulnerability: vuln.Vulnerability{ID: ids[0], Aliases: ids[1:]}, Package: scan.Package{Ecosystem: "npm", Name: pkg, Version: "1.0"}}
}

func plan(t testing.TB, o triage.Options, entries ...scan.Entry) *triage.Plan {
	t.Helper()
	p, err := triage.Triage(t.Context(), []*scan.Report{{Entries: entries}}, o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func rows(fixes []*triage.Fix) string {
	var lines []string
	for _, fix := range fixes {
		lines = append(lines, fmt.Sprint(fix.Name, fix.Closes, fix.Upgrade))
	}
	return strings.Join(lines, " ")
}

func TestAliasesMergeButCVEsNever(t *testing.T) {
	upstream := entry("c", "USN-1-1")
	upstream.Upstream = []string{"CVE-2024-0003", "CVE-2024-0004"}
	p := plan(t, triage.Options{},
		entry("a", "GO-2024-1"), entry("a", "GO-2024-1", "GHSA-aaaa-aaaa-aaaa"), entry("b", "CVE-2024-0001", "GHSA-aaaa-aaaa-aaaa"),
		upstream, entry("d", "CVE-2024-0003", "USN-1-1"), entry("e", "PYSEC-2024-1"), entry("e", "PYSEC-2024-1", "GHSA-eeee-eeee-eeee"))
	const want = "c[CVE-2024-0003 CVE-2024-0004] a[CVE-2024-0001] b[CVE-2024-0001] d[CVE-2024-0003] e[GHSA-eeee-eeee-eeee]"
	if got := rows(p.Fixes); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAPackageIsOneRowHoweverItIsNamed(t *testing.T) {
	named := func(p scan.Package, id, fixed string) scan.Entry {
		return scan.Entry{Vulnerability: vuln.Vulnerability{ID: id}, Package: p, Fixed: strings.Fields(fixed)}
	}
	p := plan(t, triage.Options{},
		named(scan.Package{Name: "Web", Version: "1.0"}, "CVE-2024-0001", "1.10"),
		named(scan.Package{Ecosystem: "maven", Name: "web", Version: "1.0"}, "CVE-2024-0002", ""),
		named(scan.Package{Ecosystem: "maven", Name: "org.acme:web", Version: "1.0"}, "CVE-2024-0002", "1.9"),
		named(scan.Package{Ecosystem: "maven", Name: "org.acme:web", Version: "1.0"}, "CVE-2024-0003", ""))
	// An upgrade is never said to close a flaw that has no fix.
	if got := rows(p.Fixes); got != "org.acme:web[CVE-2024-0001 CVE-2024-0002]1.10 org.acme:web[CVE-2024-0003]" {
		t.Errorf("got %s", got)
	}
}

func TestTheLaterFixStandsWhereAdvisoriesDisagree(t *testing.T) {
	first, second := entry("a", "GO-2024-1", "CVE-2024-0001"), entry("a", "GO-2024-2", "CVE-2024-0001")
	first.Fixed, second.Fixed = []string{"1.8.4", "2.1.1"}, []string{"1.9.1", "2.4.5"}
	if got := plan(t, triage.Options{}, first, second).Fixes[0].Upgrade; got != "1.9.1" {
		t.Errorf("got %s", got)
	}
}

func TestTheReportsOwnFactsGiveAnOrder(t *testing.T) {
	rated := func(pkg string, severity vuln.Severity, change func(*scan.Entry)) scan.Entry {
		e := entry(pkg, "CVE-2024-0001")
		e.Rating.Severity = severity
		change(&e)
		return e
	}
	p := plan(t, triage.Options{},
		rated("uncalled", vuln.Critical, func(e *scan.Entry) { e.Reach = scan.NotCalled }),
		rated("high", vuln.High, func(*scan.Entry) {}),
		rated("critical-without-epss", vuln.Critical, func(*scan.Entry) {}),
		rated("likely", vuln.High, func(e *scan.Entry) { e.EPSS = new(0.9) }),
		rated("listed", vuln.Low, func(e *scan.Entry) { e.KEV = true }))
	if got := strings.ReplaceAll(rows(p.Fixes), "[CVE-2024-0001]", ""); got != "listed likely critical-without-epss high uncalled" {
		t.Errorf("got %s", got)
	}
}

func TestARuleHoldsThroughItsLastDay(t *testing.T) {
	last := time.Date(2026, 3, 31, 0, 0, 0, 0, time.UTC)
	rules := []triage.Rule{{ID: "ghsa-AAAA-aaaa-aaaa", Package: "a", Until: last}}
	for today, want := range map[time.Time]int{last.Add(23 * time.Hour): 1, last.Add(24 * time.Hour): 0} {
		p := plan(t, triage.Options{Rules: rules, Today: today}, entry("a", "CVE-2024-0001", "GHSA-aaaa-aaaa-aaaa"), entry("b", "CVE-2024-0001"))
		if len(p.SetAside) != want || len(p.Fixes) != 2-want {
			t.Errorf("on %v: %s are set aside, and %s are not", today, rows(p.SetAside), rows(p.Fixes))
		}
	}
}

func TestNoEntryIsLostAndTheirOrderDoesNotMatter(t *testing.T) {
	ids := rapid.SampledFrom([]string{"CVE-2024-0001", "CVE-2024-0002", "GHSA-aaaa-aaaa-aaaa", "GO-2024-1", "GO-2024-2", "check 7"})
	entries := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) scan.Entry {
		e := entry(rapid.SampledFrom([]string{"a", "b", ""}).Draw(t, "package"), rapid.SliceOfN(ids, 1, 3).Draw(t, "ids")...)
		e.Fixed = rapid.SliceOfN(rapid.SampledFrom([]string{"1.1", "1.2", "2.1"}), 0, 2).Draw(t, "fixed")
		e.SetAside = rapid.SampledFrom([]string{"", "", "suppressed"}).Draw(t, "aside")
		e.Rating.Severity = vuln.Severity(rapid.IntRange(0, 5).Draw(t, "severity"))
		return e
	}), 0, 8)
	rapid.Check(t, func(r *rapid.T) {
		list := entries.Draw(r, "entries")
		p := plan(t, triage.Options{}, list...)
		for _, e := range list {
			fixes := p.Fixes
			if e.SetAside != "" {
				fixes = p.SetAside
			}
			holds := func(f *triage.Finding) bool { return f.ID == e.ID || slices.Contains(f.Aliases, e.ID) }
			if !slices.ContainsFunc(fixes, func(fix *triage.Fix) bool {
				return fix.Name == e.Package.Name && slices.ContainsFunc(fix.Findings, holds)
			}) {
				r.Fatalf("%+v is lost", e)
			}
		}
		if other := plan(t, triage.Options{}, rapid.Permutation(list).Draw(r, "shuffled")...); rows(other.Fixes) != rows(p.Fixes) {
			r.Fatalf("got %s, and then %s", rows(p.Fixes), rows(other.Fixes))
		}
	})
}

func BenchmarkTriage(b *testing.B) {
	entries := make([]scan.Entry, 100_000)
	for i := range entries {
		entries[i] = entry(fmt.Sprint("package", i/5), fmt.Sprintf("CVE-2024-%04d", i%30_000), fmt.Sprint("GO-2024-", i%30_000))
		entries[i].Fixed = []string{fmt.Sprint("1.", i%7), "2.1"}
	}
	b.ReportAllocs()
	for b.Loop() {
		plan(b, triage.Options{}, entries...)
	}
}

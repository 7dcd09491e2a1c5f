// Package overview lays out a knowledge base's counts as the SynAT paper's Tables 8 and 9.
package overview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"synat/internal/kb"
	"synat/internal/rank/report"
	"synat/internal/safe"
)

// Report lists the top most common weaknesses, or all if that is 0.
func Report(s *kb.Stats, top int) *report.Report {
	return &report.Report{Title: "Knowledge base", Sections: []report.Section{contents(s), noveltyTable(s, top), incrementTable(s)}}
}

func contents(s *kb.Stats) report.Section {
	section := report.Section{Heading: "Contents"}
	count := func(what string, n int) { section.Table = append(section.Table, []string{what, strconv.Itoa(n)}) }
	section.Table = [][]string{{"What", "Count"}}
	count("Threads", s.Threads)
	count("Mined trees", s.Mined)
	count("Imported trees", s.Imported)
	count("Trees once merged", s.Trees)
	count("Awaiting review", s.Waiting)
	count("Vulnerabilities", s.Feeds.Vulnerabilities)
	count("Rejected by their publishers", s.Feeds.Rejected)
	for _, kind := range slices.Sorted(maps.Keys(s.Feeds.Evidence)) {
		count("Evidence: "+string(kind), s.Feeds.Evidence[kind])
	}
	var catalogues []string
	for _, c := range s.Catalogs {
		catalogues = append(catalogues, c.Name+" "+c.Version)
	}
	section.Text = []string{"Catalogues: " + cmp.Or(strings.Join(catalogues, ", "), "none; 'synat sync' or 'synat import' adds them") + "."}
	kev, epss := "KEV is not imported.", "EPSS is not imported."
	if day := s.Feeds.KEVReleased; !day.IsZero() {
		kev = "KEV was released on " + day.Format(time.DateOnly) + "."
	}
	if day := s.Feeds.LatestEPSS; !day.IsZero() {
		epss = fmt.Sprintf("EPSS: %s, up to %s.", english.Plural(s.Feeds.EPSSDays, "day", ""), day.Format(time.DateOnly))
	}
	section.Text = append(section.Text, kev, epss)
	return section
}

func noveltyTable(s *kb.Stats, top int) report.Section {
	table := [][]string{{"CWE", "Mined", "CVE early", "CVE new", "CAPEC early", "CAPEC new"}}
	add := func(name string, row kb.CWERow) {
		cells := []string{name, strconv.Itoa(row.Mined)}
		for _, n := range []kb.Novelties{row.CVE, row.CAPEC} {
			compared := row.Mined * min(n.Known+n.Early+n.New, 1)
			cells = append(cells, share(n.Early, compared), share(n.New, compared))
		}
		table = append(table, cells)
	}
	for _, row := range s.ByCWE[:min(cmp.Or(top, len(s.ByCWE)), len(s.ByCWE))] {
		add(safe.Clip(cmp.Or(row.CWE, "No CWE")+" "+row.ShortName(), 36), row)
	}
	add("All", s.AllCWEs)
	return report.Section{
		Heading: "Mined trees against the public catalogues (Table 8)",
		Text:    []string{"Early: the thread came before the matching entry. New: no entry matches."},
		Table:   table,
	}
}

func incrementTable(s *kb.Stats) report.Section {
	table := [][]string{{"STRIDE", "Imported", "Mined", "Accepted", "Rejected", "Added (increment)"}}
	for _, row := range append(s.ByStride, s.AllStrides) {
		table = append(table, []string{
			cmp.Or(string(row.Stride), "All"), strconv.Itoa(row.Imported), strconv.Itoa(row.Mined),
			share(row.Accepted, row.Mined), share(row.Rejected, row.Mined), share(row.Added, row.Imported),
		})
	}
	return report.Section{
		Heading: "Mined trees against your own (Table 9)",
		Text:    []string{"Added: accepted trees, once merged, that duplicate no imported one, over those imported."},
		Table:   table,
	}
}

// share spells a count with its percentage of a whole, if there is one.
func share(n, whole int) string {
	switch {
	case whole > 0:
		return fmt.Sprintf("%d (%.1f%%)", n, 100*float64(n)/float64(whole))
	case n > 0:
		return strconv.Itoa(n)
	}
	return "-"
}

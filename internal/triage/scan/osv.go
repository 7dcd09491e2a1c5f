package scan

import (
	"slices"
	"strconv"
	"strings"

	"synat/internal/jsonscan"
	"synat/internal/vuln"
	"synat/internal/vuln/feed"
)

type osvReport struct {
	Results []struct {
		Source struct {
			Path string `json:"path"`
		} `json:"source"`
		Packages []jsonscan.Entry[osvPackage] `json:"packages"`
	} `json:"results"`
}

type osvPackage struct {
	Package struct {
		Name      string `json:"name"`
		Version   string `json:"version"`
		Ecosystem string `json:"ecosystem"`
	} `json:"package"`
	Records []jsonscan.Entry[feed.OSV] `json:"vulnerabilities"`
	Groups  []struct {
		IDs         []string `json:"ids"`
		Aliases     []string `json:"aliases"`
		MaxSeverity string   `json:"max_severity"`
		Analysis    map[string]struct {
			Called      *bool `json:"called"`
			Unimportant bool  `json:"unimportant"`
		} `json:"experimental_analysis"`
	} `json:"groups"`
}

// osvScanner adds an entry for each record. Those of one group share their
// aliases, and so become one finding.
func (r *reader) osvScanner(report *osvReport) error {
	for _, result := range report.Results {
		for p := range sound(r, result.Packages) {
			for record := range sound(r, p.Records) {
				e := r.osvEntry(record, p.Package.Ecosystem, p.Package.Name, p.Package.Version)
				e.Place = result.Source.Path
				r.osvGroup(&e, p, record.ID)
				r.add(e)
			}
		}
	}
	return nil
}

func (r *reader) osvGroup(e *Entry, p *osvPackage, id string) {
	for _, group := range p.Groups {
		if !slices.Contains(group.IDs, id) {
			continue
		}
		if len(vuln.FindCVEs(strings.Join(slices.Concat(e.Aliases, e.Upstream, []string{e.ID}), " "))) == 0 {
			e.Aliases = slices.Concat(e.Aliases, group.IDs, group.Aliases)
		}
		if score, err := strconv.ParseFloat(group.MaxSeverity, 64); err == nil && len(e.Scores) == 0 {
			r.score(e, vuln.CVSS{Score: score, Source: "osv-scanner"})
		}
		analysis := group.Analysis[id]
		if analysis.Called != nil {
			e.Reach = reach(*analysis.Called)
		}
		if analysis.Unimportant {
			e.Rating = Rating{vuln.Negligible, p.Package.Ecosystem, true}
		}
	}
}

func reach(called bool) Reach {
	if called {
		return Called
	}
	return NotCalled
}

func (r *reader) osvEntry(record *feed.OSV, ecosystem, name, installed string) Entry {
	v, warnings := record.Vulnerability()
	r.Warnings = append(r.Warnings, warnings...)
	v.References, v.Products = nil, nil
	e := Entry{Vulnerability: v, Title: record.Summary, Package: newPackage(ecosystem, name, installed, "")}
	// A branch that was fixed long ago is no way out.
	e.Fixed = slices.DeleteFunc(record.Fixed(ecosystem, name), func(fixed string) bool {
		return installed != "" && e.Package.Order().Compare(fixed, installed) <= 0
	})
	word, distribution := record.Rating()
	database, _, _ := strings.Cut(strings.ToLower(v.ID), "-")
	e.Rating = Rating{vuln.ParseSeverity(word), database, distribution}
	if v.Rejected {
		e.SetAside = "the advisory was withdrawn"
	}
	return e
}

package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"synat/internal/rank/forecast"
	"synat/internal/triage/scan"
	"synat/internal/version"
	"synat/internal/vuln"
)

// group makes a fix of each upgrade, and orders them.
func group(findings []*Finding) (fixes, setAside []*Fix) {
	slices.SortFunc(findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(b.urgency, a.urgency), cmp.Compare(b.weight, a.weight), cmp.Compare(b.score(), a.score()), strings.Compare(a.ID, b.ID))
	})
	type key struct {
		pkg            scan.Package
		fixable        bool
		task, setAside string
	}
	index := map[key]*Fix{}
	for _, f := range findings {
		k := key{pkg: f.stated.Package, setAside: f.setAside}
		if k.setAside == "" && k.pkg.Name != "" {
			k.fixable = len(f.Fixed) > 0
		} else if k.setAside == "" {
			k.task = f.task()
		}
		fix := index[k]
		if fix == nil {
			fix = &Fix{Package: k.pkg, SetAside: k.setAside, Action: k.task}
			if index[k] = fix; k.setAside == "" {
				fixes = append(fixes, fix)
			} else {
				setAside = append(setAside, fix)
			}
		}
		fix.Findings = append(fix.Findings, f)
	}
	for _, fix := range index {
		fix.sumUp()
	}
	slices.SortFunc(fixes, func(a, b *Fix) int {
		x, y := a.Findings[0], b.Findings[0]
		return cmp.Or(cmp.Compare(y.urgency, x.urgency), cmp.Compare(b.weight, a.weight), cmp.Compare(y.score(), x.score()),
			strings.Compare(a.Action, b.Action), strings.Compare(a.Ecosystem, b.Ecosystem))
	})
	slices.SortFunc(setAside, func(a, b *Fix) int {
		return cmp.Or(strings.Compare(a.SetAside, b.SetAside), strings.Compare(a.Action, b.Action))
	})
	for i, fix := range fixes {
		fix.Rank = i + 1
	}
	return fixes, setAside
}

func (f *Finding) score() float64 {
	score, _ := f.account().Score()
	return score.Score
}

// task words the fix of a finding that has no package. A network scanner's
// check covers all of its CVEs and hosts.
func (f *Finding) task() string {
	title, advice := f.stated.Title, firstSentence(f.stated.Advice)
	switch {
	case title != "" && advice != "":
		return title + ": " + advice
	case advice != "":
		return "Fix " + f.ID + ": " + advice
	case title != "" && title != f.ID && !vuln.IsCVE(f.ID):
		return "Fix " + f.ID + ": " + title
	}
	return "Fix " + f.ID
}

func (fix *Fix) sumUp() {
	lead := fix.Findings[0]
	var fixed [][]string
	untouched, known := 1.0, 0 // the chance that no finding enters KEV, and how many are exploited
	for _, f := range fix.Findings {
		fix.Closes, fix.Places = append(fix.Closes, f.ID), append(fix.Places, f.Places...)
		fix.Severity, fix.weight, fixed = max(fix.Severity, f.Severity), fix.weight+f.weight, append(fixed, f.fixes...)
		if f.urgency > ordinary {
			known++
		}
		if f.Forecast != nil && !lead.KEV {
			untouched *= 1 - *f.Forecast
			fix.Forecast = new(1 - untouched)
		}
	}
	fix.Closes, fix.Places, fix.KnownExploited = vuln.Distinct(fix.Closes), sortedSet(fix.Places), known > 0
	fix.Why = slices.Clone(lead.Why)
	if len(fix.Findings) == 1 && fix.Forecast != nil {
		fix.Forecast = lead.Forecast
	} else if len(fix.Findings) > 1 {
		fix.Why[0] = lead.ID + ": " + fix.Why[0]
		if known > 1 {
			fix.Why = append(fix.Why, fmt.Sprintf("%d of its findings are known exploited", known))
		} else if known == 0 && fix.Forecast != nil {
			fix.Why = append(fix.Why, forecast.Percent(*fix.Forecast)+" chance for any of its findings")
		}
	}

	installed := strings.TrimSpace(fix.Name + " " + fix.Version)
	switch {
	case fix.SetAside != "":
		fix.Action, fix.Why = strings.TrimSuffix("Set aside: "+installed, ": "), []string{fix.SetAside}
		return
	case fix.Name == "":
	case len(lead.Fixed) > 0:
		fix.Upgrade = fix.Order().Upgrade(fix.Version, fixed)
		if strings.HasPrefix(fix.Version, "v") { // OSV leaves out the prefix that Go needs
			fix.Upgrade = "v" + version.Trim(fix.Upgrade)
		}
		fix.Action = "Upgrade " + installed + " to " + fix.Upgrade
	case lead.urgency == listed && !lead.KEV:
		fix.Action = "Remove " + installed
	default:
		fix.Action = "Mitigate " + installed + ": " + cmp.Or(firstSentence(lead.stated.Advice), "the report names no fixed version")
	}
	fix.Deadline = tightest(fix.Findings)
}

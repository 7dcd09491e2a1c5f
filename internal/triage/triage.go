// Package triage turns scanner reports into an ordered list of fixes. Every
// entry of every report ends up in a fix, or is set aside with a reason.
package triage

import (
	"context"
	"time"

	"synat/internal/catalog"
	"synat/internal/label"
	"synat/internal/rank"
	"synat/internal/tree"
	"synat/internal/triage/scan"
	"synat/internal/vuln"
)

// Knowledge is what triage asks of a knowledge base.
type Knowledge interface {
	LookupVulnerabilities(ctx context.Context, ids []string) (map[string]*vuln.Vulnerability, error)
	LookupSignals(ctx context.Context, ids []string) (map[string][]vuln.Evidence, vuln.EPSS, error)
	KEVReleased(ctx context.Context) (time.Time, error)
	RefreshForecast(ctx context.Context) error
	Forecasts(ctx context.Context, ids []string) (map[string]rank.Entry, error)
	CatalogEntries(ctx context.Context, ids ...string) ([]catalog.Entry, error)
	RelatedTrees(ctx context.Context, cve, cwe string, limit int) ([]tree.Tree, error)
}

// Options adjust a triage.
type Options struct {
	// Knowledge may be nil: the reports' own facts are then all there is.
	Knowledge Knowledge
	Today     time.Time
	Rules     []Rule
	Exposure  Exposure
	// Trees is how many of the first fixes get attack trees: those of the
	// knowledge base, and one that Extractor, if set, finds in the description.
	Trees     int
	Extractor label.Extractor
}

// A Plan is the outcome of a triage.
type Plan struct {
	// Fixes come in the order in which to make them.
	Fixes []*Fix `json:"fixes"`
	// SetAside groups the findings that need no action by package and reason.
	SetAside []*Fix `json:"set_aside"`
	// Entries counts the reports' entries. Those of one flaw in one package make
	// one finding, and one that names several CVEs makes several.
	Entries int `json:"entries"`
	// Notes say what the order rests on, and what needs a look.
	Notes []string `json:"notes,omitempty"`
	// Unread holds the errors of reports and entries that could not be read. A
	// plan with any is incomplete. Triage leaves it for its caller to fill.
	Unread []string `json:"unread,omitempty"`

	knowsKEV bool
}

// A Fix is one action, and the findings that it closes.
type Fix struct {
	// Rank counts from 1. It is 0 for findings that are set aside.
	Rank   int    `json:"rank"`
	Action string `json:"action"`
	scan.Package
	Upgrade string `json:"upgrade,omitempty"`
	// SetAside is the reason why there is nothing to do, if so.
	SetAside string `json:"set_aside,omitempty"`
	// Closes lists the findings' ids. Findings has the most urgent first.
	Closes         []string      `json:"closes"`
	KnownExploited bool          `json:"known_exploited"`
	Severity       vuln.Severity `json:"severity"`
	// Forecast is the chance that at least one finding enters KEV within a year,
	// from the findings that have a forecast.
	Forecast *float64   `json:"forecast,omitempty"`
	Why      []string   `json:"why"`
	Deadline *Deadline  `json:"deadline,omitempty"`
	Places   []string   `json:"places,omitempty"`
	Findings []*Finding `json:"findings"`

	// The rest is about the most urgent finding.
	Tree        *tree.Tree    `json:"tree,omitempty"`
	Related     []RelatedTree `json:"related_trees,omitempty"`
	Mitigations []Mitigation  `json:"mitigations,omitempty"`

	weight float64
}

// A Finding is one flaw in one package, whichever reports name it and however.
type Finding struct {
	// ID is the flaw's CVE id if it has one.
	ID      string   `json:"id"`
	Aliases []string `json:"aliases,omitempty"`
	Title   string   `json:"title,omitempty"`
	Fixed   []string `json:"fixed,omitempty"`

	Severity       vuln.Severity `json:"severity"`
	SeveritySource string        `json:"severity_source,omitempty"`
	Scores         []vuln.CVSS   `json:"cvss,omitempty"`
	CWEs           []string      `json:"cwes,omitempty"`
	// EPSS and Forecast are null where they are unknown.
	EPSS     *float64   `json:"epss"`
	Forecast *float64   `json:"forecast"`
	KEV      bool       `json:"kev"`
	Reach    scan.Reach `json:"reach,omitempty"`
	Why      []string   `json:"why"`
	Deadline *Deadline  `json:"deadline,omitempty"`
	Places   []string   `json:"places,omitempty"`
	Reports  []string   `json:"reports"`

	description string
	// knownAliases are all that the knowledge base has, which rules may name too.
	knownAliases []string
	stated       stated
	// fixes holds each entry's fixed versions. An upgrade must satisfy them all,
	// as a second advisory often follows a fix that was incomplete.
	fixes [][]string

	setAside string
	urgency  urgency
	weight   float64
}

// stated is what the reports say of a finding, together. The fields are scan.Entry's.
type stated struct {
	Title, Advice            string
	Package                  scan.Package
	Rating                   scan.Rating
	KEV, Ransomware, Exploit bool
}

// Triage merges the reports' entries into findings, weighs them, and groups
// them into fixes.
func Triage(ctx context.Context, reports []*scan.Report, o Options) (*Plan, error) {
	p := &Plan{knowsKEV: len(reports) > 0}
	for _, r := range reports {
		p.Entries += len(r.Entries)
		p.knowsKEV = p.knowsKEV && r.KnowsKEV
	}
	facts := &facts{Options: o}
	advisories, err := facts.advisories(ctx, reports)
	if err != nil {
		return nil, err
	}
	findings := merge(reports, advisories)
	if err := facts.weighAll(ctx, findings); err != nil {
		return nil, err
	}
	p.knowsKEV = p.knowsKEV || !facts.kevReleased.IsZero()
	p.Notes = append(facts.notes(findings, p.knowsKEV), applyRules(findings, o.Rules, o.Today)...)
	p.Fixes, p.SetAside = group(findings)
	return p, explain(ctx, p.Fixes, o)
}

// Count returns how many findings some fixes hold.
func Count(fixes []*Fix) (findings int) {
	for _, fix := range fixes {
		findings += len(fix.Findings)
	}
	return findings
}

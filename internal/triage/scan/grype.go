package scan

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"synat/internal/jsonscan"
	"synat/internal/vuln"
)

type grypeReport struct {
	Matches *[]jsonscan.Entry[grypeMatch] `json:"matches"`
	Ignored []jsonscan.Entry[grypeMatch]  `json:"ignoredMatches"`
	Source  struct {
		Target any `json:"target"` // a path, or an object for an image
	} `json:"source"`
}

type grypeMatch struct {
	Vulnerability grypeRecord   `json:"vulnerability"`
	Related       []grypeRecord `json:"relatedVulnerabilities"`
	Artifact      struct {
		Name      string `json:"name"`
		Version   string `json:"version"`
		Type      string `json:"type"`
		PURL      string `json:"purl"`
		Locations []struct {
			Path string `json:"path"`
		} `json:"locations"`
	} `json:"artifact"`
}

type grypeRecord struct {
	ID          string `json:"id"`
	Namespace   string `json:"namespace"`
	Severity    string `json:"severity"`
	Description string `json:"description"`
	CVSS        []struct {
		Source  string `json:"source"`
		Version string `json:"version"`
		Vector  string `json:"vector"`
		Metrics struct {
			Score float64 `json:"baseScore"`
		} `json:"metrics"`
	} `json:"cvss"`
	Fix struct {
		Versions []string `json:"versions"`
		State    string   `json:"state"`
	} `json:"fix"`
	FixedIn string        `json:"fixedInVersion"`
	EPSS    []grypeSignal `json:"epss"`
	KEV     []grypeSignal `json:"knownExploited"`
	CWEs    []grypeSignal `json:"cwes"`
	Risk    *float64      `json:"risk"`
}

// A grypeSignal is a fact about one of a match's CVEs.
type grypeSignal struct {
	CVE        string  `json:"cve"`
	EPSS       float64 `json:"epss"`
	CWE        string  `json:"cwe"`
	Ransomware string  `json:"knownRansomwareCampaignUse"`
}

func (r *reader) grype(report *grypeReport) error {
	if report.Matches == nil {
		return errors.New("the report has no list of matches")
	}
	target, _ := report.Source.Target.(string)
	if image, ok := report.Source.Target.(map[string]any); ok {
		target, _ = image["userInput"].(string)
	}
	for m := range sound(r, *report.Matches) {
		r.grypeMatch(m, target, "")
	}
	for m := range sound(r, report.Ignored) {
		r.grypeMatch(m, target, "Grype's own rules ignore it")
	}
	return nil
}

// grypeMatch adds an entry for each CVE of a match, with that CVE's own facts.
func (r *reader) grypeMatch(m *grypeMatch, target, setAside string) {
	main, a := &m.Vulnerability, &m.Artifact
	r.KnowsKEV = r.KnowsKEV || main.Risk != nil // they came in the same release
	common := Entry{Package: newPackage(a.Type, a.Name, a.Version, a.PURL), Place: target, SetAside: setAside}
	common.Fixed = slices.Concat(main.Fix.Versions, versions(main.FixedIn))
	if main.Fix.State == "wont-fix" {
		common.Advice = "the vendor will not fix it"
	}
	built := common.Package.Order().Distribution()
	if len(a.Locations) > 0 && !built {
		common.Place = at(target, a.Locations[0].Path)
	}
	common.Rating = Rating{vuln.ParseSeverity(main.Severity), cmp.Or(main.source(), "Grype"), built && main.source() != "nvd" && main.source() != ""}

	records := append([]grypeRecord{*main}, m.Related...)
	var cves, others []string
	for i := range records {
		id := normalize(records[i].ID)
		if records[i].ID = id; vuln.IsCVE(id) {
			cves = append(cves, id)
		} else {
			others = append(others, id)
		}
	}
	if len(cves) == 0 {
		cves = others[:1]
	}
	for _, id := range vuln.Distinct(cves) {
		e := common
		e.ID, e.Aliases = id, others
		for i := range records {
			if records[i].ID == id || !vuln.IsCVE(records[i].ID) {
				r.grypeFacts(&e, &records[i])
			}
		}
		r.add(e)
	}
}

func (g *grypeRecord) source() string {
	source, _, _ := strings.Cut(g.Namespace, ":")
	return source
}

func (r *reader) grypeFacts(e *Entry, g *grypeRecord) {
	if len(g.Description) > len(e.Description) {
		e.Description = g.Description
	}
	for _, c := range g.CVSS {
		source := cmp.Or(c.Source, g.source())
		if source == "nvd" {
			source = vuln.NVD
		}
		r.score(e, vuln.CVSS{Version: c.Version, Vector: c.Vector, Score: c.Metrics.Score, Source: source})
	}
	about := func(s grypeSignal) bool { return s.CVE == "" || !vuln.IsCVE(e.ID) || strings.EqualFold(s.CVE, e.ID) }
	if i := slices.IndexFunc(g.EPSS, about); i >= 0 {
		e.EPSS = chance(g.EPSS[i].EPSS)
	}
	if i := slices.IndexFunc(g.KEV, about); i >= 0 {
		e.KEV, e.Ransomware = true, strings.EqualFold(g.KEV[i].Ransomware, "known")
	}
	for _, s := range g.CWEs {
		if about(s) && strings.HasPrefix(s.CWE, "CWE-") {
			e.CWEs = vuln.Distinct(append(e.CWEs, s.CWE))
		}
	}
}

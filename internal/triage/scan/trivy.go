package scan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"synat/internal/jsonscan"
	"synat/internal/vuln"
)

// A trivyNode is any level of a Trivy report: the report, a cluster, one of its
// resources, or a result. Old reports are a bare array of results.
type trivyNode struct {
	ArtifactName, Namespace, Kind, Name, Error string
	Target, Type, Class                        string

	Results, Resources                          []trivyNode
	Vulnerabilities, Misconfigurations, Secrets []jsonscan.Entry[trivyEntry]
	Licenses                                    []struct{}
	Modified                                    []struct {
		Status, Statement string
		Finding           trivyEntry
	} `json:"ExperimentalModifiedFindings"`
}

type trivyEntry struct {
	VulnerabilityID, ID, RuleID                  string
	VendorIDs, CweIDs                            []string
	PkgName, PkgPath, InstalledVersion           string
	PkgIdentifier                                struct{ PURL string }
	FixedVersion, Status, Resolution             string
	Title, Description, Severity, SeveritySource string
	VendorSeverity                               map[string]int
	CVSS                                         map[string]struct {
		V2Vector, V3Vector, V40Vector string
		V2Score, V3Score, V40Score    float64
	}

	// Old cluster reports list their resources in the place of entries.
	Namespace, Kind, Name, Error string
	Results                      jsontext.Value
}

// maxLevels is twice those of a cluster's report.
const maxLevels = 8

func (r *reader) trivy(report *trivyNode) error {
	r.trivyNode(report, "", 1)
	return nil
}

func (r *reader) trivyNode(n *trivyNode, place string, level int) {
	if level > maxLevels {
		r.reject(fmt.Errorf("the results are nested more than %d levels deep", maxLevels))
		return
	}
	if n.Kind != "" {
		place = strings.TrimPrefix(n.Namespace+"/"+n.Kind+"/"+n.Name, "/")
	}
	if place = cmp.Or(n.ArtifactName, place); strings.HasPrefix(n.Target, place) {
		place = ""
	}
	place = at(place, n.Target)
	if n.Error != "" {
		r.Errors = append(r.Errors, fmt.Errorf("%s: the scan failed: %s", place, n.Error))
	}
	if len(n.Licenses) > 0 {
		r.Warnings = append(r.Warnings, fmt.Errorf("%s: findings about licences are not triaged (%d)", place, len(n.Licenses)))
	}
	for _, child := range slices.Concat(n.Results, n.Resources) {
		r.trivyNode(&child, place, level+1)
	}
	for _, list := range [][]jsonscan.Entry[trivyEntry]{n.Vulnerabilities, n.Misconfigurations, n.Secrets} {
		for t := range sound(r, list) {
			if t.Kind != "" {
				r.trivyResource(t, place, level+1)
			} else {
				r.add(r.trivyEntry(t, n, place))
			}
		}
	}
	for _, m := range n.Modified {
		e := r.trivyEntry(&m.Finding, n, place)
		e.ID, e.SetAside = cmp.Or(e.ID, m.Finding.Name), at("Trivy set it to "+m.Status, m.Statement)
		r.add(e)
	}
}

// trivyResource decodes an entry's results only now, or each level of them would
// be read again for each level above.
func (r *reader) trivyResource(t *trivyEntry, place string, level int) {
	resource := trivyNode{Namespace: t.Namespace, Kind: t.Kind, Name: t.Name, Error: t.Error}
	if t.Results != nil {
		if err := jsonscan.Unmarshal(t.Results, &resource.Results); err != nil {
			r.reject(err)
		}
	}
	r.trivyNode(&resource, place, level)
}

func (r *reader) trivyEntry(t *trivyEntry, result *trivyNode, place string) Entry {
	e := Entry{Title: t.Title, Place: at(place, t.PkgPath), Fixed: versions(t.FixedVersion), Advice: t.Resolution}
	e.ID, e.Description, e.CWEs = cmp.Or(t.VulnerabilityID, t.ID, t.RuleID), t.Description, t.CweIDs
	if t.PkgName != "" {
		e.Package = newPackage(result.Type, t.PkgName, t.InstalledVersion, t.PkgIdentifier.PURL)
	}
	built := e.Package.Order().Distribution() || result.Class == "os-pkgs"
	for _, id := range t.VendorIDs {
		if built {
			e.Advisories = append(e.Advisories, id)
		} else {
			e.Aliases = append(e.Aliases, id)
		}
	}
	e.Rating = Rating{vuln.ParseSeverity(t.Severity), cmp.Or(t.SeveritySource, "Trivy"), built && t.SeveritySource != "" && t.SeveritySource != "nvd"}
	if own := t.VendorSeverity[result.Type]; built && !e.Rating.Distribution && 1 <= own && own <= 4 {
		e.Rating = Rating{vuln.Negligible + vuln.Severity(own), result.Type, true}
	}
	for _, source := range slices.Sorted(maps.Keys(t.CVSS)) {
		c := t.CVSS[source]
		if source == "nvd" {
			source = vuln.NVD
		}
		r.score(&e, vuln.CVSS{Version: "2.0", Vector: c.V2Vector, Score: c.V2Score, Source: source})
		r.score(&e, vuln.CVSS{Version: "3.1", Vector: c.V3Vector, Score: c.V3Score, Source: source})
		r.score(&e, vuln.CVSS{Version: "4.0", Vector: c.V40Vector, Score: c.V40Score, Source: source})
	}
	switch t.Status {
	case "not_affected":
		e.SetAside = "the report says that the package is not affected"
	case "PASS", "EXCEPTION":
		e.SetAside = "the check passed"
	case "will_not_fix":
		e.Advice = "the vendor will not fix it"
	case "end_of_life":
		e.Advice = "the package has reached its end of life"
	}
	return e
}

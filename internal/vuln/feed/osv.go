package feed

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"synat/internal/jsonscan"
	"synat/internal/vuln"
)

// OSV is a record in the Open Source Vulnerability format, as its databases
// publish it and as some scanners quote it.
type OSV struct {
	ID         string        `json:"id"`
	Aliases    []string      `json:"aliases"`
	Upstream   []string      `json:"upstream"`
	Summary    string        `json:"summary"`
	Details    string        `json:"details"`
	Published  string        `json:"published"`
	Modified   string        `json:"modified"`
	Withdrawn  string        `json:"withdrawn"`
	Severity   []osvSeverity `json:"severity"`
	References []reference   `json:"references"`
	Affected   []struct {
		Package struct {
			Ecosystem string `json:"ecosystem"`
			Name      string `json:"name"`
		} `json:"package"`
		Severity []osvSeverity `json:"severity"`
		Ranges   []struct {
			Type   string `json:"type"`
			Events []struct {
				Fixed string `json:"fixed"`
			} `json:"events"`
		} `json:"ranges"`
	} `json:"affected"`
	// Each database fills this as it likes.
	Specific struct {
		CWEs     any `json:"cwe_ids"`
		Severity any `json:"severity"`
	} `json:"database_specific"`
}

type osvSeverity struct {
	Type  string `json:"type"`
	Score string `json:"score"`
}

// Vulnerability converts the record, and warns of what it repaired or left out.
func (o *OSV) Vulnerability() (v vuln.Vulnerability, warnings []error) {
	d := new(draft)
	d.ID = vuln.NormalizeID(o.ID)
	d.Origin, d.Description, d.Rejected = d.ID, cmp.Or(o.Details, o.Summary), o.Withdrawn != ""
	d.Published, d.Modified = d.date(o.Published), d.date(o.Modified)
	d.refer(o.References)
	for _, id := range o.Aliases {
		d.Aliases = append(d.Aliases, vuln.NormalizeID(id))
	}
	for _, id := range o.Upstream {
		d.Upstream = append(d.Upstream, vuln.NormalizeID(id))
	}
	cwes, _ := o.Specific.CWEs.([]any)
	for _, cwe := range cwes {
		id, _ := cwe.(string)
		d.weakness(id)
	}
	severities := slices.Clone(o.Severity)
	for _, a := range o.Affected {
		d.product(a.Package.Ecosystem, a.Package.Name)
		severities = append(severities, a.Severity...)
	}
	database, _, _ := strings.Cut(d.ID, "-")
	for _, s := range vuln.Distinct(severities) {
		if strings.HasPrefix(s.Type, "CVSS") {
			d.score(cvssData{Vector: s.Score}, "", strings.ToLower(database))
		}
	}
	return d.finish(), d.warnings
}

// Rating returns the database's own word for the severity, or "". A
// distribution's word is for its own build of the package.
func (o *OSV) Rating() (word string, distribution bool) {
	for _, s := range o.Severity {
		if s.Type == "Ubuntu" {
			return s.Score, true
		}
	}
	word, _ = o.Specific.Severity.(string)
	return word, false
}

// Fixed returns the versions of a package in which the flaw was fixed.
func (o *OSV) Fixed(ecosystem, name string) (versions []string) {
	// The Python index takes these for the same name.
	spell := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }
	for _, a := range o.Affected {
		// A record may be more exact than a scanner: "Ubuntu:22.04:LTS".
		same := strings.HasPrefix(a.Package.Ecosystem+":", ecosystem+":") && spell(a.Package.Name) == spell(name)
		for _, r := range a.Ranges {
			for _, event := range r.Events {
				if same && event.Fixed != "" && r.Type != "GIT" {
					versions = append(versions, event.Fixed)
				}
			}
		}
	}
	return versions
}

// osv files an advisory under its CVE, if it has just one, so that the flaw is
// ranked once. A withdrawn one keeps to itself, as its CVE may well stand.
func (r *reader) osv(record *OSV) error {
	v, warnings := record.Vulnerability()
	if v.ID == "" {
		return errors.New("the record has no id")
	}
	cves := vuln.FindCVEs(strings.Join(v.Aliases, " "))
	if len(cves) == 1 && !v.Rejected && !vuln.IsCVE(v.ID) {
		v.Aliases = append(slices.DeleteFunc(v.Aliases, vuln.IsCVE), v.ID)
		v.ID = cves[0]
	}
	r.Vulnerabilities, r.Warnings = append(r.Vulnerabilities, v), append(r.Warnings, warnings...)
	return nil
}

func isOSVYAML(head []byte) bool {
	has := func(key string) bool {
		return bytes.HasPrefix(head, []byte(key)) || bytes.Contains(head, []byte("\n"+key))
	}
	return has("id: ") && has("affected:")
}

const maxYAML = 16 << 20

func (r *reader) osvYAML() error {
	data, err := r.file.Bytes(maxYAML)
	if err != nil {
		return err
	}
	// The library would read only the first of several documents.
	for document := range bytes.SplitSeq(data, []byte("\n---")) {
		var record *OSV
		if document, err = yaml.YAMLToJSONStrict(document); err == nil {
			err = jsonscan.Unmarshal(document, &record)
		}
		if err == nil && record != nil {
			err = r.osv(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package scan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"synat/internal/input"
	"synat/internal/jsonscan"
	"synat/internal/vuln"
)

type bomComponents struct {
	Metadata struct {
		Component bomComponent `json:"component" xml:"component"`
	} `json:"metadata" xml:"metadata"`
	Components []bomComponent `json:"components" xml:"components>component"`
}

type bom struct {
	bomComponents
	Vulnerabilities *[]jsonscan.Entry[bomVulnerability] `json:"vulnerabilities"`
}

type bomComponent struct {
	Ref        string         `json:"bom-ref" xml:"bom-ref,attr"`
	Name       string         `json:"name" xml:"name"`
	Version    string         `json:"version" xml:"version"`
	PURL       string         `json:"purl" xml:"purl"`
	Components []bomComponent `json:"components" xml:"components>component"`
}

type bomSource struct {
	Name string `json:"name" xml:"name"`
}

type bomVulnerability struct {
	ID         string    `json:"id" xml:"id"`
	Source     bomSource `json:"source" xml:"source"`
	References []struct {
		ID string `json:"id" xml:"id"`
	} `json:"references" xml:"references>reference"`
	Ratings        []bomRating `json:"ratings" xml:"ratings>rating"`
	CWEs           []int       `json:"cwes" xml:"cwes>cwe"`
	Description    string      `json:"description" xml:"description"`
	Detail         string      `json:"detail" xml:"detail"`
	Recommendation string      `json:"recommendation" xml:"recommendation"`
	Analysis       struct {
		State string `json:"state" xml:"state"`
	} `json:"analysis" xml:"analysis"`
	Affects []struct {
		Ref      string `json:"ref" xml:"ref"`
		Versions []struct {
			Version string `json:"version" xml:"version"`
			Status  string `json:"status" xml:"status"`
		} `json:"versions" xml:"versions>version"`
	} `json:"affects" xml:"affects>target"`
}

type bomRating struct {
	Source   bomSource `json:"source" xml:"source"`
	Score    *float64  `json:"score" xml:"score"`
	Severity string    `json:"severity" xml:"severity"`
	Method   string    `json:"method" xml:"method"`
	Vector   string    `json:"vector" xml:"vector"`
}

func (r *reader) cycloneDXML() error {
	var document struct {
		bomComponents
		Vulnerabilities *struct {
			List []bomVulnerability `xml:"vulnerability"`
		} `xml:"vulnerabilities"`
	}
	if err := input.DecodeXML(r.file, &document); err != nil {
		return err
	}
	b := bom{bomComponents: document.bomComponents}
	if document.Vulnerabilities != nil {
		b.Vulnerabilities = new([]jsonscan.Entry[bomVulnerability])
		for _, v := range document.Vulnerabilities.List {
			*b.Vulnerabilities = append(*b.Vulnerabilities, jsonscan.Entry[bomVulnerability]{Value: v})
		}
	}
	return r.cycloneDX(&b)
}

func (r *reader) cycloneDX(b *bom) error {
	if b.Vulnerabilities == nil {
		return errors.New("this SBOM lists components but no scan of them: give it to a scanner, such as 'grype sbom:FILE -o json'")
	}
	packages := map[string]Package{}
	var index func([]bomComponent)
	index = func(components []bomComponent) {
		for _, c := range components {
			packages[c.Ref] = newPackage("", c.Name, c.Version, c.PURL)
			index(c.Components)
		}
	}
	index(append(b.Components, b.Metadata.Component))
	for v := range sound(r, *b.Vulnerabilities) {
		e := r.bomEntry(v)
		if e.Place = b.Metadata.Component.Name; len(v.Affects) == 0 {
			r.add(e)
		}
		for _, target := range v.Affects {
			e, ref := e, target.Ref
			if strings.HasPrefix(ref, "urn:cdx:") { // a link into another SBOM
				_, ref, _ = strings.Cut(ref, "#")
			}
			e.Package = cmp.Or(packages[ref], newPackage("", "", "", ref), Package{Name: ref})
			e.Fixed = recommended(v.Recommendation, e.Package.Name)
			for _, version := range target.Versions {
				if version.Status == "unaffected" && e.Package.Order().Compare(version.Version, e.Package.Version) > 0 {
					e.Fixed = append(e.Fixed, version.Version)
				}
			}
			e.Rating.Distribution = e.Rating.Distribution && e.Package.Order().Distribution()
			r.add(e)
		}
	}
	return nil
}

func (r *reader) bomEntry(v *bomVulnerability) Entry {
	e := Entry{Advice: v.Recommendation}
	e.ID, e.Description = v.ID, cmp.Or(v.Detail, v.Description)
	for _, reference := range v.References {
		e.Aliases = append(e.Aliases, reference.ID)
	}
	for _, cwe := range v.CWEs {
		e.CWEs = append(e.CWEs, fmt.Sprint("CWE-", cwe))
	}
	if state := v.Analysis.State; slices.Contains([]string{"resolved", "resolved_with_pedigree", "false_positive", "not_affected"}, state) {
		e.SetAside = "the report's analysis is " + state
	}
	for _, rating := range v.Ratings {
		r.bomRating(&e, &rating, v.Source.Name)
	}
	return e
}

// bomRating tells CVSS from the EPSS and KEV that some tools put among the ratings.
func (r *reader) bomRating(e *Entry, rating *bomRating, publisher string) {
	version, isCVSS := map[string]string{"CVSSv2": "2.0", "CVSSv3": "3.0", "CVSSv31": "3.1", "CVSSv4": "4.0"}[rating.Method]
	isCVSS = isCVSS || strings.Contains(rating.Vector, "AV:")
	source, score := rating.Source.Name, *cmp.Or(rating.Score, new(0.0))
	named := func(word string) bool { return strings.Contains(strings.ToUpper(rating.Method+" "+source), word) }
	switch {
	case isCVSS, rating.Method == "" && score > 1:
		if strings.EqualFold(source, "nvd") {
			source = vuln.NVD
		}
		r.score(e, vuln.CVSS{Version: version, Vector: rating.Vector, Score: score, Source: source})
	case named("KEV"), named("KNOWN EXPLOITED"):
		e.KEV = true
		return
	case rating.Score != nil && (named("EPSS") || rating.Method == "" && 0 < score && score < 1):
		e.EPSS = chance(score)
		return
	}
	// The publisher's own rating counts most, and else the highest.
	publisher, _, _ = strings.Cut(publisher, ":")
	own := publisher != "" && !strings.EqualFold(publisher, "nvd") && (source == "" || strings.EqualFold(source, publisher))
	if severity := vuln.ParseSeverity(rating.Severity); severity != vuln.Unrated && !e.Rating.Distribution && (own || severity > e.Rating.Severity) {
		e.Rating = Rating{severity, cmp.Or(source, publisher), own}
	}
}

var upgradeAdvice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:upgrade|update) (?:(\S+) )?to (?:version )?(v?\d[\w.+:~!-]*(?:, v?\d[\w.+:~!-]*)*)`)
})

// recommended finds a package's fixed versions in "Upgrade NAME to version A, B".
func recommended(advice, name string) []string {
	for _, m := range upgradeAdvice().FindAllStringSubmatch(advice, -1) {
		if m[1] == "" || strings.EqualFold(m[1], name) {
			return versions(strings.TrimSuffix(m[2], "."))
		}
	}
	return nil
}

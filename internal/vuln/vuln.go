// Package vuln holds the vulnerability record and the dated facts about it:
// evidence of exploits and exploitation, and EPSS scores.
//
// All times are in UTC. Package feed reads these types from the publishers'
// formats.
package vuln

import "time"

// A Vulnerability is one CVE or other advisory. Only the ID is always set: a
// record with no score, weakness or product is ordinary.
type Vulnerability struct {
	ID          string    `json:"id"`                 // as NormalizeID spells it
	Aliases     []string  `json:"aliases,omitempty"`  // other ids of the same flaw
	Upstream    []string  `json:"upstream,omitempty"` // flaws that this advisory covers, which stay distinct
	Description string    `json:"description,omitempty"`
	Published   time.Time `json:"published,omitzero"`
	Modified    time.Time `json:"modified,omitzero"`
	Assigner    string    `json:"assigner,omitempty"`
	Rejected    bool      `json:"rejected,omitempty"` // rejected or withdrawn by its publisher
	Disputed    bool      `json:"disputed,omitempty"`
	Scores      []CVSS    `json:"cvss,omitempty"` // the most trusted first: see SortScores
	CWEs        []string  `json:"cwes,omitempty"` // such as "CWE-79"
	Products    []Product `json:"products,omitempty"`
	References  []string  `json:"references,omitempty"`
	SSVC        SSVC      `json:"ssvc,omitzero"`

	// Origin says whose copy of the record this is: OriginNVD, OriginCVE or an
	// OSV id. It is empty once copies are merged.
	Origin string `json:"origin,omitempty"`
}

// A Product is affected software, in lower case with underscores for spaces,
// as CPE names spell it. For a package, the vendor is its ecosystem.
type Product struct {
	Vendor string `json:"vendor,omitempty"`
	Name   string `json:"name"`
}

// SSVC holds the decision points that CISA publishes, in lower case. An empty
// field is unknown. They are undated, so they must not reach a back-test.
type SSVC struct {
	Exploitation    string `json:"exploitation,omitempty"`     // none, poc or active
	Automatable     string `json:"automatable,omitempty"`      // yes or no
	TechnicalImpact string `json:"technical_impact,omitempty"` // partial or total
}

// Score returns the most trusted CVSS score.
func (v *Vulnerability) Score() (CVSS, bool) {
	if len(v.Scores) == 0 {
		return CVSS{}, false
	}
	return v.Scores[0], true
}

// ScoreOf returns the most trusted score of one major CVSS version: 2, 3 or 4.
func (v *Vulnerability) ScoreOf(major int) (CVSS, bool) {
	for _, s := range v.Scores {
		if s.Major() == major {
			return s, true
		}
	}
	return CVSS{}, false
}

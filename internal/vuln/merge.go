package vuln

import (
	"cmp"
	"slices"
)

// The origins of the two official copies of a CVE record.
const (
	OriginNVD = "nvd"
	OriginCVE = "cve"
)

// Merge joins the copies that several origins hold of one vulnerability, with
// the same result in any order. The official copy that was modified last gives
// the text and the status, and all copies add to the lists.
func Merge(copies []Vulnerability) Vulnerability {
	standing := func(v Vulnerability) int { return slices.Index([]string{OriginCVE, OriginNVD}, v.Origin) }
	copies = slices.SortedFunc(slices.Values(copies), func(a, b Vulnerability) int {
		return cmp.Or(standing(b)-standing(a), cmp.Compare(a.Origin, b.Origin))
	})
	latest := copies[0]
	if len(copies) > 1 && copies[1].Origin == OriginCVE && copies[1].Modified.After(latest.Modified) {
		latest = copies[1]
	}
	m := Vulnerability{
		ID: latest.ID, Description: latest.Description, Modified: latest.Modified,
		Rejected: latest.Rejected, Disputed: latest.Disputed, SSVC: latest.SSVC,
	}
	for _, c := range copies {
		m.Absorb(&c)
	}
	return m
}

// Absorb fills the gaps in a record from another account of the same flaw.
func (v *Vulnerability) Absorb(other *Vulnerability) {
	v.Description = cmp.Or(v.Description, other.Description)
	v.Assigner = cmp.Or(v.Assigner, other.Assigner)
	v.SSVC = cmp.Or(v.SSVC, other.SSVC)
	if v.Published.IsZero() {
		v.Published = other.Published
	}
	v.Aliases = union(v.Aliases, other.Aliases)
	v.Upstream = union(v.Upstream, other.Upstream)
	v.CWEs = union(v.CWEs, other.CWEs)
	v.Products = union(v.Products, other.Products)
	v.References = union(v.References, other.References)
	own := slices.Clip(v.Scores)
	v.Scores = own
	for _, s := range other.Scores {
		// Feeds name one scorer in different ways, so only NVD's name is compared.
		same := func(o CVSS) bool {
			return o.Vector == s.Vector && o.Score == s.Score && (s.Source != NVD || o.Source == NVD)
		}
		if !slices.ContainsFunc(own, same) {
			v.Scores = append(v.Scores, s)
		}
	}
	if len(v.Scores) > len(own) {
		SortScores(v.Scores)
	}
}

func union[T comparable](a, b []T) []T {
	if len(b) == 0 || slices.Equal(a, b) {
		return a
	}
	return Distinct(slices.Concat(a, b))
}

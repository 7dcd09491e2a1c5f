package vuln

import (
	"cmp"
	"slices"
	"strings"
)

// A CVSS is one party's severity score.
type CVSS struct {
	Version string  `json:"version"`          // 2.0, 3.0, 3.1 or 4.0
	Vector  string  `json:"vector,omitempty"` // in the standard's order of metrics
	Score   float64 `json:"score"`
	Source  string  `json:"source,omitempty"`
}

// NVD is the source of the scores that NVD gave itself.
const NVD = "nvd@nist.gov"

// Major returns 2, 3 or 4.
func (c CVSS) Major() int {
	if c.Version == "" {
		return 0
	}
	return int(c.Version[0] - '0')
}

// Metric returns the value of a metric, such as "N" for "AV", or "".
func (c CVSS) Metric(name string) string {
	for part := range strings.SplitSeq(c.Vector, "/") {
		if key, value, _ := strings.Cut(part, ":"); key == name {
			return value
		}
	}
	return ""
}

// BaseMetrics returns the names of a major version's base metrics, in order.
func BaseMetrics(major int) []string {
	switch major {
	case 2:
		return []string{"AV", "AC", "Au", "C", "I", "A"}
	case 3:
		return []string{"AV", "AC", "PR", "UI", "S", "C", "I", "A"}
	case 4:
		return []string{"AV", "AC", "AT", "PR", "UI", "VC", "VI", "VA", "SC", "SI", "SA"}
	}
	return nil
}

// SortScores puts the most trusted score first, whatever order a feed used.
// Version 3 leads, since most records have it and so compare alike; then 4,
// then 2. Within a version NVD's own score leads, then the highest.
func SortScores(scores []CVSS) {
	trust := func(c CVSS) int {
		n := 2 * slices.Index([]int{2, 4, 3}, c.Major())
		if c.Source == NVD {
			n++
		}
		return n
	}
	slices.SortFunc(scores, func(a, b CVSS) int {
		return cmp.Or(trust(b)-trust(a), cmp.Compare(b.Version, a.Version), cmp.Compare(b.Score, a.Score),
			cmp.Compare(a.Source, b.Source), cmp.Compare(a.Vector, b.Vector))
	})
}

package vuln

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	cvss20 "github.com/pandatix/go-cvss/20"
	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"
)

// A Vector is a parsed and scored CVSS vector.
type Vector struct {
	CVSS
	// Temporal and Environmental belong to versions 2 and 3. Version 4 has one
	// score, which takes in every metric given.
	Temporal, Environmental float64
	// Repaired is set if the vector broke its standard in a harmless way.
	Repaired bool
}

// ParseVector reads a CVSS 2, 3.0, 3.1 or 4.0 vector with its metrics in any
// order. Without a prefix the metrics tell the major version, and version,
// which may be empty, tells 3.0 from 3.1.
func ParseVector(text, version string) (Vector, error) {
	body := strings.TrimPrefix(strings.Trim(text, "() \t\r\n"), "CVSS2#")
	if rest, ok := strings.CutPrefix(body, "CVSS:"); ok {
		version, body, _ = strings.Cut(rest, "/")
	} else {
		version = guessVersion(body, version)
	}
	var metrics interface {
		Set(name, value string) error
		Vector() string
	}
	switch version {
	case "2.0":
		metrics = new(cvss20.CVSS20)
	case "3.0":
		metrics = new(cvss30.CVSS30)
	case "3.1":
		metrics = new(cvss31.CVSS31)
	case "4.0":
		metrics = new(cvss40.CVSS40)
	default:
		return Vector{}, fmt.Errorf("CVSS vector %.200q: unknown version", text)
	}
	v := Vector{CVSS: CVSS{Version: version}}
	body, v.Repaired = strings.CutSuffix(body, "/")
	names := make([]string, 0, 32)
	for part := range strings.SplitSeq(body, "/") {
		name, value, _ := strings.Cut(part, ":")
		if slices.Contains(names, name) || metrics.Set(name, value) != nil {
			return Vector{}, fmt.Errorf("CVSS vector %.200q: bad metric %.40q", text, part)
		}
		names = append(names, name)
	}
	for i, name := range BaseMetrics(v.Major()) {
		at := slices.Index(names, name)
		if at < 0 {
			return Vector{}, fmt.Errorf("CVSS vector %.200q: no %s metric", text, name)
		}
		// Version 3 alone allows any order.
		v.Repaired = v.Repaired || at != i && v.Major() != 3
	}
	v.Vector = metrics.Vector()
	if m, ok := metrics.(threeScores); ok {
		v.Score, v.Temporal, v.Environmental = m.BaseScore(), m.TemporalScore(), m.EnvironmentalScore()
	} else {
		v.Score = score4(v.CVSS)
	}
	if v.Major() == 2 {
		v.Temporal = temporal2(v.CVSS)
	}
	return v, nil
}

type threeScores interface {
	BaseScore() float64
	TemporalScore() float64
	EnvironmentalScore() float64
}

func guessVersion(body, stated string) string {
	switch {
	case strings.Contains(body, "Au:"):
		return "2.0"
	case strings.Contains(body, "VC:"):
		return "4.0"
	case stated == "3.0":
		return stated
	}
	return "3.1"
}

// AddScore adds a score as a feed or scanner states it. The stated number
// stands; where it is 0, the vector gives it. A vector that was repaired, or
// was unreadable and left out, comes back as a warning.
func (v *Vulnerability) AddScore(stated CVSS) (warning error) {
	if stated.Vector != "" {
		parsed, err := ParseVector(stated.Vector, stated.Version)
		if warning = err; parsed.Repaired {
			warning = fmt.Errorf("repaired the CVSS vector %.200q", stated.Vector)
		}
		stated = CVSS{cmp.Or(parsed.Version, stated.Version), parsed.Vector, cmp.Or(stated.Score, parsed.Score), stated.Source}
	}
	if !(stated.Score >= 0 && stated.Score <= 10) {
		return fmt.Errorf("left out the CVSS score %v, which is not from 0 to 10", stated.Score)
	}
	if (stated.Vector != "" || stated.Score > 0) && !slices.Contains(v.Scores, stated) {
		if BaseMetrics(stated.Major()) == nil {
			stated.Version = ""
		}
		v.Scores = append(v.Scores, stated)
	}
	return warning
}

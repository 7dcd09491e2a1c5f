package forecast

import (
	"synat/internal/rank/corpus"
	"synat/internal/vuln"
)

// A severity is a CVSS vector in terms that all versions share. Each trait is 1 or 0.
type severity struct {
	score   float64
	local   float64
	unaided float64 // needs no user's help
	reads   float64 // exposes all data
	total   float64 // and can change all of it
	scope   float64 // reaches beyond the flawed part
}

// unscored stands in for a missing vector with roughly the mean of each trait.
// Which records lack one depends on the feed, so the lack must be no signal.
var unscored = severity{score: 7, local: 0.25, unaided: 0.65, reads: 0.55, total: 0.4, scope: 0.2}

// severities saves parsing the few distinct vectors again.
type severities map[vuln.CVSS]*severity

func (known severities) of(f *corpus.Flaw) *severity {
	if len(f.Scores) == 0 {
		return &unscored
	}
	c := f.Scores[0]
	if known[c] == nil {
		known[c] = newSeverity(c)
	}
	return known[c]
}

func newSeverity(c vuln.CVSS) *severity {
	s := unscored
	s.score = c.Score
	if c.Vector == "" {
		return &s
	}
	is := func(metric, value string) float64 { return flag(c.Metric(metric) == value) }
	s.local = is("AV", "L")
	switch c.Major() {
	case 2: // where medium complexity mostly means that a user must help
		s.unaided, s.reads, s.total = is("AC", "L"), is("C", "C"), is("C", "C")*is("I", "C")
	case 3:
		s.unaided, s.reads, s.total, s.scope = is("UI", "N"), is("C", "H"), is("C", "H")*is("I", "H"), is("S", "C")
	case 4:
		s.unaided, s.reads, s.total, s.scope = is("UI", "N"), is("VC", "H"), is("VC", "H")*is("VI", "H"), 1-is("SI", "N")
	}
	return &s
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

package triage

import (
	"fmt"
	"strings"

	"synat/internal/sheet"
	"synat/internal/vuln"
)

// Thresholds lists what ParseThreshold accepts, for messages.
const Thresholds = "kev, exploited, critical, high, medium, low, any, cvss:N, epss:N or forecast:N"

// A Threshold is a condition on findings that should stop a build.
type Threshold struct {
	text, name string
	least      float64
}

func (t Threshold) String() string { return t.text }

// ParseThreshold reads one of Thresholds. A severity or number means that or more.
func ParseThreshold(text string) (Threshold, error) {
	name, number, numbered := strings.Cut(strings.ToLower(strings.TrimSpace(text)), ":")
	t := Threshold{text: text, name: name}
	most, takesNumber := map[string]float64{"cvss": 10, "epss": 1, "forecast": 1}[name]
	switch severity := vuln.ParseSeverity(name); {
	case takesNumber:
		var err error
		if t.least, err = sheet.Number(number); err != nil || !(0 <= t.least && t.least <= most) {
			return t, fmt.Errorf("the threshold %q needs a number from 0 to %v after a colon", text, most)
		}
		return t, nil
	case numbered:
	case name == "kev", name == "exploited", name == "any":
		return t, nil
	case severity > vuln.Negligible:
		t.name, t.least = "severity", float64(severity)
		return t, nil
	}
	return t, fmt.Errorf("unknown threshold %q: use %s", text, Thresholds)
}

// Met counts the findings that meet a threshold, and those that lack the data to
// check it, less those that are set aside. If all lack it, that is an error and no pass.
func (p *Plan) Met(t Threshold) (findings, unchecked int, err error) {
	for _, fix := range p.Fixes {
		for _, f := range fix.Findings {
			if met, known := t.check(f, p.knowsKEV); met {
				findings++
			} else if !known {
				unchecked++
			}
		}
	}
	if unchecked > 0 && unchecked == Count(p.Fixes) {
		err = fmt.Errorf("the threshold %s cannot be checked, as neither the reports nor the knowledge base have its data: run 'synat sync'", t)
	}
	return findings, unchecked, err
}

func (t Threshold) check(f *Finding, knowsKEV bool) (met, known bool) {
	switch t.name {
	case "kev":
		return f.KEV, knowsKEV
	case "exploited":
		return f.urgency > ordinary, knowsKEV
	case "severity":
		return float64(f.Severity) >= t.least, f.Severity != vuln.Unrated
	case "cvss":
		return len(f.Scores) > 0 && f.score() >= t.least, len(f.Scores) > 0
	case "epss":
		return f.EPSS != nil && *f.EPSS >= t.least, f.EPSS != nil
	case "forecast":
		return f.KEV || f.Forecast != nil && *f.Forecast >= t.least, f.Forecast != nil
	}
	return true, true
}

package triage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"synat/internal/rank/forecast"
	"synat/internal/triage/scan"
	"synat/internal/vuln"
)

// An urgency comes before any weight.
type urgency int

const (
	ordinary  urgency = iota
	exploited         // by the word of others than CISA
	listed            // in KEV, or malware itself
)

// A finding's weight is its forecast. Without one it is a rough guess on the
// same scale, so that both kinds fit in one list. These are the guess's parts.
const (
	usualEPSS     = 0.002 // leaves the guess as it is
	exploitFactor = 5
	// uncalledFactor lowers any weight: call analysis can miss, and code changes.
	uncalledFactor = 0.1
)

func usualChance(s vuln.Severity) float64 {
	return [...]float64{
		vuln.Unrated: 2e-4, vuln.Negligible: 1e-5, vuln.Low: 4e-5, vuln.Medium: 1e-4, vuln.High: 4e-4, vuln.Critical: 1.5e-3,
	}[s]
}

// weigh fills in what is known of a finding, how much it weighs, and why.
func (k *facts) weigh(f *Finding) {
	record := *cmp.Or(k.records[f.ID], &vuln.Vulnerability{})
	record.Absorb(f.account())
	f.description, f.knownAliases, f.Scores, f.CWEs = record.Description, record.Aliases, record.Scores, record.CWEs
	f.Title = cmp.Or(f.stated.Title, firstSentence(f.description))
	if score, ok := k.epss.Scores[f.ID]; ok {
		f.EPSS = new(math.Round(float64(score.Probability)*1e6) / 1e6)
	}
	evidence := k.evidence[f.ID]
	f.exploitation(evidence, record.SSVC)
	if record.Rejected && f.urgency != listed {
		f.setAside = cmp.Or(f.setAside, "its publisher rejected or withdrew it")
	}
	severity, discount := f.rate()

	exploits := publicExploits(evidence, f.stated.Exploit)
	if entry, ok := k.forecasts[f.ID]; ok && !f.KEV && entry.Score < 1 {
		f.Forecast, f.weight = &entry.Score, entry.Score*discount
		f.Why = append(append(f.Why, forecast.Percent(entry.Score)+" chance of entering KEV within a year"), entry.Reasons...)
	} else {
		if f.weight = usualChance(f.Severity); f.EPSS != nil {
			f.weight *= math.Sqrt(max(*f.EPSS, usualEPSS/4) / usualEPSS)
		}
		if exploits != "" {
			f.weight *= exploitFactor
			f.Why = append(f.Why, exploits)
		}
	}
	if f.Why = append(f.Why, severity); f.EPSS != nil {
		f.Why = append(f.Why, "EPSS "+forecast.Percent(*f.EPSS))
	} else if vuln.IsCVE(f.ID) {
		f.Why = append(f.Why, "EPSS unknown")
	}
	switch f.Reach {
	case scan.Called:
		f.Why = append(f.Why, "your code calls it")
	case scan.NotCalled:
		f.weight *= uncalledFactor
		f.Why = append(f.Why, "your code doesn't appear to call it")
	}
	if record.Disputed {
		f.Why = append(f.Why, "disputed")
	}
	if f.setAside == "" && vuln.IsCVE(f.ID) && (f.KEV || !k.kevReleased.IsZero()) {
		f.Deadline = deadline(f.KEV, k.Exposure, record.SSVC)
	}
}

func (f *Finding) exploitation(evidence []vuln.Evidence, ssvc vuln.SSVC) {
	find := func(kind vuln.Kind) (first *vuln.Evidence) {
		for i, e := range evidence {
			if e.Kind == kind && (first == nil || e.Date.Before(first.Date)) {
				first = &evidence[i]
			}
		}
		return first
	}
	kev, own := find(vuln.KEV), find(vuln.Exploited)
	f.KEV = kev != nil || f.stated.KEV
	var why string
	switch {
	case kev != nil:
		if f.urgency, why = listed, "known exploited: in CISA KEV since "+day(kev.Date); !kev.Due.IsZero() {
			why += ", due " + day(kev.Due)
		}
	case f.KEV:
		f.urgency, why = listed, "known exploited: the report says that it is in CISA KEV"
	case slices.ContainsFunc(append([]string{f.ID}, f.Aliases...), func(id string) bool { return strings.HasPrefix(id, "MAL-") }):
		f.urgency, why = listed, "the package is malicious"
	case own != nil:
		f.urgency, why = exploited, "known exploited: in your own evidence since "+day(own.Date)
	case ssvc.Exploitation == "active":
		f.urgency, why = exploited, "known exploited: SSVC gives its exploitation as active"
	default:
		return
	}
	if f.Why = append(f.Why, why); f.stated.Ransomware || kev != nil && kev.Ransomware {
		f.Why = append(f.Why, "used by ransomware")
	}
}

// rate settles the severity and words it. A distribution knows how it built its
// package, so where it rates a flaw below CVSS, the forecast is discounted.
func (f *Finding) rate() (why string, discount float64) {
	rating := f.stated.Rating
	score, scored := f.account().Score()
	if rating.Severity == vuln.Unrated && scored {
		rating = scan.Rating{Severity: score.Severity()}
	}
	f.Severity, f.SeveritySource, discount = rating.Severity, cmp.Or(rating.Source, score.Source), 1
	if why = "severity " + f.Severity.String(); f.Severity == vuln.Unrated {
		f.SeveritySource = ""
	} else if rating.Source != "" {
		why += " by " + rating.Source
	}
	if scored {
		why += fmt.Sprintf(", CVSS %.1f", score.Score)
		if score.Source == vuln.NVD {
			why += " by NVD"
		}
		if rating.Distribution && rating.Severity < score.Severity() {
			discount = usualChance(rating.Severity) / usualChance(score.Severity())
		}
	}
	return why, discount
}

func publicExploits(evidence []vuln.Evidence, stated bool) string {
	var names []string
	for _, e := range evidence {
		if name := map[vuln.Kind]string{
			vuln.ExploitDB: "Exploit-DB", vuln.Metasploit: "Metasploit", vuln.Nuclei: "nuclei", vuln.PoC: "GitHub",
		}[e.Kind]; name != "" {
			names = append(names, name)
		}
	}
	switch {
	case len(names) > 0:
		return "public exploit in " + strings.Join(slices.Compact(names), ", ")
	case stated:
		return "the report knows of an exploit"
	}
	return ""
}

// firstSentence returns the start of a text, short enough for a row.
func firstSentence(text string) string {
	const most = 240
	text = strings.Join(strings.Fields(text[:min(len(text), 4*most)]), " ")
	for i := 0; i+2 < min(len(text), most); i++ {
		if text[i] == '.' && text[i+1] == ' ' && 'A' <= text[i+2] && text[i+2] <= 'Z' {
			return text[:i+1]
		}
	}
	if len(text) <= most {
		return text
	}
	if space := strings.LastIndexByte(text[:most], ' '); space > 0 {
		return text[:space] + "…"
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

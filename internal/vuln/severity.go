package vuln

import "strings"

// A Severity is a rating in words. A higher one is worse.
type Severity int

// The severities.
const (
	Unrated Severity = iota
	Negligible
	Low
	Medium
	High
	Critical
)

func (s Severity) String() string {
	return [...]string{"unknown", "negligible", "low", "medium", "high", "critical"}[s]
}

// MarshalText writes the severity as its word.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// ParseSeverity reads the words that scanners and distributions use. Any other is Unrated.
func ParseSeverity(word string) Severity {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "negligible", "unimportant", "none", "info", "informational", "log":
		return Negligible
	case "low":
		return Low
	case "medium", "moderate":
		return Medium
	case "high", "important":
		return High
	case "critical":
		return Critical
	}
	return Unrated
}

// Severity returns the score's rating. Version 2 has none above High.
func (c CVSS) Severity() Severity {
	switch {
	case c.Score >= 9 && c.Major() != 2:
		return Critical
	case c.Score >= 7:
		return High
	case c.Score >= 4:
		return Medium
	case c.Score > 0:
		return Low
	}
	return Negligible
}

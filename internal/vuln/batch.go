package vuln

import "time"

// A Batch is what one file of a feed holds.
type Batch struct {
	Vulnerabilities []Vulnerability
	Evidence        []Evidence
	EPSS            *EPSS
	// Catalog is set if the evidence is the whole of KEV, from which entries can
	// be removed. It is the day of its release, or else of its newest entry.
	Catalog time.Time
}

// Len counts the records, pieces of evidence and scores.
func (b *Batch) Len() int {
	n := len(b.Vulnerabilities) + len(b.Evidence)
	if b.EPSS != nil {
		n += len(b.EPSS.Scores)
	}
	return n
}

// Shrunken reports whether a list that should only grow has lost too much to be
// whole. Publishers do remove the odd entry.
func Shrunken(before, after int) bool { return after < before-max(1, before/20) }

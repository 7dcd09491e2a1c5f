// Package corpus holds what the ranking methods read, compactly, and can wind
// it back to a past day.
package corpus

import (
	"slices"
	"sort"
	"time"

	"synat/internal/vuln"
)

// A Day counts UTC days from 1970-01-01.
type Day int32

const secondsPerDay = 24 * 60 * 60

// DayOf returns the day that a moment falls on.
func DayOf(t time.Time) Day { return Day(t.Truncate(24*time.Hour).Unix() / secondsPerDay) }

// Time returns the day's first moment.
func (d Day) Time() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// AddMonths returns the same day of a later or earlier month.
func (d Day) AddMonths(n int) Day { return DayOf(d.Time().AddDate(0, n, 0)) }

func (d Day) String() string { return d.Time().Format(time.DateOnly) }

// MarshalText spells the day as YYYY-MM-DD.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// A Corpus is the vulnerabilities that were known at the end of one day.
type Corpus struct {
	Day   Day
	Flaws []Flaw // none is rejected
	// EPSSDays are the days, in order, whose scores the flaws carry.
	EPSSDays []Day
	// KEVDays are the days, in order, on which KEV gained entries, even for flaws
	// that the corpus lacks.
	KEVDays []Day
	// ReadOnce lets a method drop each description that it has read. They are a
	// third of a forecast's memory.
	ReadOnce bool
}

// A Flaw is a vulnerability with its dated evidence.
type Flaw struct {
	ID          string
	Description string
	Published   Day
	// Scores holds the most trusted score of each CVSS version, the most trusted first.
	Scores []vuln.CVSS
	// The first of each, or "".
	CWE, Vendor, Product string
	// Evidence is in order of days.
	Evidence []Evidence
	// EPSS holds a probability for each of the corpus's EPSSDays, or 0 if unknown.
	// It may stop short.
	EPSS []float32
	// Threads name the flaw. They are in order of days.
	Threads []Thread
}

// Evidence is a sign that a flaw is, or can be, exploited.
type Evidence struct {
	Kind vuln.Kind
	Day  Day
	// Undated is set if the evidence may be much older than Day.
	Undated bool
}

// A Thread is the text of a discussion.
type Thread struct {
	Day  Day
	Text string
}

// AddEvidence keeps the order of days.
func (f *Flaw) AddEvidence(e Evidence) {
	f.Evidence = slices.Insert(f.Evidence, len(f.EvidenceBy(e.Day)), e)
}

// AddThread keeps the order of days.
func (f *Flaw) AddThread(t Thread) { f.Threads = slices.Insert(f.Threads, len(f.threadsBy(t.Day)), t) }

func (f *Flaw) threadsBy(day Day) []Thread {
	return upTo(f.Threads, day, func(t Thread) Day { return t.Day })
}

// Severity returns the most trusted CVSS score, or 0.
func (f *Flaw) Severity() float64 {
	if len(f.Scores) == 0 {
		return 0
	}
	return f.Scores[0].Score
}

// Listed returns the day on which the flaw entered KEV.
func (f *Flaw) Listed() (Day, bool) {
	for _, e := range f.Evidence {
		if e.Kind == vuln.KEV {
			return e.Day, true
		}
	}
	return 0, false
}

// EvidenceBy returns the evidence that is dated no later than a day.
func (f *Flaw) EvidenceBy(day Day) []Evidence {
	return upTo(f.Evidence, day, func(e Evidence) Day { return e.Day })
}

// EPSSOn returns the flaw's EPSS on the nth of the corpus's EPSSDays.
func (f *Flaw) EPSSOn(n int) (float64, bool) {
	if n < 0 || n >= len(f.EPSS) || f.EPSS[n] == 0 {
		return 0, false
	}
	return float64(f.EPSS[n]), true
}

// LatestEPSS returns the place in EPSSDays of the last one by a day, or -1.
func (c *Corpus) LatestEPSS(day Day) int { return len(daysUpTo(c.EPSSDays, day)) - 1 }

func daysUpTo(days []Day, day Day) []Day { return upTo(days, day, func(d Day) Day { return d }) }

func upTo[T any](sorted []T, day Day, dayOf func(T) Day) []T {
	n := sort.Search(len(sorted), func(i int) bool { return dayOf(sorted[i]) > day })
	return sorted[:n:n]
}

// AsOf returns the corpus without anything that is dated after a day. The
// methods are given only its result, so they have no way to look ahead.
func (c *Corpus) AsOf(day Day) *Corpus {
	past := &Corpus{Day: day, EPSSDays: daysUpTo(c.EPSSDays, day), KEVDays: daysUpTo(c.KEVDays, day)}
	past.Flaws = make([]Flaw, 0, len(c.Flaws))
	for _, f := range c.Flaws {
		if f.Published > day {
			continue
		}
		f.Evidence = f.EvidenceBy(day)
		f.EPSS = slices.Clip(f.EPSS[:min(len(f.EPSS), len(past.EPSSDays))])
		f.Threads = f.threadsBy(day)
		past.Flaws = append(past.Flaws, f)
	}
	return past
}

// WithEvidence returns the corpus with only some kinds of evidence, or with all
// if none is named.
func (c *Corpus) WithEvidence(kinds []vuln.Kind) *Corpus {
	if len(kinds) == 0 {
		return c
	}
	part := *c
	if !slices.Contains(kinds, vuln.KEV) {
		part.KEVDays = nil
	}
	part.Flaws = slices.Clone(c.Flaws)
	for i := range part.Flaws {
		f := &part.Flaws[i]
		f.Evidence = slices.DeleteFunc(slices.Clone(f.Evidence), func(e Evidence) bool { return !slices.Contains(kinds, e.Kind) })
	}
	return &part
}

// SetToNewest sets Day to the newest day that the data speaks of, so that stale
// data is not mistaken for a quiet time. Anything that claims a day after today,
// or has no date of its own, is taken to be no newer than that.
func (c *Corpus) SetToNewest(today Day) {
	c.Day = 0
	see := func(day Day) {
		if day <= today {
			c.Day = max(c.Day, day)
		}
	}
	for _, day := range slices.Concat(c.EPSSDays, c.KEVDays) {
		see(day)
	}
	for i := range c.Flaws {
		see(c.Flaws[i].Published)
		for _, e := range c.Flaws[i].Evidence {
			if !e.Undated {
				see(e.Day)
			}
		}
	}
	if c.Day == 0 {
		c.Day = today
	}
	for i := range c.Flaws {
		f := &c.Flaws[i]
		f.Published = min(f.Published, c.Day)
		for k := range f.Evidence {
			f.Evidence[k].Day = min(f.Evidence[k].Day, c.Day)
		}
	}
	c.KEVDays = daysUpTo(c.KEVDays, c.Day)
}

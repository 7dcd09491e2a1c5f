package web

import (
	"slices"
	"strconv"
	"time"

	"synat/internal/rank/forecast"
	"synat/internal/vuln"
)

// A timeline places a vulnerability's evidence on one axis of time. Places are
// percentages of its width or height.
type timeline struct {
	Lanes []lane
	EPSS  []point
	Ticks []point
	// Published is where the record's own day falls, if it has one.
	Published []point
}

// A lane holds the evidence of one kind, the earliest first.
type lane struct {
	Name     string
	Kind     vuln.Kind
	Evidence []vuln.Evidence
	Points   []point
}

type point struct {
	X, Y  float64
	Label string
	// From is the point before, where a line joins them.
	From *point
}

func kindName(kind vuln.Kind) string {
	return map[vuln.Kind]string{
		vuln.KEV: "CISA KEV", vuln.Exploited: "Seen exploited", vuln.Metasploit: "Metasploit",
		vuln.ExploitDB: "Exploit-DB", vuln.Nuclei: "nuclei", vuln.PoC: "Proof of concept",
	}[kind]
}

// Timeline returns nil if there is no evidence and no EPSS score.
func (f *flaw) Timeline() *timeline {
	var days []time.Time
	for _, e := range f.Evidence {
		days = append(days, e.Date)
	}
	for _, score := range f.EPSS {
		days = append(days, score.Date)
	}
	if len(days) == 0 {
		return nil
	}
	if !f.Published.IsZero() {
		days = append(days, f.Published)
	}
	const margin = 20 * 24 * time.Hour
	first, last := slices.MinFunc(days, time.Time.Compare).Add(-margin), slices.MaxFunc(days, time.Time.Compare).Add(margin)
	at := func(day time.Time, label string) point {
		return point{X: 2 + 96*float64(day.Unix()-first.Unix())/float64(last.Unix()-first.Unix()), Label: label}
	}
	t := &timeline{}
	if !f.Published.IsZero() {
		t.Published = []point{at(f.Published, "Published "+date(f.Published))}
	}
	for _, kind := range vuln.Kinds() {
		l := lane{Name: kindName(kind), Kind: kind}
		for _, e := range f.Evidence {
			if e.Kind == kind {
				l.Evidence, l.Points = append(l.Evidence, e), append(l.Points, at(e.Date, date(e.Date)))
			}
		}
		if l.Points = slices.Compact(l.Points); l.Points != nil {
			t.Lanes = append(t.Lanes, l)
		}
	}
	for i, score := range f.EPSS {
		p := at(score.Date, date(score.Date)+": "+forecast.Percent(float64(score.Probability)))
		if p.Y = 88 - 76*float64(score.Probability); i > 0 {
			p.From = new(t.EPSS[i-1])
		}
		t.EPSS = append(t.EPSS, p)
	}
	// At most seven ticks, which a phone has room for.
	months := 12*(last.Year()-first.Year()) + int(last.Month()-first.Month())
	step := months/7 + 1
	if step > 6 {
		step = (step + 11) / 12 * 12
	}
	for day := time.Date(first.Year(), 1, 1, 0, 0, 0, 0, time.UTC); day.Before(last); day = day.AddDate(0, step, 0) {
		label := day.Format("Jan 2006")
		if step >= 12 {
			label = strconv.Itoa(day.Year())
		}
		if p := at(day, label); p.X > 4 && p.X < 96 {
			t.Ticks = append(t.Ticks, p)
		}
	}
	return t
}

package forecast

import (
	"math"
	"slices"

	"synat/internal/rank/corpus"
	"synat/internal/rank/measure"
	"synat/internal/vuln"
)

// A snapshot describes flaws from what was dated by one day.
type snapshot struct {
	*history
	day     corpus.Day
	unfade  float64 // makes the weight of a flaw published on the day 1
	overall tally
	tallies [groupings][]tally
	// usualSize stands in for the size of an unknown group. Which records lack
	// a product depends on the feed, so the lack must be no signal.
	usualSize [groupings]float64
	text      *resemblance
	epssDay   int       // the place in EPSSDays
	epss      []float64 // a sample of that day's scores, in order
}

// A tally is the record of a group of flaws.
type tally struct {
	members, listings, recentListings int32   // all; in KEV; listed within a year
	flaws, listed, armed              float64 // counts in which old flaws fade
}

func (h *history) snapshot(day corpus.Day) *snapshot {
	s := &snapshot{history: h, day: day, epssDay: h.LatestEPSS(day), unfade: math.Exp2(float64(h.Day-day) / halfLife)}
	for g := range s.tallies {
		s.tallies[g] = make([]tally, h.groups[g])
	}
	for i := range h.traits {
		t := &h.traits[i]
		if !t.teaches(day) {
			continue
		}
		s.add(&s.overall, t)
		for g, n := range t.group {
			s.add(&s.tallies[g][n], t)
		}
		if p, ok := h.Flaws[i].EPSSOn(s.epssDay); ok && t.draw(0) < h.share(40_000) {
			s.epss = append(s.epss, p)
		}
	}
	slices.Sort(s.epss)
	for g, tallies := range s.tallies {
		for _, group := range tallies[1:] {
			if group.members > 0 {
				s.usualSize[g] += group.size(g) * float64(group.members) / float64(s.overall.members-tallies[0].members)
			}
		}
	}
	s.text = s.newResemblance()
	return s
}

func (s *snapshot) add(to *tally, t *traits) {
	weight := t.fade * s.unfade
	to.members++
	to.flaws += weight
	if t.armed <= s.day {
		to.armed += weight
	}
	if t.listed <= s.day {
		to.listed += weight
		to.listings++
		if t.listed > s.day-365 {
			to.recentListings++
		}
	}
}

// size is on a log scale. A batch does not fade, as its members are of one age.
func (t *tally) size(grouping int) float64 {
	if grouping == byBatch {
		return logCount(int(t.members))
	}
	return math.Log1p(t.flaws)
}

func (s *snapshot) listed(i int) bool { return s.traits[i].listed <= s.day }

// facts are what is known of a flaw on a snapshot's day.
type facts struct {
	*severity
	exploits
	window      float64 // days in which it may be listed
	age         float64 // days
	groups      [groupings]standing
	resemblance float64
	words       int
	epssExists  bool    // for any flaw
	epss        float64 // 0 if unknown
	epssAbove   float64 // the share of flaws with a higher one
}

// exploits sum up a flaw's evidence.
type exploits struct {
	armed                                   bool    // there is some
	armedFor                                float64 // days
	reported, metasploit, exploitDB, nuclei bool
	pocs, recentPoCs                        int
}

// A standing is a group's record as one of its flaws sees it.
type standing struct {
	members, listings, recentListings int
	size                              float64
	// The log of observed over expected, with the flaw itself left out.
	listedLift, armedLift float64
}

func (s *snapshot) facts(i int, window corpus.Day) *facts {
	t, flaw := &s.traits[i], &s.Flaws[i]
	f := &facts{
		severity: t.severity, exploits: s.exploits(flaw), window: float64(window), age: float64(s.day - t.published),
		resemblance: s.text.score(i), words: len(s.texts.bags[i]), epssExists: len(s.epss) > 0,
	}
	if p, ok := flaw.EPSSOn(s.epssDay); ok && f.epssExists {
		above, tied := measure.Place(s.epss, p)
		f.epss, f.epssAbove = p, (float64(above)+float64(tied)/2)/float64(len(s.epss))
	}
	own := t.fade * s.unfade * flag(t.teaches(s.day))
	for g, n := range t.group {
		group := &s.tallies[g][n]
		if n == 0 || group.members == 0 {
			f.groups[g].size = s.usualSize[g]
			continue
		}
		share := max(group.flaws-own, 0) / s.overall.flaws
		armed := max(group.armed-own*flag(f.armed), 0)
		f.groups[g] = standing{
			members: int(group.members), listings: int(group.listings), recentListings: int(group.recentListings), size: group.size(g),
			listedLift: math.Log((group.listed + 0.5) / (share*s.overall.listed + 0.5)),
			armedLift:  math.Log((armed + 1) / (share*s.overall.armed + 1)),
		}
	}
	return f
}

func (s *snapshot) exploits(flaw *corpus.Flaw) (x exploits) {
	for _, e := range flaw.EvidenceBy(s.day) {
		// Evidence with no date of its own is taken to be as old as the flaw.
		since := flaw.Published
		if !e.Undated {
			since = max(since, e.Day)
		}
		x.armed, x.armedFor = true, max(x.armedFor, float64(s.day-since))
		switch e.Kind {
		case vuln.KEV, vuln.Exploited:
			x.reported = true
		case vuln.Metasploit:
			x.metasploit = true
		case vuln.ExploitDB:
			x.exploitDB = true
		case vuln.Nuclei:
			x.nuclei = true
		case vuln.PoC:
			x.pocs++
			if since >= s.day-365 {
				x.recentPoCs++
			}
		}
	}
	return x
}

func (s *snapshot) values(f *facts) []float64 {
	values := make([]float64, len(s.features))
	for k, feature := range s.features {
		values[k] = feature.value(f)
	}
	return values
}

// An example is a flaw on a past day, and whether KEV went on to list it.
type example struct {
	flaw   int
	values []float64
	listed bool
	// offset undoes the thinning of the flaws that were not listed.
	offset float64
}

// examples returns the flaws that were listed after the snapshot's day, within
// the horizon and by the end of the data, and a sample of those that were not.
func (s *snapshot) examples(end corpus.Day) (examples []example) {
	window := min(Horizon, end-s.day)
	for i := range s.traits {
		t := &s.traits[i]
		if !t.teaches(s.day) || t.listed <= s.day {
			continue
		}
		// Flaws that are new or armed are the hardest to tell from those listed.
		kept := s.share(1500)
		if t.armed <= s.day && t.published > s.day-10*365 || t.published > s.day-90 {
			kept = s.share(30_000)
		}
		if listed := t.listed <= s.day+window; listed || t.draw(^uint64(s.day)) < kept {
			examples = append(examples, example{i, s.values(s.facts(i, window)), listed, -math.Log(kept)})
		}
	}
	return examples
}

// typical returns the mean of each feature over flaws that are not listed.
func (s *snapshot) typical() []float64 {
	mean, n := make([]float64, len(s.features)), 0.0
	for i := range s.traits {
		if !s.listed(i) && s.traits[i].draw(1) < s.share(10_000) {
			n++
			for k, value := range s.values(s.facts(i, Horizon)) {
				mean[k] += (value - mean[k]) / n
			}
		}
	}
	return mean
}

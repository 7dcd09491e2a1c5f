package advise

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"synat/internal/catalog"
	"synat/internal/link"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/words"
)

// A Mitigation is one piece of advice, with all who give it.
type Mitigation struct {
	Text string `json:"text"`
	// Counters is the label of the node that it stops, if it is from a tree.
	Counters string `json:"counters,omitempty"`
	// Score runs from 0 to 1. It ranks, and is no probability.
	Score   float64  `json:"score"`
	Sources []Source `json:"sources"`

	terms  map[string]bool
	stance string
}

// A Source is a tree, an entry of a catalogue, or the report itself.
type Source struct {
	// Kind is "tree", "cwe", "capec" or "report".
	Kind  string `json:"kind"`
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
	URL   string `json:"url,omitempty"`
	thread.Credit
}

const (
	// The weight of advice from each kind of source, where it fits the report fully.
	treeWeight    = 0.7
	reportWeight  = 0.7
	cweWeight     = 0.8
	patternWeight = 0.6
	// advisers is how many of the closest trees give mitigations.
	advisers    = 40
	maxPatterns = 2
	// fade is what is left of a score for each better mitigation from the same source.
	fade = 0.8
)

// A weighted entry of a catalogue has the weight of its fit to the report.
type weighted struct {
	catalog.Entry
	weight float64
}

// catalogue returns the entries of the weaknesses, which it names, and of the
// attack patterns that the report names or its similar trees match.
func (a Adviser) catalogue(ctx context.Context, r Report, weaknesses []Weakness, matches []Match) (found []weighted, err error) {
	if a.Knowledge == nil {
		return nil, nil
	}
	patterns := patternsOf(r, matches)
	for i, w := range weaknesses {
		entries, err := a.Knowledge.CatalogEntries(ctx, w.ID)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			weaknesses[i].Name = entry.Name
			found = append(found, weighted{entry, cweWeight * w.Support})
			for _, id := range entry.Related {
				patterns[id] += w.Support / float64(len(entry.Related))
			}
		}
	}
	ids := patterns.ranked()
	entries, err := a.Knowledge.CatalogEntries(ctx, ids[:min(len(ids), 2*maxPatterns)]...)
	entries = slices.DeleteFunc(entries, func(e catalog.Entry) bool { return len(e.Mitigations) == 0 })
	for _, entry := range entries[:min(len(entries), maxPatterns)] {
		found = append(found, weighted{entry, patternWeight * min(patterns[entry.ID], 1)})
	}
	return found, err
}

func patternsOf(r Report, matches []Match) votes {
	named, linked, patterns := votes{}, votes{}, votes{}
	for _, technique := range techniquesIn(r) {
		if technique.CAPEC != 0 {
			named["CAPEC-"+strconv.Itoa(technique.CAPEC)]++
		}
	}
	for _, m := range matches[:min(len(matches), neighbours)] {
		for _, l := range m.Links {
			if strings.HasPrefix(l.ID, catalog.CAPEC) && l.Score >= link.Match {
				linked[l.ID] += m.Similarity * l.Score
			}
		}
	}
	patterns.add(named, 0.5)
	patterns.add(linked, 0.5)
	return patterns
}

// fromTrees gathers the trees' mitigations. Those that say the same are one,
// whose score grows with each thread that gives it.
func fromTrees(own []tree.Tree, matches []Match) (all []Mitigation) {
	givers := map[int][]origin{}
	gather := func(t *tree.Tree, kind string, weight float64, sameFlaw bool) {
		for n, at := range t.Walk() {
			if !at.Defence || n.Label == "" || !sameFlaw && onlyUpgrades(n.Label) {
				continue
			}
			m := Mitigation{Text: n.Label, terms: termsOf(n.Label), stance: words.Stance(n.Label)}
			if at.Counters {
				m.Counters = at.Parent.Label
			}
			i := slices.IndexFunc(all, m.repeats)
			if i < 0 {
				i, all = len(all), append(all, m)
			}
			if from := originOf(t); !slices.Contains(givers[i], from) {
				givers[i] = append(givers[i], from)
				all[i].Score = either(all[i].Score, weight*cmp.Or(n.Confidence, 1))
				all[i].Sources = append(all[i].Sources, sourceOf(t, n, kind))
			}
		}
	}
	for _, t := range own {
		gather(&t, "report", reportWeight, true)
	}
	for _, m := range matches[:min(len(matches), advisers)] {
		// One thread's word counts for little, and for less if its tree is far.
		gather(&m.Tree, "tree", treeWeight*m.Similarity*m.Similarity/matches[0].Similarity, m.SameFlaw)
	}
	return all
}

var upgradePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^.\d])\d+\.\d+\.\d+\b($|[^.]|\.$)|\b(version|release)s? \W*v?\d|^(\W*\b(apply|the|a|this|patch|fix|update|upgrade)(e?[sd])?\b)+\W*$`)
})

// onlyUpgrades reports whether advice names a release or just says to patch,
// which is of no use against another product's flaw.
func onlyUpgrades(advice string) bool {
	return upgradePattern().MatchString(advice)
}

// either joins two scores as if they were the chances of independent events.
func either(a, b float64) float64 { return a + b - a*b }

func sourceOf(t *tree.Tree, n *tree.Node, kind string) Source {
	s := Source{Kind: kind, ID: t.ID, Title: t.Title}
	if len(n.Evidence) > 0 {
		s.URL, s.Credit = n.Evidence[0].URL, n.Evidence[0].Credit
	}
	return s
}

// termsOf leaves out the verbs with which any advice may start.
func termsOf(text string) map[string]bool {
	terms := map[string]bool{}
	for _, term := range words.Techniques().Fold(words.Stems(text)) {
		if !slices.Contains([]string{"use", "set", "add", "make", "sure", "ensur", "implement", "alway", "proper"}, term) {
			terms[term] = true
		}
	}
	return terms
}

// within returns the share of a mitigation's terms that another has too.
func (m Mitigation) within(other Mitigation) float64 {
	shared := 0
	for term := range m.terms {
		if other.terms[term] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(m.terms), 1))
}

// repeats reports whether two mitigations say the same: the shorter is whole
// within the longer, which does not turn it round.
func (m Mitigation) repeats(other Mitigation) bool {
	a, b := m.within(other), other.within(m)
	return max(a, b) == 1 && min(a, b) >= 0.5 && m.stance == other.stance
}

// fromEntry returns an entry's mitigations. Those that the trees' advice bears
// out lead; the rest keep the catalogue's order.
func fromEntry(e weighted, crowd []Mitigation) (all []Mitigation) {
	name, _, _ := strings.Cut(e.ID, "-")
	for i, text := range e.Mitigations {
		m := Mitigation{Text: text, Sources: []Source{{Kind: strings.ToLower(name), ID: e.ID, Title: e.Name, URL: e.URL()}}}
		// A long passage has every word somewhere, and says what to do at its start.
		const opening = 300
		m.terms = termsOf(text[:min(len(text), opening)])
		backing := 0.0
		for _, other := range crowd {
			if len(other.terms) > 1 && other.within(m) > 0.6 {
				backing = either(backing, other.Score)
			}
		}
		m.Score = e.weight * (0.6/(1+0.05*float64(i)) + 0.4*backing)
		all = append(all, m)
	}
	return all
}

// rank returns the best mitigations. Each listed one lowers the rest from its
// source, so that one long entry or thread does not fill the list.
func rank(all []Mitigation, entries []weighted, most int) []Mitigation {
	crowd := slices.Clip(all)
	for _, e := range entries {
		for _, m := range fromEntry(e, crowd) {
			// The catalogues repeat a passage under many entries.
			if i := slices.IndexFunc(all, func(other Mitigation) bool { return other.Text == m.Text }); i >= 0 {
				all[i].Score, all[i].Sources = max(all[i].Score, m.Score), append(all[i].Sources, m.Sources...)
			} else {
				all = append(all, m)
			}
		}
	}
	ranked := []Mitigation{}
	for len(all) > 0 && len(ranked) < most {
		slices.SortStableFunc(all, func(a, b Mitigation) int { return cmp.Compare(b.Score, a.Score) })
		best := all[0]
		best.Score = round(best.Score)
		ranked, all = append(ranked, best), all[1:]
		for i, m := range all {
			if m.Sources[0].ID == best.Sources[0].ID {
				all[i].Score *= fade
			} else if m.Sources[0].Kind == best.Sources[0].Kind {
				all[i].Score *= (1 + fade) / 2
			}
		}
	}
	return ranked
}

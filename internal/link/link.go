// Package link ties trees to CAPEC patterns and CVEs, and says whether a thread
// came before them.
package link

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"synat/internal/label"
	"synat/internal/logistic"
	"synat/internal/tree"
	"synat/internal/words"
)

// Match is the score from which a pattern is taken to describe a tree, or a CVE
// to be the very flaw that a thread is about.
const Match = 0.5

// closest is how many matches are kept, besides those that a thread names.
const closest = 3

// A Novelty says how a tree stands to a catalogue. Past Known, it counts the
// days by which the thread came first. Of two merged trees, the greater counts.
type Novelty int

// The novelties, but for the early ones.
const (
	// Unknown is the novelty while the catalogue is not imported.
	Unknown Novelty = iota
	New
	Known
)

// DaysEarly is 0 unless the thread came before its match.
func (n Novelty) DaysEarly() int { return int(max(n-Known, 0)) }

func (n Novelty) String() string {
	return [...]string{"", "new", "known", "early"}[min(n, Known+1)]
}

// Overall returns a tree's novelty. A CVE is the closer match, so where there is
// one, a pattern that was catalogued later doesn't make the tree early.
func Overall(cve, capec Novelty) Novelty {
	if cve >= Known {
		return cve
	}
	return max(cve, capec)
}

// against returns the novelty of a thread that matches an entry of some day.
// One day's lead is none, as the two dates may be in different time zones.
func against(created, entered day) Novelty {
	if created == 0 || entered <= created+1 {
		return Known
	}
	return Known + Novelty(entered-created)
}

// A day counts from 1970. It is 0 if unknown.
type day = uint32

func dayOf(t time.Time) day { return day(max(t.Unix(), 0) / (24 * 60 * 60)) }

func parseDay(date string) day {
	t, _ := time.Parse(time.DateOnly, date[:min(len(date), len(time.DateOnly))])
	return dayOf(t)
}

// A Result is what one catalogue holds on a tree.
type Result struct {
	// Links has the best first.
	Links   []tree.Link
	Novelty Novelty
}

// chance turns weighted features, of which the first is 1, into a score.
func chance(weights, features []float64) float64 {
	var sum float64
	for i, w := range weights {
		sum += w * features[i]
	}
	return math.Round(1000*logistic.Chance(sum)) / 1000
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func bestFirst(a, b tree.Link) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.ID, b.ID))
}

func cweNumber(id string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(id, "CWE-"))
	return number
}

// actions returns the labels of the attacker's nodes, the goal first.
func actions(t *tree.Tree) (labels []string) {
	for n, at := range t.Walk() {
		if !at.Defence && n.Label != "" {
			labels = append(labels, n.Label)
		}
	}
	return labels
}

// Classify gives a tree that no model has seen, such as an imported one, the
// CWE and STRIDE class that its words suggest, if it lacks them.
func Classify(t *tree.Tree) {
	guess := label.Belief{Confidence: 0.5, Doubtful: true}
	for i, action := range actions(t) {
		stems := words.Stems(action)
		for _, term := range words.Techniques().Find(stems) {
			technique := words.Catalog()[term]
			if t.CWE == "" && len(technique.CWEs) > 0 {
				t.CWE, t.CWEBelief = "CWE-"+strconv.Itoa(technique.CWEs[0]), guess
			}
			if t.Stride == "" {
				t.Stride, t.StrideBelief = technique.Stride, guess
			}
		}
		for class, verbs := range strideVerbs() {
			if i == 0 && t.Stride == "" && slices.ContainsFunc(stems, func(stem string) bool { return verbs[stem] }) {
				t.Stride, t.StrideBelief = label.Strides[class], guess
			}
		}
	}
}

// strideVerbs follows the order of label.Strides.
var strideVerbs = sync.OnceValue(func() []map[string]bool {
	return []map[string]bool{
		words.Set("spoof impersonate forge pose masquerade hijack login"),
		words.Set("tamper modify change alter edit delete inject poison corrupt deface overwrite manipulate"),
		words.Set("repudiate cover conceal"),
		words.Set("steal theft read leak disclose obtain learn intercept exfiltrate expose reveal extract decrypt spy confidentiality"),
		words.Set("crash disrupt exhaust block disable jam outage deny availability"),
		words.Set("escalate elevate execute root admin administrator compromise control privilege"),
	}
})

package forecast

import (
	"context"
	"hash/fnv"
	"io"
	"math"
	"strings"

	"synat/internal/rank/corpus"
	"synat/internal/vuln"
)

// never is the day of what has not happened.
const never = corpus.Day(math.MaxInt32)

// halfLife is the days in which a flaw's say in what is typical halves.
const halfLife = 3 * 365

// A history holds what all snapshots of a corpus share.
type history struct {
	*corpus.Corpus
	features []feature
	traits   []traits
	cves     int
	groups   [groupings]int // how many there are of each
	texts    *texts
}

// traits are what does not change about a flaw.
type traits struct {
	published corpus.Day
	isCVE     bool
	listed    corpus.Day // in KEV
	armed     corpus.Day // first evidence of any kind
	fade      float64    // weight among flaws, up to a factor that all share
	hash      uint64
	group     [groupings]int32 // 0 if unknown
	severity  *severity
}

// The ways in which flaws are grouped.
const (
	byVendor = iota
	byProduct
	byWeakness
	byBatch // of one product and week
	groupings
)

func newHistory(ctx context.Context, c *corpus.Corpus) (*history, error) {
	h := &history{Corpus: c, features: features(), traits: make([]traits, len(c.Flaws))}
	var numbers [groupings]map[groupKey]int32
	for g := range numbers {
		numbers[g] = map[groupKey]int32{{}: 0}
	}
	severities := severities{}
	for i := range c.Flaws {
		f, t := &c.Flaws[i], &h.traits[i]
		*t = traits{published: f.Published, isCVE: vuln.IsCVE(f.ID), listed: never, armed: never, severity: severities.of(f)}
		if t.isCVE {
			h.cves++
		}
		t.fade = math.Exp2(float64(f.Published-c.Day) / halfLife)
		if day, ok := f.Listed(); ok {
			t.listed = day
		}
		if len(f.Evidence) > 0 {
			t.armed = f.Evidence[0].Day
		}
		hash := fnv.New64a()
		_, _ = io.WriteString(hash, f.ID) // a hash takes every write
		t.hash = hash.Sum64()
		for g, key := range groupsOf(f) {
			n, ok := numbers[g][key]
			if !ok {
				n = int32(len(numbers[g]))
				numbers[g][key] = n
			}
			t.group[g] = n
		}
	}
	for g := range numbers {
		h.groups[g] = len(numbers[g])
	}
	var err error
	h.texts, err = newTexts(ctx, c)
	return h, err
}

// A groupKey is zero for an unknown group.
type groupKey struct {
	name, part string
	week       corpus.Day
}

func groupsOf(f *corpus.Flaw) (keys [groupings]groupKey) {
	keys[byVendor], keys[byWeakness] = groupKey{name: family(f.Vendor)}, groupKey{name: f.CWE}
	if f.Product != "" {
		keys[byProduct] = groupKey{name: family(f.Vendor), part: family(f.Product)}
		keys[byBatch] = groupKey{family(f.Vendor), family(f.Product), f.Published / 7}
	}
	return keys
}

// teaches reports whether a flaw is part of what is learned from on a day. KEV
// lists only CVEs, so its silence on other advisories says nothing.
func (t *traits) teaches(day corpus.Day) bool { return t.isCVE && t.published <= day }

// share returns the share of all CVEs that makes a sample of about n.
func (h *history) share(n float64) float64 { return min(1, n/float64(h.cves)) }

// family returns a name's first word, on which feeds agree more than on the rest.
func family(name string) string {
	if end := strings.IndexAny(name, "_ ,"); end > 0 {
		return name[:end]
	}
	return name
}

// draw returns a number in [0, 1) that is random, but the same for one flaw and
// purpose whatever else the corpus holds.
func (t *traits) draw(purpose uint64) float64 {
	x := t.hash + purpose*0x9e3779b97f4a7c15 // SplitMix64
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return float64((x^x>>31)>>11) / (1 << 53)
}

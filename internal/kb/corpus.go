package kb

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"synat/internal/rank/corpus"
	"synat/internal/thread"
	"synat/internal/vuln"
)

// A Selection picks vulnerabilities by all of its fields that are set. It never
// picks a rejected one.
type Selection struct {
	IDs  []string // normalized; an alias stands for its record
	Year int      // of a CVE's id
	// Product is the name of a vendor, of a product, or both, such as "apache tomcat".
	Product string
	// Unlisted leaves out what is in KEV.
	Unlisted bool
}

func (s Selection) isAll() bool { return s.IDs == nil && s.Year == 0 && s.Product == "" && !s.Unlisted }

// where is the selection as a condition on the vulnerabilities table. It counts
// as in KEV what was listed by asOf, or ever if that is zero.
func (s Selection) where(asOf time.Time) (condition string, args []any) {
	condition = "1"
	and := func(more string, values ...any) { condition, args = condition+" AND "+more, append(args, values...) }
	if s.IDs != nil {
		and(`id IN (SELECT value FROM json_each(?)
			UNION SELECT a.id FROM json_each(?) CROSS JOIN vulnerability_aliases a ON alias = value WHERE value NOT GLOB 'CVE-*')`,
			encode(s.IDs), encode(s.IDs))
	}
	if s.Year != 0 {
		prefix := "CVE-" + strconv.Itoa(s.Year)
		and("id > ? AND id < ?", prefix+"-", prefix+".")
	}
	if s.Product != "" {
		const lines = "char(10) || products || char(10)"
		name := strings.Join(strings.Fields(strings.ToLower(s.Product)), "_")
		// The first word alone rules out nearly all rows, at a fraction of the cost.
		and("instr(products, ?)", name[:strings.IndexAny(name+"_", "_:")])
		and("(instr("+lines+", ?) OR instr("+lines+", ?) OR instr(replace("+lines+", ' ', '_'), ?))",
			"\n"+name+" ", " "+name+"\n", "\n"+strings.Replace(name, ":", "_", 1)+"\n")
	}
	if s.Unlisted {
		and("id NOT IN (SELECT id FROM vulnerability_evidence WHERE kind = ? AND (? OR date < ?))",
			string(vuln.KEV), asOf.IsZero(), asOf.AddDate(0, 0, 1).Unix())
	}
	// Last, as SQLite tests in this order and few rows get so far.
	and("n NOT IN (SELECT n FROM vulnerabilities WHERE rejected)")
	return condition, args
}

// Corpus returns the vulnerabilities with all their evidence, and with EPSS up
// to a day. It is for tests of a ranking against what came later: package
// backtest winds it back itself.
func (b *Base) Corpus(ctx context.Context, epssBy time.Time) (*corpus.Corpus, error) {
	return b.corpus(ctx, true, epssBy, epssHistory)
}

func (b *Base) corpus(ctx context.Context, text bool, epssBy time.Time, epssDays int) (c *corpus.Corpus, err error) {
	err = b.view(ctx, func(t *txn) error {
		if c, err = loadCorpus(t, Selection{}, time.Time{}, text); err != nil {
			return err
		}
		c.Day = corpus.DayOf(time.Now())
		return loadEPSS(t, c, epssBy, epssDays)
	})
	return c, err
}

// loadCorpus returns the selected flaws, in order of id, with their evidence.
// Without text, they have no description, weakness or product.
func loadCorpus(t *txn, s Selection, asOf time.Time, text bool) (*corpus.Corpus, error) {
	c := &corpus.Corpus{}
	if s.isAll() {
		var size int
		if _, err := t.get("SELECT ifnull(max(n), 0) FROM vulnerabilities", into{&size}); err != nil {
			return nil, err
		}
		c.Flaws = make([]corpus.Flaw, 0, size)
	}
	var row vulnerabilityRow
	scores, names := map[string][]vuln.CVSS{}, map[string]string{}
	// Most names recur, and a piece of a column would keep all of it in memory.
	share := func(name string) string {
		if _, ok := names[name]; !ok {
			name = strings.Clone(name)
			names[name] = name
		}
		return names[name]
	}
	where, args := s.where(asOf)
	columns, values := "id, published, modified, scores", into{&row.id, &row.published, &row.modified, &row.scores}
	if text {
		columns, values = columns+", cwes, products, description", append(values, &row.cwes, &row.products, &row.description)
	}
	err := t.each("SELECT "+columns+" FROM vulnerabilities WHERE "+where, values, func() error {
		if _, ok := scores[row.scores]; !ok {
			all := (&vulnerabilityRow{scores: row.scores}).record().Scores
			scores[row.scores] = slices.CompactFunc(all, func(a, b vuln.CVSS) bool { return a.Major() == b.Major() })
		}
		cwe, _, _ := strings.Cut(row.cwes, " ")
		product, _, _ := strings.Cut(row.products, "\n")
		vendor, product, _ := strings.Cut(product, " ")
		c.Flaws = append(c.Flaws, corpus.Flaw{
			ID: row.id, Description: row.description, Published: publishedBy(&row), Scores: scores[row.scores],
			CWE: share(cwe), Vendor: share(vendor), Product: share(product),
		})
		return nil
	}, args...)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(c.Flaws, func(a, b corpus.Flaw) int { return strings.Compare(a.ID, b.ID) })
	return c, loadEvidence(t, c)
}

// publishedBy returns a day by which a record was surely published.
func publishedBy(row *vulnerabilityRow) corpus.Day {
	if known := cmp.Or(row.published, row.modified); known != 0 {
		return corpus.DayOf(fromUnix(known))
	}
	return corpus.DayOf(time.Now()) + 1
}

func findFlaw(c *corpus.Corpus, id string) *corpus.Flaw {
	i := sort.Search(len(c.Flaws), func(i int) bool { return c.Flaws[i].ID >= id })
	if i == len(c.Flaws) || c.Flaws[i].ID != id {
		return nil
	}
	return &c.Flaws[i]
}

func loadEvidence(t *txn, c *corpus.Corpus) error {
	err := eachEvidence(t, func(e vuln.Evidence) {
		day := corpus.DayOf(e.Date)
		if e.Kind == vuln.KEV {
			c.KEVDays = append(c.KEVDays, day)
		}
		if f := findFlaw(c, e.ID); f != nil {
			f.AddEvidence(corpus.Evidence{Kind: e.Kind, Day: day, Undated: e.Undated})
		}
	}, "")
	slices.Sort(c.KEVDays)
	c.KEVDays = slices.Compact(c.KEVDays)
	return err
}

// A base that syncs daily holds more EPSS than a forecast can use or memory hold.
const (
	epssHistory = 10 // days of scores
	epssApart   = 60 // days
)

// loadEPSS adds the latest scores by asOf, or of all if that is zero, and
// earlier ones some way apart, up to a number of days in all.
func loadEPSS(t *txn, c *corpus.Corpus, asOf time.Time, most int) error {
	stored, err := column[int64](t, "SELECT day FROM epss_days WHERE day <= ?1 OR ?1 = 0 ORDER BY day DESC", toUnix(asOf))
	var keys []int64
	for _, key := range stored {
		if day := corpus.DayOf(fromUnix(key)); len(keys) < most && (len(keys) == 0 || day <= c.EPSSDays[0]-epssApart) {
			keys, c.EPSSDays = slices.Insert(keys, 0, key), slices.Insert(c.EPSSDays, 0, day)
		}
	}
	all := make([]float32, len(keys)*len(c.Flaws))
	for i := range c.Flaws {
		c.Flaws[i].EPSS = all[i*len(keys) : (i+1)*len(keys)]
	}
	for n, key := range keys {
		err = cmp.Or(err, eachEPSS(t, key, nil, func(id []byte, score vuln.EPSSScore) {
			if f := findFlaw(c, string(id)); f != nil {
				f.EPSS[n] = score.Probability
			}
		}))
	}
	return err
}

// loadThreads gives each flaw the threads that name it. One with no date counts
// as written today, so that it reaches no ranking of the past.
func loadThreads(t *txn, c *corpus.Corpus) error {
	var id string
	var record []byte
	return t.each("SELECT m.id, t.thread FROM mentions m JOIN threads t ON t.n = m.thread ORDER BY m.thread", into{&id, &record}, func() error {
		f := findFlaw(c, id)
		if f == nil {
			return nil
		}
		var th thread.Thread
		if err := decode(record, &th); err != nil {
			return err
		}
		created, err := vuln.ParseTime(th.Created)
		if err != nil {
			created = time.Now()
		}
		f.AddThread(corpus.Thread{Day: corpus.DayOf(created), Text: th.Title + "\n" + th.Question + "\n" + th.Answer})
		return nil
	})
}

package kb_test

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"synat/internal/ingest"
	"synat/internal/input"
	"synat/internal/kb"
	"synat/internal/label"
	"synat/internal/link"
	"synat/internal/rank/corpus"
	"synat/internal/review"
	"synat/internal/source"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/words"
)

var measure = flag.String("measure", "", `measure links and merges on the "tune" or the "test" half of data/links`)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func outside(tb testing.TB, path string) string {
	tb.Helper()
	root := os.Getenv("SYNAT_TESTDATA")
	if root == "" {
		tb.Skip("SYNAT_TESTDATA is not set")
	}
	return filepath.Join(root, "data", path)
}

// publicBase returns a new base with every CVE and both catalogues.
func publicBase(tb testing.TB, path string) *kb.Base {
	tb.Helper()
	paths := []string{outside(tb, "vuln/nvd"), outside(tb, "vuln/catalog")}
	base := must(kb.Open(tb.Context(), path))
	tb.Cleanup(func() { _ = base.Close() })
	fail := func(err error) { tb.Fatal(err) }
	must(ingest.Import(tb.Context(), base, paths, nil, ingest.Options{Read: func(_, _ string) {}, Warn: func(error) {}, Fail: fail}))
	return base
}

func trainingRecords(tb testing.TB) (records []label.Record) {
	tb.Helper()
	for record, err := range source.Records(input.Open([]string{outside(tb, "threads/train.jsonl.gz")}, nil)) {
		records = append(records, must(record, err))
	}
	return records
}

// A sample is one mined tree.
type sample struct {
	record *label.Record
	tree.Tree
	// ref names the tree by its thread and the place of its goal.
	ref string
	// first is set on a thread's largest tree.
	first bool
	// cves are those that the thread's title names or that cite it.
	cves []string
}

func (s *sample) text() string {
	lines := []string{s.Title}
	for n, at := range s.Walk() {
		if !at.Defence {
			lines = append(lines, n.Label)
		}
	}
	return strings.Join(lines, "\n")
}

func (s *sample) measured() bool {
	return (sha256.Sum256([]byte(s.record.ID))[0]%2 == 0) == (*measure == "tune")
}

// TestMeasure prints the figures in docs/knowledge-base.md. CVE ids and
// addresses are hidden from the base, which has to find CVEs by text alone.
func TestMeasure(t *testing.T) {
	if *measure == "" {
		t.Skip("takes a minute; run with -measure=test")
	}
	ctx, records := t.Context(), trainingRecords(t)
	base := publicBase(t, filepath.Join(t.TempDir(), "synat.db"))
	vulnerabilities := must(base.Corpus(ctx, time.Time{})).Flaws
	ids, citing := map[string]bool{}, map[string][]string{}
	db := must(sql.Open("sqlite", base.Path()))
	defer db.Close()
	rows := must(db.Query("SELECT id, coalesce(urls, '') FROM vulnerabilities LEFT JOIN vulnerability_references USING (n) WHERE NOT rejected"))
	defer rows.Close()
	for rows.Next() {
		var id, urls string
		must(0, rows.Scan(&id, &urls))
		ids[id] = true
		for url := range strings.FieldsSeq(urls) {
			citing[url] = append(citing[url], id)
		}
	}
	must(0, rows.Err())
	cveID := regexp.MustCompile(`(?i)CVE[-_ ]?\d{4}[-_ ]\d{4,}`)
	hide := func(text *string) {
		*text = cveID.ReplaceAllStringFunc(*text, func(id string) string { return strings.Repeat("?", len(id)) })
	}
	var samples []*sample
	for i := range records {
		r := &records[i]
		cves := slices.DeleteFunc(append(link.Named(r.Title), citing[r.URL]...), func(id string) bool { return !ids[id] })
		r.URL = ""
		for _, text := range []*string{&r.Title, &r.Question, &r.Answer} {
			hide(text)
		}
		for _, e := range r.Events {
			for _, span := range []*thread.Span{e.Target, e.Instrument} {
				if span != nil {
					hide(&span.Text)
				}
			}
		}
		for j, mined := range slices.DeleteFunc(tree.Synthesize(*r), func(t tree.Tree) bool { return t.Lone() }) {
			goal := mined.Goal.Evidence[0].Span
			samples = append(samples, &sample{r, mined, fmt.Sprintf("%s#%c%d", r.ID, goal.Part[0], goal.Start), j == 0, cves})
		}
	}
	must(base.Store(ctx, kb.Batch{Records: records}))
	t.Run("CAPEC", func(t *testing.T) { measurePatterns(t, base, samples) })
	t.Run("CVE", func(t *testing.T) { measureCVEs(t, base, samples, vulnerabilities) })
	t.Run("readability", func(t *testing.T) { measureReadability(t, samples) })
	t.Run("duplicates", func(t *testing.T) { measureDuplicates(t, base, samples) })
}

// An answer is one system's best match for a tree.
type answer struct {
	*sample
	match string
	score float64
}

// likeMany returns as many of the baseline's surest answers as we gave, so that
// it needs no threshold of its own.
func likeMany(baseline, ours []answer) []answer {
	baseline = slices.Clone(baseline)
	slices.SortStableFunc(baseline, func(a, b answer) int { return cmp.Compare(b.score, a.score) })
	return baseline[:min(len(baseline), len(ours))]
}

func where(answers []answer, keep func(answer) bool) []answer {
	return slices.DeleteFunc(slices.Clone(answers), func(a answer) bool { return !keep(a) })
}

func ratio(part, whole int) string {
	return fmt.Sprintf("%3.0f%% (%d/%d)", 100*float64(part)/float64(whole), part, whole)
}

// labels reads a file of data/links as a set of its lines, with spaces for tabs.
func labels(name string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join("../../data/links", name))))) {
		set[strings.Join(strings.Fields(line), " ")] = true
	}
	return set
}

// judge reports whether a pair is labelled a match. One with no label counts
// as none, and is printed to be labelled.
func judge(set map[string]bool, a, b string) bool {
	if !set[a+" "+b+" 1"] && !set[a+" "+b+" 0"] {
		fmt.Println("unlabelled:", a, b)
		set[a+" "+b+" 0"] = true
	}
	return set[a+" "+b+" 1"]
}

func bestLink(e *kb.Entry, prefix string) (tree.Link, bool) {
	i := slices.IndexFunc(e.Links, func(l tree.Link) bool { return strings.HasPrefix(l.ID, prefix) })
	if i < 0 {
		return tree.Link{}, false
	}
	return e.Links[i], e.Links[i].Score >= link.Match
}

func measurePatterns(t *testing.T, base *kb.Base, samples []*sample) {
	truth := map[string][]string{}
	for line := range labels("capec.tsv") {
		fields := strings.Fields(line)
		truth[fields[0]] = fields[1:]
	}
	var ids []string
	for n := range 1000 {
		ids = append(ids, fmt.Sprint("CAPEC-", n))
	}
	var index bm25
	for _, e := range must(base.CatalogEntries(t.Context(), ids...)) {
		if !e.Deprecated {
			index.add(e.ID, e.Name+"\n"+e.Description)
		}
	}
	var ours, plain []answer
	described := 0
	for _, s := range samples {
		if right := truth[s.record.ID]; s.first && right != nil && s.measured() {
			if right[0] != "-" {
				described++
			}
			entry := must(base.Original(t.Context(), s.ID))
			if l, ok := bestLink(entry, "CAPEC"); ok {
				ours = append(ours, answer{s, l.ID, l.Score})
			}
			plain = append(plain, index.best(s, ""))
		}
	}
	for i, answers := range [][]answer{ours, likeMany(plain, ours)} {
		right := len(where(answers, func(a answer) bool { return slices.Contains(truth[a.record.ID], a.match) }))
		t.Logf("CAPEC, %s: precision %s, recall %s", systems[i], ratio(right, len(answers)), ratio(right, described))
	}
	var early []answer
	for _, s := range samples {
		entry := must(base.Original(t.Context(), s.ID))
		if _, byCVE := bestLink(entry, "CVE"); s.first && s.measured() && !byCVE && entry.Facts.DaysEarly > 0 {
			l, _ := bestLink(entry, "CAPEC")
			early = append(early, answer{s, l.ID, l.Score})
		}
	}
	pairs := labels("capec-early.tsv")
	right := where(early, func(a answer) bool { return judge(pairs, a.record.ID, a.match) })
	t.Logf("early by CAPEC, synat: precision %s", ratio(len(right), len(early)))
}

var systems = []string{"synat", "BM25"}

func measureCVEs(t *testing.T, base *kb.Base, samples []*sample, vulnerabilities []corpus.Flaw) {
	truth, published := labels("cve.tsv"), map[string]string{}
	var index bm25
	for _, v := range vulnerabilities {
		index.add(v.ID, v.Description)
		published[v.ID] = (v.Published - 1).String()
	}
	precedes := func(a answer) bool { return a.record.Created != "" && a.record.Created < published[a.match] }
	var ours, early, plain []answer
	withCVE, beforeCVE := 0, 0
	for _, s := range samples {
		if !s.first || !s.measured() || s.record.Source == "nvd" || s.record.Source == "capec" {
			continue
		}
		withCVE += min(len(s.cves), 1)
		if slices.ContainsFunc(s.cves, func(id string) bool { return precedes(answer{s, id, 0}) }) {
			beforeCVE++
		}
		entry := must(base.Original(t.Context(), s.ID))
		if l, ok := bestLink(entry, "CVE"); ok {
			ours = append(ours, answer{s, l.ID, l.Score})
			if entry.Facts.DaysEarly > 0 {
				early = append(early, ours[len(ours)-1])
			}
		}
		plain = append(plain, index.best(s, ""))
	}
	cited := func(a answer) bool { return slices.Contains(a.cves, a.match) }
	report := func(what string, of int, both ...[]answer) {
		for i, answers := range both {
			right := where(answers, func(a answer) bool { return cited(a) || judge(truth, a.record.ID, a.match) })
			t.Logf("%s, %s: precision %s, recall %s", what, systems[i], ratio(len(right), len(answers)), ratio(len(where(answers, cited)), of))
		}
	}
	report("CVE", withCVE, ours, likeMany(plain, ours))
	report("early by CVE", beforeCVE, early, likeMany(where(plain, precedes), early))
}

func measureDuplicates(t *testing.T, base *kb.Base, samples []*sample) {
	// Recall is over a sample of trees, and precision over that of the answers.
	const sampled = 130
	truth, byID := labels("duplicates.tsv"), map[string]*sample{}
	var index bm25
	for _, s := range samples {
		byID[s.ID] = s
		index.add(s.ref, s.text())
	}
	// For duplicates the halves swap: the rules were tuned on the other one.
	samples = slices.DeleteFunc(slices.Clone(samples), (*sample).measured)
	slices.SortFunc(samples, func(a, b *sample) int {
		x, y := sha256.Sum256([]byte(a.ref)), sha256.Sum256([]byte(b.ref))
		return slices.Compare(x[:], y[:])
	})
	var merged, offered, plain []answer
	for _, s := range samples[:5*sampled] {
		entry := must(base.Tree(t.Context(), s.ID))
		if i := slices.IndexFunc(entry.Parts, func(p kb.Part) bool { return p.Thread != s.record.ID }); i >= 0 {
			merged = append(merged, answer{s, byID[entry.Parts[i].ID].ref, 1})
			offered = append(offered, merged[len(merged)-1])
		} else {
			others := slices.DeleteFunc(must(base.Duplicates(t.Context(), s.ID, 5)), func(d kb.Summary) bool { return byID[d.ID].record == s.record })
			if len(others) > 0 {
				offered = append(offered, answer{s, byID[others[0].ID].ref, others[0].Similarity})
			}
		}
		plain = append(plain, index.best(s, s.record.ID+"#"))
	}
	right := func(a answer) bool { return judge(truth, a.ref, a.match) }
	inSample := func(a answer) bool { return slices.Contains(samples[:sampled], a.sample) }
	have := map[*sample]bool{}
	for _, a := range where(where(slices.Concat(offered, plain), inSample), right) {
		have[a.sample] = true
	}
	for i, answers := range [][]answer{merged, likeMany(plain, merged)} {
		found := where(answers, right)
		t.Logf("merges, %s: precision %s, recall %s", systems[i], ratio(len(found), len(answers)), ratio(len(where(found, inSample)), len(have)))
	}
	offered = where(offered, inSample)
	for i, answers := range [][]answer{offered, likeMany(where(plain, inSample), offered)} {
		found := len(where(answers, right))
		t.Logf("merges and likely duplicates, %s: precision %s, recall %s", systems[i], ratio(found, len(answers)), ratio(found, len(have)))
	}
}

// measureReadability counts the pairs of a readable and an unreadable tree that
// the score puts in the right order.
func measureReadability(t *testing.T, samples []*sample) {
	truth := labels("readable.tsv")
	scores := map[string][]float64{}
	for _, s := range samples {
		for _, verdict := range []string{"0", "1"} {
			if truth[s.ref+" "+verdict] {
				scores[verdict] = append(scores[verdict], review.Readability(&s.Tree))
			}
		}
	}
	halves := 0
	for _, bad := range scores["0"] {
		for _, good := range scores["1"] {
			halves += 1 + cmp.Compare(good, bad)
		}
	}
	t.Logf("readability: AUC %.2f on %d readable and %d unreadable trees",
		float64(halves)/float64(2*len(scores["0"])*len(scores["1"])), len(scores["1"]), len(scores["0"]))
}

// bm25 is the baseline: Okapi BM25 over stems, with k1 = 1.2 and b = 0.75.
type bm25 struct {
	ids      []string
	lengths  []float64
	total    float64
	postings map[string][]posting
}

type posting struct{ document, count int32 }

func counts(text string) map[string]int32 {
	found := map[string]int32{}
	for _, stem := range words.Stems(text) {
		found[stem]++
	}
	return found
}

func (b *bm25) add(id, text string) {
	if b.postings == nil {
		b.postings = map[string][]posting{}
	}
	length := 0.0
	for stem, count := range counts(text) {
		b.postings[stem] = append(b.postings[stem], posting{int32(len(b.ids)), count})
		length += float64(count)
	}
	b.ids, b.lengths, b.total = append(b.ids, id), append(b.lengths, length), b.total+length
}

// best passes over the ids that start with own, if that is set.
func (b *bm25) best(s *sample, own string) answer {
	n := float64(len(b.ids))
	scores := make([]float64, len(b.ids))
	for _, stem := range slices.Sorted(maps.Keys(counts(s.text()))) {
		spread := float64(len(b.postings[stem]))
		idf := math.Log(1 + (n-spread+0.5)/(spread+0.5))
		for _, p := range b.postings[stem] {
			count := float64(p.count)
			scores[p.document] += idf * count * 2.2 / (count + 1.2*(0.25+0.75*b.lengths[p.document]*n/b.total))
		}
	}
	best := answer{sample: s}
	for i, score := range scores {
		if score > best.score && (own == "" || !strings.HasPrefix(b.ids[i], own)) {
			best.match, best.score = b.ids[i], score
		}
	}
	return best
}

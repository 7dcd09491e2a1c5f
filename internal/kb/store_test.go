package kb

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"synat/internal/label"
	"synat/internal/review"
	"synat/internal/tree"
)

func TestDuplicatesMergeAndKeepTheirCredit(t *testing.T) {
	f := newFixture(t)
	want(t, f.mine("v1", sniffed, scripted, guessed), Tally{Threads: 3, Trees: 3, Merged: 1})
	entry := f.tree(idOf(scripted))
	want(t, entry.ID, f.tree(idOf(sniffed)).ID)
	if got := sketch(entry.Goal); !strings.HasSuffix(got, "×2 or(Sniff traffic×2, Inject script×1)") {
		t.Errorf("merged into %s", got)
	}
	preview, err := f.Preview(t.Context(), entry.ID, 1)
	check(t, err)
	want(t, fmt.Sprint(len(preview.Goal.Evidence), preview.Omitted, preview.Facts.Revision), fmt.Sprint(1, 1, entry.Facts.Revision))
	for n := range entry.Walk() {
		for _, e := range n.Evidence {
			want(t, e.Author+" "+e.URL+" "+e.Licence, "author of "+e.Thread+" https://forum.example/questions/"+e.Thread+" CC BY-SA 4.0")
		}
	}
}

func TestMiningTwiceChangesNothing(t *testing.T) {
	nameless := mined("", "CWE-1", "forge invoice", "edit total")
	f := newFixture(t, sniffed, scripted, nameless)
	before := f.dump()
	want(t, f.mine("v1", sniffed, scripted, nameless), Tally{Unchanged: 3})
	want(t, f.mine("v2", sniffed, scripted, nameless).Replaced, 3)
	want(t, f.dump(), before)
	for version, wanted := range map[string]bool{"v1": false, "v2": true} {
		got, err := f.Mined(t.Context(), &nameless.Thread, version)
		check(t, err)
		want(t, got, wanted)
	}
}

func ownTree() tree.Tree {
	return tree.Tree{ID: "ours", Goal: &tree.Node{Label: "Cookie theft", Gate: tree.And, Children: []*tree.Node{
		{Label: "Enter office"}, {Label: "Copy browser profile"},
	}}}
}

func (f fixture) importTrees(trees ...tree.Tree) Tally {
	f.tb.Helper()
	tally, err := f.ImportTrees(f.tb.Context(), trees)
	check(f.tb, err)
	return tally
}

func TestTheOrderOfMiningAndImportingDoesNotMatter(t *testing.T) {
	steps := []func(fixture){
		func(f fixture) { f.mine("v1", sniffed) },
		func(f fixture) { f.mine("v1", scripted) },
		func(f fixture) { f.mine("v1", guessed, mined("4", "CWE-79", "grab cookie", "read log")) },
		func(f fixture) { f.importTrees(ownTree()) },
		func(f fixture) { f.mine("v1", mined("5", "CWE-22", "read reports", "climb path")) },
		func(f fixture) { f.mine("v1", mined("6", "CWE-639", "view reports", "change id")) },
		func(f fixture) { f.importTrees(tree.Tree{ID: "reports", Goal: &tree.Node{Label: "Steal reports"}}) },
		fixture.importPatterns,
		func(f fixture) { f.importCVE("CVE-2020-1000", "2020-04-01", "A script can be injected.", scripted.URL) },
	}
	var first string
	for seed := range uint64(12) {
		f := fixture{newBase(t), t}
		for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(steps)) {
			steps[i](f)
		}
		check(t, f.Relink(t.Context()))
		if first == "" {
			first = f.dump()
			want(t, f.tree("ours").Facts.DaysEarly, 31)
			want(t, len(f.tree("reports").Parts), 3)
		}
		want(t, f.dump(), first)
	}
}

func TestImportedTreesTakeInTheirDuplicates(t *testing.T) {
	f := newFixture(t, sniffed)
	want(t, f.importTrees(ownTree()), Tally{Trees: 1, Merged: 1})
	want(t, f.importTrees(ownTree()), Tally{Unchanged: 1})
	want(t, sketch(f.tree("ours").Goal), "Cookie theft×1 or(Sniff traffic×1, ×0 and(Enter office×0, Copy browser profile×0))")
	want(t, sketch(f.all(Query{Status: "accepted"})[0].Goal), "Cookie theft×0 and(Enter office×0, Copy browser profile×0)")

	namesake := ownTree()
	namesake.Goal.Label = "Open the safe"
	f.importTrees(namesake)
	want(t, f.goals(Query{Source: "imported", Words: "office cookie"})+"; "+f.goals(Query{Words: "office safe"}), "Cookie theft; Open the safe")
}

func TestNovelty(t *testing.T) {
	titled := func(r label.Record, title, answer string) label.Record {
		r.Title, r.Answer = title, answer
		return r
	}
	report := mined("10", "CWE-79", "hijack editor session", "inject script in avatar_url")
	for name, c := range map[string]struct {
		record label.Record
		want   string
	}{
		"cited by a later CVE":        {mined("77", "CWE-1", "empty wallet", "replay voucher"), "early 60"},
		"names a later CVE":           {titled(guessed, "About cve-2020-2000", ""), "early 30"},
		"names an older CVE":          {titled(guessed, "About CVE-2015-3000", ""), "known 0"},
		"an answer names a later CVE": {titled(guessed, "Help", "This reminds me of CVE-2020-2000."), "known 0"},
		"describes a later CVE":       {titled(report, "Stored XSS in Quillpad avatar_url field", ""), "early 30"},
		"shares only a CWE":           {titled(mined("11", "CWE-79", "deface shop", "inject script"), "Stored XSS in my shop", ""), "known 0"},
		"precedes its pattern":        {mined("12", "CWE-1", "backdoor release", "poison build cache"), "early 30"},
		"precedes only its pattern":   {titled(mined("12", "CWE-1", "backdoor release", "poison build cache"), "CVE-2015-3000", ""), "known 0"},
		"like nothing":                {guessed, "new 0"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.record)
			f.importCVE("CVE-2020-2000", "2020-03-31", "Quillpad before 2.1 has stored XSS in the avatar_url field.", "")
			f.importCVE("CVE-2020-2001", "2020-04-30", "Vouchers can be spent twice.", "http://www.forum.example/questions/77/a-title#top")
			f.importCVE("CVE-2015-3000", "2015-01-01", "Ledgerly has stored XSS in comments.", "")
			f.importPatterns()
			facts := f.tree(idOf(c.record)).Facts
			want(t, fmt.Sprint(facts.Novelty, " ", facts.DaysEarly), c.want)
		})
	}
}

func TestSearch(t *testing.T) {
	scripted := scripted
	scripted.Title, scripted.Created = "XSS and CVE-2019-1234", "2021-12-31T23:00:00Z"
	f := newFixture(t, sniffed, scripted, guessed, mined("4", "CWE-200", "read mail", "hijack mailbox"))
	f.importPatterns()
	cookies := f.tree(idOf(sniffed)).Goal.Label
	for wanted, queries := range map[string][]Query{
		"Hijack mailbox; Read mail": {{Words: "HIJACKING the mailboxes"}, {Words: `"mailbox* (`}, {Words: "mailbox zebra", Any: true}},
		"Read mail":                 {{Words: "mailbox", Offset: 1}, {Words: "mailbox cwe-200"}, {CWE: "200", Stride: "S"}},
		cookies:                     {{Words: "cross-site scripting"}, {Words: "cookie", Limit: 1}},
		"Obtain cookies":            {{Words: "cve-2019-1234"}, {Since: "2021"}, {Since: "2021-12-31", Until: "2021-12"}, {CAPEC: "63"}},
		"":                          {{Words: "the"}, {Words: "mailbox zebra"}, {Until: "2020-02"}, {Status: "accepted"}, {Stride: "tampering"}},
	} {
		for _, q := range queries {
			if got := f.goals(q); got != wanted {
				t.Errorf("%+v: got %q, want %q", q, got, wanted)
			}
		}
	}
	for _, q := range []Query{{CWE: "xss"}, {CVE: "1"}, {Stride: "x"}, {Status: "done"}, {Novelty: "old"}, {Since: "1/2/20"}, {Until: "2020-13"}, {Limit: -1}} {
		if _, err := f.Search(t.Context(), q); !errors.Is(err, ErrRefused) {
			t.Errorf("%+v: got %v", q, err)
		}
	}
}

func TestPagesOfACommonWordHoldEveryTreeOnce(t *testing.T) {
	var records []label.Record
	for i := range many + 10 {
		records = append(records, mined(fmt.Sprint(i), "CWE-1", fmt.Sprint("drain pool p", i%(many/2)), "borrow funds"))
	}
	f, found := newFixture(t, records...), map[string]int{}
	for q, more := (Query{Words: "pool", CWE: "1", Limit: 400}), true; more; q.Offset += q.Limit {
		page, err := f.Search(t.Context(), q)
		check(t, err)
		for _, s := range page.Trees {
			found[s.ID]++
			want(t, found[s.ID], 1)
		}
		more = page.More
	}
	want(t, len(found), many/2)
}

func TestNearDuplicatesAreOfferedAndVagueTreesComeLast(t *testing.T) {
	near := mined("4", "CWE-319", "steal admin cookie", "sniff traffic")
	f := newFixture(t, sniffed, near, guessed, mined("5", "CWE-1", "exploit system", "change x"))
	offered, err := f.Duplicates(t.Context(), idOf(sniffed), 5)
	check(t, err)
	if len(offered) != 1 || offered[0].ID != idOf(near) {
		t.Errorf("offered %+v", offered)
	}
	if queue := f.goals(Query{Waiting: true}); !strings.HasSuffix(queue, "; Exploit system") {
		t.Errorf("the queue is %s", queue)
	}
}

func TestMiningAgainReplacesTreesAndKeepsReviews(t *testing.T) {
	ctx := t.Context()
	spare := mined("4", "CWE-1", "forge invoice", "edit total")
	f := newFixture(t, sniffed, guessed, spare)
	f.did(f.Accept(ctx, Request{Tree: idOf(sniffed)}))
	f.did(f.Edit(ctx, Request{Tree: idOf(guessed)}, review.Change{Op: review.Relabel, Node: "n2", Value: "Spray passwords"}))

	f.mine("v2", mined("1", "CWE-319", "steal login cookie", "sniff traffic", "read log"), mined("3", "CWE-307", "hijack mailbox", "phish owner"), mined("4", ""))
	accepted := f.tree(idOf(sniffed))
	want(t, sketch(accepted.Goal), "Steal login cookie×1 or(Sniff traffic×1, Read log×1)")
	want(t, accepted.Parts[0].Status, Accepted)
	want(t, accepted.Parts[0].Recheck, true)
	want(t, sketch(f.tree(idOf(guessed)).Goal), "Hijack mailbox×1 or(Spray passwords×1)")
	if _, err := f.Tree(ctx, idOf(spare)); !errors.Is(err, ErrNotFound) {
		t.Errorf("an unreviewed tree outlived its thread's text: %v", err)
	}
	want(t, f.goals(Query{Words: "invoice"}), "")

	f.did(f.Accept(ctx, Request{Tree: idOf(sniffed)}))
	want(t, f.goals(Query{Waiting: true}), "Hijack mailbox")
	f.mine("v3", mined("1", ""))
	want(t, f.goals(Query{Waiting: true, Status: "accepted"}), "Steal login cookie")
}

func TestAFullDiskLeavesTheBaseWhole(t *testing.T) {
	f := newFixture(t, sniffed)
	before := f.dump()
	check(t, f.write.exec(t.Context(), "PRAGMA max_page_count = 1")) // stops at the present size
	batch := Batch{Cursors: map[string]string{"forum": "later"}}
	for i := range 300 {
		batch.Records = append(batch.Records, mined(fmt.Sprint("more", i), "CWE-1", "forge invoice", "edit total"))
	}
	if _, err := f.Store(t.Context(), batch); err == nil || !strings.Contains(err.Error(), "disk is full") {
		t.Errorf("got %v", err)
	}
	cursor, err := f.Cursor(t.Context(), "forum")
	check(t, err)
	want(t, cursor+f.dump(), before)
}

func TestASecondWriterWaitsAndThenSaysWhy(t *testing.T) {
	first := newBase(t)
	second := openAt(t, first.path)
	check(t, second.write.exec(t.Context(), "PRAGMA busy_timeout = 20"))
	batch := Batch{Records: []label.Record{sniffed}}
	check(t, first.update(t.Context(), func(*txn) error {
		if _, err := second.Store(t.Context(), batch); !errors.Is(err, ErrBusy) {
			t.Errorf("got %v", err)
		}
		return nil
	}))
	_, err := second.Store(t.Context(), batch)
	check(t, err)
}

func TestADaysCVEsRelinkOnlyTheTreesThatTheyConcern(t *testing.T) {
	named := mined("4", "CWE-79", "deface page", "abuse CVE-2020-9001")
	worded := mined("5", "CWE-79", "poison frobnicator cache", "smuggle zorblax headers")
	f := newFixture(t, sniffed, guessed, named, worded)
	for i := range 200 {
		f.importCVE(fmt.Sprint("CVE-2019-", 1000+i), "2019-01-01", fmt.Sprintf("A flaw in product%d.", i), "")
	}
	check(t, f.Relink(t.Context()))
	// Relinking a tree would remove this.
	check(t, f.update(t.Context(), func(tx *txn) error {
		_, err := tx.exec("INSERT INTO links SELECT n, 'CVE-1999-0001', 1, 0 FROM trees")
		return err
	}))

	f.importCVE("CVE-2020-9001", "2020-03-11", "Something unlike the thread.", "")
	f.importCVE("CVE-2020-9002", "2020-03-21", "Something else.", sniffed.URL)
	f.importCVE("CVE-2020-9003", "2020-03-31", "They can smuggle zorblax headers and poison the frobnicator cache.", "")
	check(t, f.Relink(t.Context()))
	want(t, f.goals(Query{CVE: "CVE-1999-0001"}), "Hijack mailbox")
	for days, r := range map[int]label.Record{10: named, 20: sniffed, 30: worded} {
		want(t, f.tree(idOf(r)).Facts.DaysEarly, days)
	}

	check(t, f.update(t.Context(), func(tx *txn) error {
		_, err1 := tx.exec("UPDATE vulnerabilities SET rejected = 1 WHERE id = 'CVE-2020-9003'")
		_, err2 := tx.exec("UPDATE stale SET vulnerabilities = 1")
		return cmp.Or(err1, err2)
	}))
	check(t, f.Relink(t.Context()))
	want(t, f.tree(idOf(worded)).Facts.Novelty, "new")
	want(t, f.goals(Query{CVE: "CVE-1999-0001"}), "Hijack mailbox")

	for i := range 20 {
		f.importCVE(fmt.Sprint("CVE-2018-", 1000+i), "2018-01-01", "A flaw.", "")
	}
	check(t, f.Relink(t.Context()))
	want(t, f.goals(Query{CVE: "CVE-1999-0001"}), "")
}

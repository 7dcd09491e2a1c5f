package kb

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"synat/internal/catalog"
	"synat/internal/link"
	"synat/internal/review"
	"synat/internal/thread"
	"synat/internal/vuln"
	"synat/internal/words"
)

// A Query picks trees, with its values as people type them. Each field that is
// set must hold. A merged tree is picked by any one of its parts.
type Query struct {
	// IDs, if any, take the place of a search for Words.
	IDs []string
	// Words must all occur, or any of them if Any is set. A CWE, CAPEC or CVE id
	// among them acts as that field.
	Words string
	Any   bool
	CWE   string
	// CAPEC and CVE pick trees that name or match the entry.
	CAPEC, CVE string
	Stride     string
	// Status is a Status or "all". By default, rejected trees are left out.
	Status string
	// Waiting picks the review queue, the most readable first.
	Waiting bool
	// Novelty is "known", "early" or "new".
	Novelty string
	// Source is a thread's source, or "imported".
	Source string
	// Since and Until bound the thread's date, as YYYY, YYYY-MM or YYYY-MM-DD.
	Since, Until string
	// Limit is the most trees to return, or 0 for all, after Offset others.
	Limit, Offset int
}

// maxTerms is the most distinct words that one query may have.
const maxTerms = 200

// A filter is a query in SQL, as a condition on trees t.
type filter struct {
	where string
	args  []any
	terms []string
	// narrow is set if an index can list the trees that pass, which may be few.
	narrow bool
}

func (f *filter) and(condition string, args ...any) {
	f.where += " AND " + condition
	f.args = append(f.args, args...)
}

// Validate reports what is wrong with a query.
func (q Query) Validate() error {
	_, err := q.filter()
	return err
}

func (q Query) filter() (*filter, error) {
	f := &filter{where: "1"}
	err := cmp.Or(f.addWords(q.Words, q.Any), f.addID(catalog.CWE, q.CWE), f.addID(catalog.CAPEC, q.CAPEC), f.addID("CVE", q.CVE),
		f.addStatus(q.Status), f.addNovelty(q.Novelty), f.addDates(q.Since, q.Until), f.addStride(q.Stride))
	if q.Waiting {
		f.and("(status = 'pending' OR recheck)")
	}
	if q.Source != "" {
		f.and("source = ? COLLATE NOCASE", q.Source)
	}
	if q.Limit < 0 || q.Offset < 0 {
		err = errors.New("a limit or offset can't be negative")
	}
	if err != nil {
		return nil, refuse("%v", err)
	}
	return f, nil
}

func (f *filter) addWords(text string, anyWord bool) error {
	var rest []string
	for word := range strings.FieldsSeq(text) {
		kind, _, _ := strings.Cut(strings.ToUpper(word), "-")
		if isID := !anyWord && word != kind && slices.Contains([]string{catalog.CWE, catalog.CAPEC, "CVE"}, kind); !isID || f.addID(kind, word) != nil {
			rest = append(rest, word)
		}
	}
	text = strings.Join(rest, " ")
	f.terms = slices.Compact(slices.Sorted(slices.Values(words.Techniques().Fold(words.Stems(text)))))
	switch {
	case len(f.terms) > maxTerms:
		return fmt.Errorf("a search takes at most %d words", maxTerms)
	case len(f.terms) == 0 && text != "":
		f.and("0") // nothing but stop words, which aren't indexed
	}
	return nil
}

func (f *filter) addID(kind, id string) (err error) {
	switch {
	case id == "":
		return nil
	case kind != "CVE":
		id, err = catalog.ParseID(kind, id)
	case !vuln.IsCVE(vuln.NormalizeID(id)):
		err = fmt.Errorf("%q is not a CVE id, such as CVE-2021-44228", id)
	}
	if err != nil {
		return err
	}
	if kind == catalog.CWE {
		f.and("cwe = ?", id)
		f.narrow = true
	} else {
		f.and("n IN (SELECT tree FROM links WHERE id = ? AND score >= ?)", vuln.NormalizeID(id), link.Match)
		f.narrow = true
	}
	return nil
}

func (f *filter) addStride(text string) error {
	if text == "" {
		return nil
	}
	class, err := review.ParseStride(text)
	f.and("stride = ?", class)
	return err
}

func (f *filter) addStatus(text string) error {
	switch status := Status(strings.ToLower(text)); status {
	case "all":
	case "":
		f.and("status != 'rejected'")
	case Pending:
		f.and("status = 'pending'")
	case Accepted, Rejected:
		f.and("status != 'pending' AND status = ?", status) // the first half picks the index
		f.narrow = true
	default:
		return fmt.Errorf("%q is not a status: use pending, accepted, rejected or all", text)
	}
	return nil
}

func (f *filter) addNovelty(text string) error {
	switch strings.ToLower(text) {
	case "":
	case "new":
		f.and("novelty = ?", link.New)
	case "known":
		f.and("novelty = ?", link.Known)
	case "early":
		f.and("novelty > ?", link.Known)
	default:
		return fmt.Errorf("%q is not a novelty: use known, early or new", text)
	}
	return nil
}

func (f *filter) addDates(since, until string) error {
	if _, _, err := thread.Period(since, until); err != nil {
		return err
	}
	if since != "" || until != "" {
		// "~" sorts after every day of the year or month before it.
		f.and("created BETWEEN ? AND ?", cmp.Or(since, "0"), until+"~")
	}
	return nil
}

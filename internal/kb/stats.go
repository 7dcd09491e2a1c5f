package kb

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"synat/internal/catalog"
	"synat/internal/label"
	"synat/internal/link"
)

// Stats say what mining has added to the public catalogues and to a team's own
// trees, as the SynAT paper's Tables 8 and 9 do. Both tables count mined trees
// before they are merged.
type Stats struct {
	Threads int `json:"threads"`
	// Trees counts merged trees as one, and leaves out rejected ones.
	Trees    int               `json:"trees"`
	Mined    int               `json:"mined"`
	Imported int               `json:"imported"`
	Waiting  int               `json:"waiting"`
	Feeds    FeedStats         `json:"feeds"`
	Catalogs []catalog.Catalog `json:"catalogs"`
	// ByCWE has the most trees first, and leaves out rejected ones.
	ByCWE    []CWERow    `json:"by_cwe"`
	AllCWEs  CWERow      `json:"all_cwes"`
	ByStride []StrideRow `json:"by_stride"`
	// AllStrides includes trees of no class.
	AllStrides StrideRow `json:"all_strides"`
}

// A CWERow is a row of Table 8.
type CWERow struct {
	CWE   string    `json:"cwe,omitempty"`
	Name  string    `json:"name,omitempty"`
	Mined int       `json:"mined"`
	CVE   Novelties `json:"cve"`
	CAPEC Novelties `json:"capec"`
}

// Novelties count trees by how they stand to one catalogue.
type Novelties struct {
	Known int `json:"known"`
	Early int `json:"early"`
	New   int `json:"new"`
}

func (n *Novelties) add(novelty link.Novelty) {
	switch {
	case novelty > link.Known:
		n.Early++
	case novelty == link.Known:
		n.Known++
	case novelty == link.New:
		n.New++
	}
}

// A StrideRow is a row of Table 9.
type StrideRow struct {
	Stride   label.Stride `json:"stride,omitempty"`
	Imported int          `json:"imported"`
	Mined    int          `json:"mined"`
	Accepted int          `json:"accepted"`
	Rejected int          `json:"rejected"`
	// Added counts the accepted trees once merged, less those that joined an
	// imported one. Over Imported, it is the paper's increment ratio.
	Added int `json:"added"`
}

func (r *StrideRow) add(mined bool, status Status) {
	if !mined {
		r.Imported++
		return
	}
	r.Mined++
	switch status {
	case Accepted:
		r.Accepted++
	case Rejected:
		r.Rejected++
	case Pending:
	}
}

// Stats counts the base.
func (b *Base) Stats(ctx context.Context) (s Stats, err error) {
	if s.Feeds, err = b.FeedStats(ctx); err != nil {
		return s, err
	}
	err = b.view(ctx, func(t *txn) error {
		_, err := t.get(`SELECT (SELECT count(*) FROM threads),
			(SELECT count(*) FROM (SELECT DISTINCT cluster FROM trees WHERE status != 'rejected')),
			(SELECT count(DISTINCT cluster) FROM trees WHERE status = 'pending' OR recheck)`,
			into{&s.Threads, &s.Trees, &s.Waiting})
		var c catalog.Catalog
		s.Catalogs = []catalog.Catalog{}
		return cmp.Or(err, s.countTrees(t), s.countAdded(t),
			t.each("SELECT * FROM catalogs ORDER BY name DESC", into{&c.Name, &c.Version, &c.Date},
				func() error { s.Catalogs = append(s.Catalogs, c); return nil }))
	})
	return s, err
}

// countTrees fills both tables in one pass. SQLite would sort the trees for each.
func (s *Stats) countTrees(t *txn) error {
	for _, class := range label.Strides {
		s.ByStride = append(s.ByStride, StrideRow{Stride: class})
	}
	var cwe, class, status string
	var thread, cve, capec int64
	byCWE := map[string]*CWERow{}
	err := t.each("SELECT cwe, stride, status, thread, cve, capec FROM trees", into{&cwe, &class, &status, &thread, &cve, &capec}, func() error {
		s.inStride(class, func(row *StrideRow) { row.add(thread != 0, Status(status)) })
		if thread == 0 || Status(status) == Rejected {
			return nil
		}
		if byCWE[cwe] == nil {
			byCWE[cwe] = &CWERow{CWE: cwe}
		}
		for _, row := range []*CWERow{byCWE[cwe], &s.AllCWEs} {
			row.Mined++
			row.CVE.add(link.Novelty(cve))
			row.CAPEC.add(link.Novelty(capec))
		}
		return nil
	})
	s.Mined, s.Imported, s.ByCWE = s.AllStrides.Mined, s.AllStrides.Imported, []CWERow{}
	for _, row := range byCWE {
		if err == nil {
			row.Name, err = catalogName(t, row.CWE)
		}
		s.ByCWE = append(s.ByCWE, *row)
	}
	slices.SortFunc(s.ByCWE, func(a, b CWERow) int { return cmp.Or(cmp.Compare(b.Mined, a.Mined), strings.Compare(a.CWE, b.CWE)) })
	return err
}

func (s *Stats) countAdded(t *txn) error {
	var class string
	// SQLite takes the class from the row that has the greatest lead.
	return t.each("SELECT stride, max(lead) FROM trees NOT INDEXED WHERE status = 'accepted' GROUP BY cluster HAVING sum(thread = 0) = 0",
		into{&class, new(int64)}, func() error { s.inStride(class, func(row *StrideRow) { row.Added++ }); return nil })
}

// inStride counts something in a class's row, if it has one, and in the total.
func (s *Stats) inStride(class string, count func(*StrideRow)) {
	if i := slices.Index(label.Strides, label.Stride(class)); i >= 0 {
		count(&s.ByStride[i])
	}
	count(&s.AllStrides)
}

// ShortName returns the common name with which CWE ends a long one, in brackets.
func (r *CWERow) ShortName() string {
	if _, short, ok := strings.Cut(r.Name, "('"); ok {
		return strings.TrimSuffix(short, "')")
	}
	return r.Name
}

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

func (n *Novelties) add(novelty link.Novelty, count int) {
	switch {
	case novelty > link.Known:
		n.Early += count
	case novelty == link.Known:
		n.Known += count
	case novelty == link.New:
		n.New += count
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
		return cmp.Or(err, s.countCWEs(t), s.countStrides(t),
			t.each("SELECT * FROM catalogs ORDER BY name DESC", into{&c.Name, &c.Version, &c.Date},
				func() error { s.Catalogs = append(s.Catalogs, c); return nil }))
	})
	return s, err
}

func (s *Stats) countCWEs(t *txn) error {
	var cwe string
	var cve, capec link.Novelty
	var count int
	s.ByCWE = []CWERow{}
	err := t.each("SELECT cwe, min(cve, ?1), min(capec, ?1), count(*) FROM trees NOT INDEXED WHERE thread != 0 AND status != 'rejected' GROUP BY 1, 2, 3",
		into{&cwe, &cve, &capec, &count}, func() (err error) {
			if len(s.ByCWE) == 0 || s.ByCWE[len(s.ByCWE)-1].CWE != cwe {
				row := CWERow{CWE: cwe}
				row.Name, err = catalogName(t, cwe)
				s.ByCWE = append(s.ByCWE, row)
			}
			for _, row := range []*CWERow{&s.ByCWE[len(s.ByCWE)-1], &s.AllCWEs} {
				row.Mined += count
				row.CVE.add(cve, count)
				row.CAPEC.add(capec, count)
			}
			return err
		}, link.Known+1)
	slices.SortFunc(s.ByCWE, func(a, b CWERow) int { return cmp.Or(cmp.Compare(b.Mined, a.Mined), strings.Compare(a.CWE, b.CWE)) })
	return err
}

func (s *Stats) countStrides(t *txn) error {
	for _, class := range label.Strides {
		s.ByStride = append(s.ByStride, StrideRow{Stride: class})
	}
	var r StrideRow
	add := func() error {
		rows := []*StrideRow{&s.AllStrides}
		if i := slices.Index(label.Strides, r.Stride); i >= 0 {
			rows = append(rows, &s.ByStride[i])
		}
		for _, row := range rows {
			*row = StrideRow{row.Stride, row.Imported + r.Imported, row.Mined + r.Mined, row.Accepted + r.Accepted, row.Rejected + r.Rejected, row.Added + r.Added}
		}
		r = StrideRow{}
		return nil
	}
	err := cmp.Or(
		t.each(`SELECT stride, sum(thread = 0), sum(thread != 0), sum(thread != 0 AND status = 'accepted'), sum(thread != 0 AND status = 'rejected')
			FROM trees GROUP BY 1`, into{&r.Stride, &r.Imported, &r.Mined, &r.Accepted, &r.Rejected}, add),
		// SQLite takes the class from the row that has the greatest lead.
		t.each(`SELECT stride, count(*) FROM (
				SELECT stride, max(lead) FROM trees NOT INDEXED WHERE status = 'accepted' GROUP BY cluster HAVING sum(thread = 0) = 0)
			GROUP BY 1`, into{&r.Stride, &r.Added}, add))
	s.Mined, s.Imported = s.AllStrides.Mined, s.AllStrides.Imported
	return err
}

// ShortName returns the common name with which CWE ends a long one, in brackets.
func (r *CWERow) ShortName() string {
	if _, short, ok := strings.Cut(r.Name, "('"); ok {
		return strings.TrimSuffix(short, "')")
	}
	return r.Name
}

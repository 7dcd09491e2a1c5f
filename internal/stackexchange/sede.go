package stackexchange

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"synat/internal/input"
	"synat/internal/sheet"
)

const (
	// sedeLimit is the most rows that the Data Explorer returns.
	sedeLimit = 50_000
	// maxResults is what that many of the longest posts would take.
	maxResults = 2 << 30
)

// FindTable finds the header of Data Explorer results.
func FindTable(f *input.File) (*sheet.Table, bool) {
	return sheet.Find(f, func(h sheet.Header) bool {
		return h.Has("body", "questionbody") && h.Has("id", "questionid", "postid", "title", "questiontitle")
	})
}

// A layout says where a row keeps each column of one post, or -1.
type layout [columns]int

// layouts reads a header. A query that joins questions to answers puts both in
// one row, with "Answer" before the answer's columns, or with names that repeat.
func layouts(h sheet.Header) (first, joined layout) {
	for c, name := range columnNames {
		name = sheet.Key(name)
		first[c], joined[c] = h.Column(name, "question"+name, "post"+name), h.Column("answer"+name, "acceptedanswer"+name)
		if again := slices.Index(h[first[c]+1:], name); again >= 0 && joined[c] < 0 {
			joined[c] = first[c] + 1 + again
		}
	}
	if joined[colBody] < 0 {
		joined[colBody] = h.Column("answer", "acceptedanswer")
	}
	return first, joined
}

func (l *layout) row(cells sheet.Row, dates sheet.Dates) *row {
	r := row{dates: dates}
	for c, at := range l {
		if value := cells.Get(at); value != "NULL" {
			r.values[c] = []byte(value)
		}
	}
	return &r
}

// A results reads one file of the Data Explorer's.
type results struct {
	*Saved
	site          site
	siteColumn    int
	first, joined layout
	dates         sheet.Dates
	siteless      bool
}

// AddTable takes Data Explorer results, and yields what is wrong with them.
func (s *Saved) AddTable(f *input.File, table *sheet.Table) iter.Seq[error] {
	return func(yield func(error) bool) {
		f.Limit(maxResults)
		r := results{Saved: s, site: siteOf(s.Run, f), siteColumn: table.Column("site", "url", "link")}
		r.first, r.joined = layouts(table.Header)
		add := func(cells sheet.Row) bool {
			err := table.Fits(cells)
			if err == nil {
				err = r.add(cells)
			}
			return err == nil || yield(f.At(cells.Line, err))
		}
		// A spreadsheet writes 01/02/2024, which only the other rows can explain.
		var unclear []sheet.Row
		var spellings []string
		count := 0
		for cells, err := range table.Rows() {
			if err != nil {
				yield(fmt.Errorf("%s: %w", f.Name, err))
				return
			}
			count++
			created := cells.Get(r.first[colCreated])
			if _, err := parseISO(created); err != nil && created != "" {
				unclear = append(unclear, sheet.Row{Line: cells.Line, Cells: slices.Clone(cells.Cells)})
				spellings = append(spellings, created)
			} else if !add(cells) {
				return
			}
		}
		r.dates = sheet.NewDates(spellings)
		for _, cells := range unclear {
			if !add(cells) {
				return
			}
		}
		if count == sedeLimit {
			s.Run.Notef("%s has 50,000 rows, where the Data Explorer stops; split the query by date to get the rest", f.Name)
		}
		if r.siteless {
			noteNoSite(s.Run, f.Name)
		}
	}
}

func (r *results) add(cells sheet.Row) error {
	if len(cells.Cells) <= max(r.first[colBody], r.first[colID]) {
		return errors.New("the row has too few columns")
	}
	s := r.site
	if named := cells.Get(r.siteColumn); !strings.HasPrefix(named, "site:") {
		s = cmp.Or(siteNamed(named), s)
	}
	r.siteless = r.siteless || s == ""
	first := r.first.row(cells, r.dates)
	if first.skipped() {
		return nil
	}
	p := first.head(s)
	if first.rest(&p); first.err != nil {
		return first.err
	}
	if p.Parent == 0 && p.Title == "" && r.first[colTitle] >= len(cells.Cells) {
		return errors.New("the row is cut off")
	}
	p.spool(&r.posts)
	if p.Parent != 0 || cells.Get(r.joined[colBody]) == "" {
		return nil
	}
	joined := r.joined.row(cells, r.dates)
	answer := post{Site: s, ID: joined.number(colID), Parent: cmp.Or(p.ID, unknown)}
	if joined.rest(&answer); joined.err == nil {
		r.posts.Put(p.key(), cmp.Or(answer.ID, int64(cells.Line)), answer)
	}
	return joined.err
}

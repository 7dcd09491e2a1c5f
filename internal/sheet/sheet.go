// Package sheet reads tables as people and their programs save them: with
// commas, semicolons, tabs or bars, a title above the header, empty rows, and
// column names in any order and spelling.
package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"synat/internal/input"
)

// A Header is a row of column names, reduced to lower-case letters and digits:
// "CVE ID" is "cveid".
type Header []string

// Column returns the place of the first of the names that is present, or -1.
func (h Header) Column(names ...string) int {
	for _, name := range names {
		if i := slices.Index(h, name); i >= 0 {
			return i
		}
	}
	return -1
}

// Has reports whether any of the names is present.
func (h Header) Has(names ...string) bool { return h.Column(names...) >= 0 }

// A Table is a file whose header was found.
type Table struct {
	Header
	file      *input.File
	separator byte
	line      int // of the header
}

// Find looks in the start of a file, which it leaves unread, for the first row
// that isHeader accepts. The separator is the one that gives it most columns.
func Find(f *input.File, isHeader func(Header) bool) (*Table, bool) {
	var best *Table
	for _, separator := range []byte(",;\t|") {
		if header, line := firstRow(f, separator, isHeader); header != nil && (best == nil || len(header) > len(best.Header)) {
			best = &Table{header, f, separator, line}
		}
	}
	return best, best != nil
}

func firstRow(f *input.File, separator byte, accepts func(Header) bool) (header Header, line int) {
	s := splitter{r: bufio.NewReader(bytes.NewReader(f.Head())), separator: separator}
	for row, err := s.next(); err == nil; row, err = s.next() {
		header = header[:0]
		for _, cell := range row.Cells {
			header = append(header, Key(cell))
		}
		if accepts(header) {
			return header, row.Line
		}
	}
	return nil, 0
}

// Headless names the columns of a table in which Find took a row for the header.
// Rows then starts at the first one that isRow accepts, which may be an earlier one.
func (t *Table) Headless(names Header, isRow func(Header) bool) {
	_, line := firstRow(t.file, t.separator, isRow)
	t.Header, t.line = names, line-1
}

// Key reduces a name to its lower-case letters and digits.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// A Row is one row of a table. It is overwritten by the next.
type Row struct {
	Line  int
	Cells []string
}

// Get returns a cell's trimmed text, or "" if the row has no such column.
func (r Row) Get(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	cell := r.Cells[column]
	if !utf8.ValidString(cell) {
		cell, _ = charmap.Windows1252.NewDecoder().String(cell) // every byte decodes
	}
	return strings.TrimSpace(cell)
}

// Fits refuses a row with more cells than the header. Some may have moved into
// the wrong column, which a reader can't always tell from their content.
func (t *Table) Fits(row Row) error {
	if len(row.Cells) > len(t.Header) && slices.ContainsFunc(row.Cells[len(t.Header):], filled) {
		return fmt.Errorf("the row has more cells than the header: put quotation marks around those that hold %q", t.separator)
	}
	return nil
}

// filled is false for an empty cell, and for one of a Markdown table's rule.
func filled(cell string) bool { return strings.Trim(cell, " \t-:`") != "" }

// wide is the number of columns from which a table is taken for a program's
// work. People who type one leave out the last cells of a row.
const wide = 5

// Rows yields the rows below the header, less empty ones and repeats of the
// header. An error ends them. One comes last if the file stops within a row.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var header []string
		s, ragged := splitter{r: t.file.Reader, separator: t.separator}, len(t.Header) < wide
		for {
			row, err := s.next()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(Row{}, err)
				}
				return
			}
			if row.Line == t.line {
				header = slices.Clone(row.Cells)
			}
			if row.Line <= t.line || !slices.ContainsFunc(row.Cells, filled) || slices.Equal(row.Cells, header) {
				continue
			}
			short := len(row.Cells) < len(t.Header)
			if short && s.unended && !ragged {
				yield(Row{}, fmt.Errorf("line %d: the file is cut off within this row", row.Line))
				return
			}
			if ragged = ragged || short; !yield(row, nil) {
				return
			}
		}
	}
}

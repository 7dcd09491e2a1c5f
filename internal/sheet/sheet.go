// Package sheet reads tables as people and their programs save them: with
// commas, semicolons, tabs or bars, a title above the header, empty rows, and
// column names in any order and spelling.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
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
	separator rune
	line      int // of the header
}

// Find looks in the start of a file, which it leaves unread, for the first row
// that isHeader accepts. The separator is the one that gives it most columns.
func Find(f *input.File, isHeader func(Header) bool) (*Table, bool) {
	var best *Table
	for _, separator := range ",;\t|" {
		r := newReader(watch(bytes.NewReader(f.Head()), f.Head()), separator)
		for cells, err := r.Read(); err == nil; cells, err = r.Read() {
			header := make(Header, len(cells))
			for i, cell := range cells {
				header[i] = Key(cell)
			}
			if isHeader(header) {
				if best == nil || len(header) > len(best.Header) {
					line, _ := r.FieldPos(0)
					best = &Table{header, f, separator, line}
				}
				break
			}
		}
	}
	return best, best != nil
}

// Headless makes Rows start with the row that was taken for the header.
func (t *Table) Headless() { t.line-- }

// Key reduces a name to its lower-case letters and digits.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func newReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = separator, -1, true, true
	return reader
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

// Number reads a number with a decimal point or comma, or a percentage.
func Number(cell string) (float64, error) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(cell), "%")
	n, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(digits), ",", ".", 1), 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a number", cell)
	}
	if percent {
		n /= 100
	}
	return n, nil
}

// Rows yields the rows below the header, less empty ones and repeats of the
// header. An error ends them. One comes last if the file stops within a row.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var header []string
		var last shape
		ragged := false
		watched := watch(t.file, t.file.Head())
		r := newReader(watched, t.separator)
		for {
			cells, err := r.Read()
			if errors.Is(err, io.EOF) {
				if err = last.cutOff(watched, ragged || len(t.Header) < wide); err == nil {
					return
				}
			}
			if err != nil {
				yield(Row{}, err)
				return
			}
			line, _ := r.FieldPos(0)
			if line == t.line {
				header = slices.Clone(cells)
			}
			filled := slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, " \t-:`") != "" }) // not a Markdown rule
			if line <= t.line || !filled || slices.Equal(cells, header) {
				continue
			}
			ragged, last = ragged || last.short, shape{line, len(cells) < len(t.Header), strings.Contains(cells[len(cells)-1], "\n")}
			if !yield(Row{line, cells}, nil) {
				return
			}
		}
	}
}

// wide is the number of columns from which a table is taken for a program's
// work. People who type one leave out the last cells of a row.
const wide = 5

// A shape is what a row shows of being whole.
type shape struct {
	line             int
	short, multiline bool
}

func (s shape) cutOff(w *watcher, mayBeShort bool) error {
	unended := w.last != '\n' && w.last != '\r'
	switch {
	case w.quotes%2 == 1 && (s.short || s.multiline || unended):
		return fmt.Errorf("line %d: the file is cut off, or a quotation mark is never closed", s.line)
	case s.short && unended && !mayBeShort:
		return fmt.Errorf("line %d: the file is cut off within this row", s.line)
	}
	return nil
}

// A watcher notes what the lenient CSV reader passes over.
type watcher struct {
	io.Reader
	quotes int
	last   byte
	// bareCR is set if lines end in a carriage return alone, as on old Macs.
	bareCR bool
}

func watch(r io.Reader, head []byte) *watcher {
	end := bytes.IndexAny(head, "\r\n")
	return &watcher{Reader: r, bareCR: end >= 0 && head[end] == '\r' && !bytes.HasPrefix(bytes.TrimLeft(head[end:], "\r"), []byte("\n"))}
}

func (w *watcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if w.bareCR {
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	}
	if n > 0 {
		w.quotes, w.last = w.quotes+bytes.Count(p[:n], []byte{'"'}), p[n-1]
	}
	return n, err
}

package sheet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A splitter cuts text into rows and cells. encoding/csv either refuses the
// stray quotation marks that people type, or lets one swallow the next rows.
type splitter struct {
	r         *bufio.Reader
	separator byte
	lines     int
	cells     []string
	// unended is set once a line has had no line end.
	unended bool
}

// next returns a row, or io.EOF after the last.
func (s *splitter) next() (Row, error) {
	text, err := s.line()
	row := Row{Line: s.lines, Cells: s.cells[:0]}
	for more := true; more && err == nil; {
		var cell string
		if strings.HasPrefix(strings.TrimLeft(text, " "), `"`) {
			cell, text, more, err = s.quoted(text)
		} else {
			cell, text, more = strings.Cut(text, string(s.separator))
		}
		row.Cells = append(row.Cells, cell)
	}
	s.cells = row.Cells
	return row, err
}

func (s *splitter) line() (string, error) {
	text, err := s.r.ReadString('\n')
	if errors.Is(err, io.EOF) && text != "" {
		s.unended, err = true, nil
	}
	s.lines++
	return strings.TrimSuffix(text, "\n"), err
}

// quoted is [strings.Cut] for a cell that opens with a quotation mark. It ends
// at the first separator or line end that is outside any pair of them.
func (s *splitter) quoted(text string) (cell, rest string, more bool, err error) {
	var earlier strings.Builder
	first, open := s.lines, false
	for end := 0; ; end++ {
		switch {
		case !open && (end == len(text) || text[end] == s.separator):
			cell, more = strings.Trim(earlier.String()+text[:end], " "), end < len(text)
			if strings.HasSuffix(cell, `"`) {
				cell = strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`)
			} else if s.lines > first { // the mark that closed it opens another cell
				err = fmt.Errorf("line %d: a quotation mark is never closed", first)
			}
			return cell, text[min(end+1, len(text)):], more, err
		case end == len(text):
			earlier.WriteString(text + "\n")
			if text, err = s.line(); errors.Is(err, io.EOF) {
				err = fmt.Errorf("line %d: the file is cut off, or a quotation mark is never closed", first)
			}
			if end = -1; err != nil {
				return "", "", false, err
			}
		case text[end] == '"':
			open = !open
		}
	}
}

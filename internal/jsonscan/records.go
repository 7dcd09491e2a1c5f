package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"sync"

	"synat/internal/input"
)

// Records yields what decode makes of each record of a file: JSON Lines, or the
// lists and indented objects that an editor or jq makes of them. An error names
// the file and the line, and the rest still follow, unless the brackets or
// quotation marks of a list or an indented object are out of step. A record
// may have limit bytes, and decode may not keep them.
func Records[T any](f *input.File, limit int, decode func([]byte) (T, error)) iter.Seq2[T, error] {
	records, spread := f.Lines(limit), isSpread(f.Head())
	if spread {
		records = (&splitter{file: f, limit: limit, line: 1}).records
	}
	return func(yield func(T, error) bool) {
		count := 0
		for record, err := range records {
			var item T
			if count++; err == nil {
				if item, err = decode(record.Text); err != nil {
					err = place(f, record, err)
				}
				if err != nil && spread {
					err = fmt.Errorf("%w (record %d)", err, count) // A list may be all on one line.
				}
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

// place gives the very line of a syntax error, and else the record's first.
func place(f *input.File, record input.Line, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		record.Number += bytes.Count(record.Text[:min(int(syntax.Offset), len(record.Text))], []byte("\n"))
	}
	return f.At(record.Number, err)
}

var listStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[\s*[{[\]]`) })

// isSpread is false for JSON Lines, also where the first of them is broken.
func isSpread(head []byte) bool {
	head = bytes.TrimSpace(head)
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	if first, rest = bytes.TrimSpace(first), bytes.TrimLeft(rest, "\n"); !bytes.HasPrefix(first, []byte("{")) {
		return listStart().Match(head)
	}
	goesOn := bytes.HasSuffix(first, []byte("[")) || bytes.HasSuffix(first, []byte("},"))
	return len(rest) > 0 && (rest[0] != '{' || goesOn) && !json.Valid(first)
}

// A splitter finds records by their brackets, and leaves the rest of the syntax
// to their decoder. So a misplaced comma costs one record.
type splitter struct {
	file        *input.File
	limit, line int
	// lists counts those that are open around the records.
	lists int
	text  []byte
}

func (s *splitter) records(yield func(input.Line, error) bool) {
	for {
		c, _, err := s.file.ReadRune()
		record := input.Line{Number: s.line}
		switch {
		case errors.Is(err, io.EOF) && s.lists == 0:
			return
		case err != nil:
		case c == '\n':
			s.line++
		case c == ' ', c == '\t', c == ',', c == '\ufeff':
		case c == '[':
			s.lists++
		case c == ']' && s.lists > 0:
			s.lists--
		default:
			_ = s.file.UnreadRune() // It was just read.
			if record.Text, err = s.value(); err == nil && !yield(record, nil) {
				return
			}
		}
		if err != nil {
			yield(input.Line{}, s.file.At(record.Number, explain(err)))
			return
		}
	}
}

// value reads an object to its closing bracket, and anything else to its end.
func (s *splitter) value() ([]byte, error) {
	s.text = s.text[:0]
	depth, quoted, escaped := 0, false, false
	for len(s.text) <= s.limit {
		c, err := s.file.ReadByte()
		switch {
		case err != nil:
			return nil, err
		case quoted && c == '\n':
			return nil, fmt.Errorf("not valid JSON, and the rest is unread: a string in line %d is never closed", s.line)
		case quoted:
			quoted, escaped = escaped || c != '"', !escaped && c == '\\'
		case c == '"':
			quoted = true
		case c == '{', c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '\n' || c == ']' || c == '}'):
			if !json.Valid(s.text) {
				return nil, errors.New("not valid JSON, and the rest is unread: this is outside any record, so the brackets may not match")
			}
			return s.text, s.file.UnreadByte()
		case c == '}', c == ']':
			depth--
		case c == '\n':
			s.line++
		}
		if s.text = append(s.text, c); depth == 0 && s.text[0] == '{' {
			return s.text, nil
		}
	}
	return nil, fmt.Errorf("the record is larger than the limit of %d MB, and the rest is unread", s.limit>>20)
}

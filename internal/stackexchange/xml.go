package stackexchange

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"synat/internal/input"
)

// maxRow is far above the 30,000 characters (65,536 on some sites) of a post.
const maxRow = 16 << 20

var errCutOff = errors.New("the file is cut off")

// A table scans the rows of a dump's XML file. XML allows no "<" in a value, so
// each one starts a tag, and a damaged row can never swallow the next. That also
// makes this many times faster than a full parser.
type table struct {
	file *input.File
	root string
	// line is where the current tag starts, and lines is how many have ended.
	line, lines int
	tag, long   []byte
	closed      bool
	// err is what ended the file early.
	err error
}

// next moves to the next row, which may yet turn out to be damaged.
func (t *table) next() bool {
	for t.read() {
		switch {
		case bytes.HasPrefix(t.tag, []byte("row")):
			t.closed = false
			return true
		case bytes.HasPrefix(t.tag, []byte("!--")):
			for !bytes.Contains(t.tag, []byte("-->")) && t.read() { //nolint:revive // Reading is the work.
			}
		case bytes.HasPrefix(t.tag, []byte("/"+t.root)), bytes.HasPrefix(t.tag, []byte(t.root)) && bytes.Contains(t.tag, []byte("/>")):
			t.closed = true
		case t.line > 1 && !t.expected():
			return true
		}
	}
	if t.err == nil && !t.closed || errors.Is(t.err, io.ErrUnexpectedEOF) {
		t.err = errCutOff
	}
	return false
}

// expected reports whether a tag that is no row belongs in the file. Any other
// may be a row whose start is damaged.
func (t *table) expected() bool {
	for _, start := range []string{"?", "!", "/row", t.root} {
		if bytes.HasPrefix(t.tag, []byte(start)) {
			return true
		}
	}
	return !bytes.Contains(t.tag, []byte(`Id=`))
}

// read takes the text up to the next "<".
func (t *table) read() bool {
	if t.err != nil {
		return false
	}
	t.line, t.long = t.lines+1, t.long[:0]
	for {
		piece, err := t.file.ReadSlice('<')
		t.lines += bytes.Count(piece, []byte{'\n'})
		full := errors.Is(err, bufio.ErrBufferFull)
		if t.tag = piece; full || len(t.long) > 0 {
			if len(t.long) <= maxRow {
				t.long = append(t.long, piece...)
			}
			t.tag = t.long
		}
		switch {
		case full:
		case err == nil:
			return true
		case errors.Is(err, io.EOF):
			return bytes.IndexByte(t.tag, '>') >= 0 // Half a row is part of the cut.
		default:
			t.err = err
			return false
		}
	}
}

// row splits the current tag into values, which last until the next is read.
func (t *table) row() (r row) {
	r.escaped = true
	rest, isRow := bytes.CutPrefix(t.tag, []byte("row"))
	if len(rest) > maxRow {
		r.fail(fmt.Errorf("the row is larger than the limit of %d MB", maxRow>>20))
	}
	for isRow && r.err == nil {
		rest = trimSpace(rest)
		if bytes.HasPrefix(rest, []byte("/>")) || bytes.HasPrefix(rest, []byte(">")) {
			return r
		}
		equals := bytes.IndexByte(rest, '=')
		if equals < 0 {
			break
		}
		name, value := bytes.TrimSpace(rest[:equals]), trimSpace(rest[equals+1:])
		if len(value) == 0 || value[0] != '"' && value[0] != '\'' || bytes.IndexByte(name, '"') >= 0 {
			break
		}
		end := bytes.IndexByte(value[1:], value[0]) + 1
		if end == 0 {
			break
		}
		for c, known := range &columnNames {
			if string(name) == known {
				r.values[c] = value[1:end]
				break
			}
		}
		rest = value[end+1:]
	}
	r.fail(errors.New("the row is not well-formed XML"))
	return r
}

func trimSpace(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

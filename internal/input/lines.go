package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

// A Line is one line of a file, without the space around it.
type Line struct {
	// Number counts from 1.
	Number int
	// Text is overwritten by the next line.
	Text []byte
}

// mark is the byte order mark, which joining files leaves at the start of a line.
const mark = "\ufeff"

// Lines yields the lines that are not blank. One of more than limit bytes is
// an error, and the rest still follow. Errors name the file and the line.
func (f *File) Lines(limit int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		var text []byte
		for number := 1; ; number++ {
			text = text[:0]
			err := bufio.ErrBufferFull
			for errors.Is(err, bufio.ErrBufferFull) {
				var piece []byte
				if piece, err = f.ReadSlice('\n'); len(text) <= limit {
					text = append(text, piece...)
				}
			}
			line, more := Line{number, bytes.TrimSpace(bytes.TrimPrefix(text, []byte(mark)))}, true
			switch {
			case err != nil && !errors.Is(err, io.EOF):
				yield(Line{Number: number}, f.At(number, explain(err)))
			case len(text) > limit:
				more = yield(Line{Number: number}, f.At(number, tooLarge(int64(limit))))
			case len(line.Text) > 0:
				more = yield(line, nil)
			}
			if err != nil || !more {
				return
			}
		}
	}
}

// At puts the file's name and a line number before an error.
func (f *File) At(line int, err error) error {
	return fmt.Errorf("%s: line %d: %w", f.Name, line, err)
}

// lineEnds turns "\r\n", and the lone "\r" of old Macs, into "\n". It holds
// nothing back, as more may not come down a pipe until a line is answered.
type lineEnds struct {
	io.Reader
	afterCR bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	out := p[:0]
	for rest := p[:n]; len(rest) > 0; {
		if l.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var line []byte
		line, rest, l.afterCR = bytes.Cut(rest, []byte("\r"))
		if out = append(out, line...); l.afterCR {
			out = append(out, '\n')
		}
	}
	return len(out), err
}

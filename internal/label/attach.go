package label

import (
	"errors"
	"hash/crc32"

	"synat/internal/thread"
)

// Detached reports whether the record holds labels without their text, as those
// on text that may not be passed on do.
func (r *Record) Detached() bool { return r.Title+r.Question+r.Answer == "" }

// Attach gives a detached record its thread, and its spans their text.
func (r *Record) Attach(t thread.Thread) error {
	if r.Checksum != 0 && r.Checksum != crc32.ChecksumIEEE([]byte(t.Title+t.Question+t.Answer)) {
		return errors.New("the text is not the one that was labelled")
	}
	r.Thread, r.Checksum = t, 0
	for _, span := range r.spans() {
		if 0 <= span.Start && span.Start <= span.End && span.End <= len(t.Text(span.Part)) {
			*span = t.Span(span.Part, span.Start, span.End)
		}
	}
	return r.Check()
}

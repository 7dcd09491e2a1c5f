package label

import (
	"bytes"
	"encoding/json"
	"io"

	"synat/internal/safe"
)

// Write writes the record as one line of the labelled format, in which a list
// is never null.
func (r *Record) Write(w io.Writer) error {
	line := *r
	line.Events = append([]Event{}, r.Events...)
	line.AchievedBy = append([]Gate{}, r.AchievedBy...)
	line.Mitigations = append([]Mitigation{}, r.Mitigations...)
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(line); err != nil {
		return err
	}
	_, err := w.Write(safe.JSON(encoded.Bytes()))
	return err
}

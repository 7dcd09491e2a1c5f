package label

import (
	"encoding/json"
	"io"
)

// Write writes the record as one line of the labelled format, in which a list
// is never null.
func (r *Record) Write(w io.Writer) error {
	line := *r
	line.Events = append([]Event{}, r.Events...)
	line.AchievedBy = append([]Gate{}, r.AchievedBy...)
	line.Mitigations = append([]Mitigation{}, r.Mitigations...)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(line)
}

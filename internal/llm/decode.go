package llm

import (
	"encoding/json"
	"fmt"
	"strings"
)

// decode reads the object in a reply. Without an enforced schema, models put
// their thoughts before it and a code fence around it.
func decode[T any](text string, schema json.RawMessage) (value T, err error) {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		if _, after, thought := strings.Cut(text, "</think>"); thought {
			text = after
		}
	}
	var object json.RawMessage
	var fields map[string]json.RawMessage
	if json.NewDecoder(strings.NewReader(text[max(strings.IndexByte(text, '{'), 0):])).Decode(&object) != nil || json.Unmarshal(object, &fields) != nil {
		return value, fmt.Errorf("%w: it is not a JSON object", ErrBadReply)
	}
	// Some other object would decode as an empty reply, which means "nothing found".
	var form struct{ Required []string }
	if err := json.Unmarshal(schema, &form); err != nil {
		return value, fmt.Errorf("the schema: %w", err)
	}
	if len(form.Required) > 0 && fields[form.Required[0]] == nil {
		return value, fmt.Errorf("%w: it lacks %q", ErrBadReply, form.Required[0])
	}
	if json.Unmarshal(object, &value) != nil {
		return value, fmt.Errorf("%w: it does not follow the schema", ErrBadReply)
	}
	return value, nil
}

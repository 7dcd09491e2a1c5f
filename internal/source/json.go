package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"synat/internal/input"
)

var errNotUTF8 = errors.New("the text is not UTF-8: save the file in that encoding")

// The first line may be the broken one, so the second is asked too.
var jsonStart = pattern(`^(?:[\s[]*\{\s*"|.*\s*\n\{.*"question")`)

func isJSON(f *input.File) bool {
	ext := f.Ext()
	return ext == ".jsonl" || ext == ".ndjson" || ext == ".json" && bytes.IndexAny(bytes.TrimSpace(f.Head()), "[{") == 0 || jsonStart(f.Head())
}

// unmarshal is json.Unmarshal with errors in the format's own terms.
func unmarshal(data []byte, into any) error {
	// The decoder would mend such bytes, and so move every later offset.
	if !utf8.Valid(data) {
		return errNotUTF8
	}
	err := json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("a JSON %s, where an object should be", wrong.Value)
		}
		kinds := map[reflect.Kind]string{
			reflect.String: "a string", reflect.Int: "a whole number", reflect.Float64: "a number",
			reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
		}
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return fmt.Errorf("%q is a JSON %s, and should be %s", field, wrong.Value, kinds[wrong.Type.Kind()])
	}
	if err != nil {
		return fmt.Errorf("broken JSON: %w", err)
	}
	return nil
}

package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"synat/internal/input"
)

var errNotUTF8 = errors.New("the text is not UTF-8: save the file in that encoding")

var (
	// The first line may be the broken one, so the second is asked too.
	jsonStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\s*(?:\[\s*)?\{\s*"|.*\s*\n\{.*"question")`)
	})
	// A list, or an object that is indented over several lines.
	spreadStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(?:\[\s*[{[\]]|\{\s*\n\s*")`) })
)

func isJSON(f *input.File) bool {
	ext := f.Ext()
	return ext == ".jsonl" || ext == ".ndjson" || ext == ".json" && bytes.IndexAny(bytes.TrimSpace(f.Head()), "[{") == 0 || jsonStart().Match(f.Head())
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

// decodeAll decodes each object of a file of JSON Lines, of a list, or of a
// series of indented objects.
func decodeAll[T any](f *input.File, decode func([]byte) (T, error)) iter.Seq2[T, error] {
	objects, unit := f.Lines(maxEncoded), "line"
	if spreadStart().Match(f.Head()) {
		objects, unit = spreadObjects(f), "record"
	}
	return func(yield func(T, error) bool) {
		for object, err := range objects {
			var item T
			if err == nil {
				if item, err = decode(object.Text); err != nil {
					err = fmt.Errorf("%s: %s %d: %w", f.Name, unit, object.Number, err)
				}
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

// spreadObjects stops at broken syntax, as it has no line end to resume from.
func spreadObjects(f *input.File) iter.Seq2[input.Line, error] {
	return func(yield func(input.Line, error) bool) {
		inList := bytes.TrimSpace(f.Head())[0] == '['
		allowance := &io.LimitedReader{R: f, N: maxEncoded}
		decoder := json.NewDecoder(allowance)
		if inList {
			_, _ = decoder.Token() // The bracket just seen.
		}
		for number := 1; ; number++ {
			allowance.N = maxEncoded
			var object json.RawMessage
			var err error
			if inList && !decoder.More() {
				_, err = decoder.Token()
				inList = err != nil
			}
			if err == nil {
				err = decoder.Decode(&object)
			}
			switch {
			case err != nil && allowance.N == 0:
				err = fmt.Errorf("%s: record %d: larger than the limit of %d MB", f.Name, number, maxEncoded>>20)
			case errors.Is(err, io.EOF) && !inList:
				return
			case err != nil:
				err = fmt.Errorf("%s: record %d: broken JSON, and the rest is unread: %w", f.Name, number, err)
			}
			if !yield(input.Line{Number: number, Text: object}, err) || err != nil {
				return
			}
		}
	}
}

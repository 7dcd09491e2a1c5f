package treeio

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"synat/internal/input"
	"synat/internal/safe"
	"synat/internal/tree"
)

// Version numbers the JSON format. It rises when a field changes its meaning
// or goes, not when one is added.
const Version = 1

type jsonTree struct {
	Version int `json:"version"`
	*tree.Tree
}

type jsonEncoder struct{ out *bufio.Writer }

func newJSON(out *bufio.Writer, _ Options) encoder { return jsonEncoder{out} }

func (e jsonEncoder) tree(t *tree.Tree) error {
	text, err := json.Marshal(jsonTree{Version, t})
	if err != nil {
		return err
	}
	e.out.Write(append(safe.JSON(text), '\n'))
	return nil
}

func (jsonEncoder) end() error { return nil }

// readJSON reads JSON Lines, and also the indented objects or the array that
// an editor or jq makes of them.
func readJSON(f *input.File, yield func(tree.Tree, error) bool) {
	first, rest, _ := bytes.Cut(bytes.TrimSpace(f.Head()), []byte("\n"))
	continues := len(rest) > 0 && rest[0] != '{' && !json.Valid(first)
	if continues || bytes.HasPrefix(first, []byte("[")) {
		readJSONDocument(f, yield)
		return
	}
	for line, err := range f.Lines(maxFile) {
		var t tree.Tree
		if err == nil {
			if t, err = parseJSON(line.Text); err != nil {
				err = f.At(line.Number, err)
			}
		}
		if !yield(t, err) {
			return
		}
	}
}

func readJSONDocument(f *input.File, yield func(tree.Tree, error) bool) {
	text, err := f.Bytes(maxFile)
	if err != nil {
		yield(tree.Tree{}, err)
		return
	}
	at := func(offset int64, err error) error { return f.At(1+bytes.Count(text[:offset], []byte("\n")), err) }
	decoder := json.NewDecoder(bytes.NewReader(text))
	array := bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	if array {
		_, _ = decoder.Token() // the bracket just seen
	}
	for decoder.More() {
		var record json.RawMessage
		if err := decoder.Decode(&record); err != nil {
			offset := decoder.InputOffset()
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(bytes.TrimLeft(text[offset:], ","), new(any))); ok {
				offset += syntax.Offset
			}
			yield(tree.Tree{}, at(offset, fmt.Errorf("not valid JSON: %w", err)))
			return
		}
		t, err := parseJSON(record)
		if err != nil {
			err = at(decoder.InputOffset()-int64(len(record)), err)
		}
		if !yield(t, err) {
			return
		}
	}
	_, err = decoder.Token()
	if array && err == nil {
		_, err = decoder.Token()
	} else if array {
		err = io.ErrUnexpectedEOF
	}
	if !errors.Is(err, io.EOF) {
		yield(tree.Tree{}, at(decoder.InputOffset(), errors.New("not valid JSON: the brackets do not match")))
	}
}

func parseJSON(record []byte) (tree.Tree, error) {
	var t tree.Tree
	parsed := jsonTree{Version: Version, Tree: &t}
	err := json.Unmarshal(record, &parsed)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("not a tree: %s cannot be a JSON %s", cmp.Or(strings.NewReplacer("Tree.", "", "Belief.", "", "Credit.", "").Replace(wrong.Field), "a record"), wrong.Value)
	} else if err != nil {
		err = fmt.Errorf("not valid JSON: %w", err)
	}
	if parsed.Version != Version {
		err = fmt.Errorf("the tree is in version %d of the format, and this synat reads version %d", parsed.Version, Version)
	}
	if err != nil {
		return tree.Tree{}, err
	}
	if err := admit(&t); err != nil {
		return tree.Tree{}, err
	}
	return t, nil
}

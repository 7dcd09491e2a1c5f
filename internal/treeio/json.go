package treeio

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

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

// labelKey never matches within a string, where quotation marks are escaped.
var labelKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"label"\s*:\s*"[^"]`) })

// checkLabels finds the nodes that a misspelt key would lose without a word.
func checkLabels(t *tree.Tree, record []byte) error {
	found := 0
	for n := range t.Walk() {
		if n.Label != "" {
			found++
		}
	}
	var raw struct{ Goal json.RawMessage }
	_ = json.Unmarshal(record, &raw) // It has been decoded once.
	if stated := len(labelKey().FindAllIndex(raw.Goal, -1)); stated > found {
		return fmt.Errorf(`%d of its labels are in no node: nodes go under "children" and "mitigations", each named once`, stated-found)
	}
	if found == 0 && !t.Lone() {
		return errors.New(`no node has a "label"`)
	}
	return nil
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
	return t, checkLabels(&t, record)
}

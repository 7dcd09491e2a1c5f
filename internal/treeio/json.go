package treeio

import (
	"bufio"
	"encoding/json"

	"synat/internal/tree"
)

// Version numbers the JSON format. It rises when a field changes its meaning
// or goes, not when one is added.
const Version = 1

type jsonTree struct {
	Version int `json:"version"`
	*tree.Tree
}

type jsonEncoder struct{ *json.Encoder }

func newJSON(out *bufio.Writer, _ Options) encoder { return jsonEncoder{json.NewEncoder(out)} }

func (e jsonEncoder) tree(t *tree.Tree) error { return e.Encode(jsonTree{Version, t}) }

func (jsonEncoder) end() error { return nil }

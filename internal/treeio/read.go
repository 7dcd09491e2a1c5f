package treeio

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"sync"

	"synat/internal/input"
	"synat/internal/jsonscan"
	"synat/internal/tree"
)

// maxRecord is the most bytes of an ADTool file, or of one tree as JSON.
const maxRecord = 64 << 20

var (
	adtoolRoot = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^(\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*<(ad|sand)tree[\s/>]`)
	})
	jsonGoal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"goal"\s*:\s*\{`) })
)

// Detect reports whether the start of a file is that of our JSON or of ADTool's XML.
func Detect(head []byte) bool {
	return adtoolRoot().Match(head) || bytes.IndexAny(bytes.TrimSpace(head), "{[") == 0 && jsonGoal().Match(head)
}

// Read yields the trees in a file of our JSON or of ADTool's XML. Each is valid,
// and has ids: a tree that came without one gets it from its content. An error
// names the file and the place, and after a bad JSON record the rest still follow.
func Read(f *input.File) iter.Seq2[tree.Tree, error] {
	return func(yield func(tree.Tree, error) bool) {
		head := bytes.TrimSpace(f.Head())
		if !bytes.HasPrefix(head, []byte("<")) {
			jsonscan.Records(f, maxRecord, parseJSON)(yield)
			return
		}
		trees, err := readADTool(f)
		if err != nil {
			yield(tree.Tree{}, fmt.Errorf("%s: %w", f.Name, err))
		}
		for _, t := range trees {
			if !yield(t, nil) {
				return
			}
		}
	}
}

// admit checks a tree from outside, and gives it what it may leave out.
func admit(t *tree.Tree) error {
	if err := t.Validate(); err != nil {
		return err
	}
	for n := range t.Walk() {
		if len(n.Children) == 0 {
			n.Gate, n.Ordered = "", false
		} else if n.Gate != tree.And {
			n.Gate, n.Ordered = tree.Or, false
		}
	}
	t.Number()
	if t.ID == "" {
		content, err := json.Marshal(t.Goal)
		if err != nil {
			return fmt.Errorf("naming the tree: %w", err)
		}
		sum := sha256.Sum256(content)
		t.ID = hex.EncodeToString(sum[:6])
	}
	return nil
}

package treeio

import (
	"bufio"
	"fmt"
	"strings"

	"synat/internal/safe"
	"synat/internal/tree"
)

type textEncoder struct{ out *bufio.Writer }

func newText(out *bufio.Writer, _ Options) encoder { return textEncoder{out} }

func (e textEncoder) tree(t *tree.Tree) error {
	for node, at := range t.Walk() {
		fmt.Fprintln(e.out, strings.Repeat("  ", at.Depth)+safe.Line(node.Label), node.Gate)
	}
	return nil
}

func (textEncoder) end() error { return nil }

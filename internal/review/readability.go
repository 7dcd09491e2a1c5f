// Package review holds what a reviewer does with a tree: judge how readable it
// is, edit it, and turn it back into labels to train on.
package review

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"synat/internal/merge"
	"synat/internal/tree"
	"synat/internal/words"
)

// Readability says how well a tree can be understood without its thread, from
// 0 to 1. A vague goal spoils a tree whatever its methods are, and a
// technique that readers know by name helps them most.
func Readability(t *tree.Tree) float64 {
	var sum, methods, mitigated, technique float64
	for n, at := range t.Walk() {
		if at.Defence != t.Defence {
			mitigated = 1
			continue
		}
		if len(words.Techniques().Find(words.Stems(n.Label))) > 0 {
			technique = 1
		}
		if at.Depth > 0 && !n.IsGroup() {
			sum += clarity(n)
			methods++
		}
	}
	rest := 0.2 + 0.4*sum/max(methods, 1) + 0.25*technique + 0.1*min(methods, 3)/3 + 0.05*mitigated
	return math.Round(100*clarity(t.Goal)*rest) / 100
}

// clarity says how well one node reads alone.
func clarity(n *tree.Node) float64 {
	meaning := merge.Meaning(n.Label)
	concrete := len(slices.DeleteFunc(slices.Clone(meaning), merge.Vague))
	var score float64
	switch {
	case slices.ContainsFunc(meaning, words.IsTechnique), concrete > 0 && len(meaning) > 1:
		score = 1
	case len(meaning) > 1: // "change value"
		score = 0.65
	case concrete > 0: // "spam"
		score = 0.55
	default: // "exploit"
		score = 0.25
	}
	fields := strings.Fields(n.Label)
	for _, word := range fields {
		if isObscure(word) {
			score *= 0.75
		}
	}
	score *= min(1, 10/float64(max(len(fields), 1)))
	if n.Doubtful || n.Link.Doubtful {
		score *= 0.85
	}
	return score
}

// isObscure reports whether a word means something only within its thread: a
// pronoun, a variable or a scrap of code.
func isObscure(word string) bool {
	switch strings.ToLower(word) {
	case "it", "them", "this", "these", "those", "something", "anything", "stuff", "thing", "things", "above", "following":
		return true
	case "a":
		return false
	}
	return len(word) == 1 || len(word) > 30 || strings.ContainsAny(word, `[]{}<>=$^|\_`) || strings.Contains(word, "()") ||
		!strings.ContainsFunc(word, unicode.IsLetter)
}

package advise

import (
	"testing"

	"synat/internal/tree"
)

func TestOnlyUpgrades(t *testing.T) {
	for advice, want := range map[string]bool{
		"Patch": true, "Apply the fixes.": true, "Version 1.7": true, "Upgrade Log4j to 2.17.1": true,
		"Require TLS 1.2": false, "Block 127.0.0.1 too": false, "Update the session id": false, "HSTS": false,
	} {
		if onlyUpgrades(advice) != want {
			t.Errorf("%q: want %v", advice, want)
		}
	}
}

func TestOppositeAdviceStaysApart(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"Use MD5 hashes", "Don’t use MD5 hashes"}:              1,
		{"Use MD5 hashes", "DON'T USE MD5 HASHES"}:              1,
		{"Use MD5 hashes", "Stop using MD5 hashes"}:             1,
		{"Turn on debug mode", "Turn off debug mode"}:           1,
		{"Disable escaping", "Never disable escaping"}:          1,
		{"Run with root rights", "Run without root rights"}:     1,
		{"Validate before decoding", "Validate after decoding"}: 1,
		{"Never use MD5 hashes", "Don’t use MD5 hashes"}:        2,
		{"Disable debug mode", "Always disable the debug mode"}: 2,
	} {
		var trees []tree.Tree
		for _, text := range pair {
			trees = append(trees, tree.Tree{ID: text, Goal: &tree.Node{Label: "Attack", Mitigations: []*tree.Node{{Label: text}}}})
		}
		if got := len(fromTrees(trees, nil)[0].Sources); got != want {
			t.Errorf("%q: the first has %d sources", pair, got)
		}
	}
}

package web

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/label"
	"synat/internal/tree"
)

func TestRunsKeepTheTextAndEveryMark(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const text = "abcdefghijklmnopqrstuvwxyz"
		stretch := func() (int, int) {
			start := rapid.IntRange(0, len(text)-1).Draw(t, "start")
			return start, rapid.IntRange(start+1, len(text)).Draw(t, "end")
		}
		from, to := stretch()
		var marks []mark
		for _, key := range "ABCDE" {
			start, end := stretch()
			marks = append(marks, mark{start, end, string(key), "trigger"})
		}
		runs := runsOf(text, from, to, marks)
		for _, m := range append(marks, mark{start: from, end: to}) {
			var got strings.Builder
			for _, r := range runs {
				if strings.Contains(r.Keys, m.key) {
					got.WriteString(r.Text)
				}
			}
			if start := max(from, m.start); got.String() != text[start:max(start, min(to, m.end))] {
				t.Fatalf("%v covers %q", m, got.String())
			}
		}
	})
}

func TestWordsThatHaveMovedAreNotMarked(t *testing.T) {
	trees := tree.Synthesize(sniffed)
	for _, question := range []string{"Short.", "Edited. " + sniffed.Question} {
		edited := label.Record{Thread: sniffed.Thread}
		edited.Question, edited.Answer = question, ""
		if marks := marksIn(&edited.Thread, trees); len(marks) > 0 {
			t.Errorf("%q has the marks %v", question, marks)
		}
	}
}

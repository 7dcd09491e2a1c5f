package svm_test

import (
	"slices"
	"testing"

	"synat/internal/svm"
	"synat/internal/thread"
)

func TestAdaptingAddsWordsAndKeepsOldOnes(t *testing.T) {
	example := func(text string, class int) svm.Example {
		return svm.Example{Thread: &thread.Thread{Question: text}, Class: class}
	}
	first := svm.Train(nil, 3, []svm.Example{example("the script runs", 0), example("the query leaks", 1), example("the buffer overflows", 2)})
	adapted := svm.Train(first, 3, []svm.Example{example("the gremlin", 1)})
	for text, want := range map[string]int{"Scripts!": 0, "a QUERY": 1, "overflowing": 2, "gremlins": 1} {
		logits := adapted.Logits(&thread.Thread{Title: text})
		if got := slices.Index(logits, slices.Max(logits)); got != want {
			t.Errorf("%q is of class %d, want %d", text, got, want)
		}
	}
}

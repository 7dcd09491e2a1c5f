package words

import (
	"slices"
	"strings"
)

// A Thesaurus knows phrases that mean the same, and one term for each meaning.
type Thesaurus struct {
	// phrases are listed by their first stem, the longest first.
	phrases map[string][]phrase
}

type phrase struct {
	stems []string
	term  string
}

// NewThesaurus takes, for each term, its phrases with commas between them.
func NewThesaurus(meanings map[string]string) *Thesaurus {
	t := &Thesaurus{map[string][]phrase{}}
	for term, list := range meanings {
		for text := range strings.SplitSeq(list, ",") {
			stems := Stems(text)
			t.phrases[stems[0]] = append(t.phrases[stems[0]], phrase{stems, term})
		}
	}
	for _, phrases := range t.phrases {
		slices.SortFunc(phrases, func(a, b phrase) int {
			if len(a.stems) != len(b.stems) {
				return len(b.stems) - len(a.stems)
			}
			return strings.Compare(a.term, b.term)
		})
	}
	return t
}

// Fold replaces each phrase by its term.
func (t *Thesaurus) Fold(stems []string) []string { return t.scan(stems, true) }

// Find returns only the terms of the phrases.
func (t *Thesaurus) Find(stems []string) []string { return t.scan(stems, false) }

func (t *Thesaurus) scan(stems []string, keepOthers bool) (terms []string) {
next:
	for len(stems) > 0 {
		for _, p := range t.phrases[stems[0]] {
			if n := len(p.stems); n <= len(stems) && slices.Equal(p.stems, stems[:n]) {
				terms, stems = append(terms, p.term), stems[n:]
				continue next
			}
		}
		if keepOthers {
			terms = append(terms, stems[0])
		}
		stems = stems[1:]
	}
	return terms
}

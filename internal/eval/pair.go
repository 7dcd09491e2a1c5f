package eval

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"synat/internal/label"
	"synat/internal/thread"
)

const (
	minStem = 3
	maxStem = 6
)

var (
	fillers = []string{
		"a", "an", "the", "of", "to", "in", "on", "at", "for", "from", "by", "with", "and", "or", "s",
		"his", "her", "their", "your", "my", "our", "its", "any", "other", "attack", "attacks",
	}
	endings = []string{"ing", "ion", "ed", "es", "e", "s"}
)

// Stems returns the distinct stems of a span's words, sorted, without filler
// words. A nil span has none.
func Stems(span *thread.Span) []string {
	if span == nil {
		return nil
	}
	var stems []string
	between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(span.Text), between) {
		if !slices.Contains(fillers, word) {
			stems = append(stems, stem(word))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

func stem(word string) string {
	for _, ending := range endings {
		if rest, ok := strings.CutSuffix(word, ending); ok && utf8.RuneCountInString(rest) >= minStem {
			word = rest
			break
		}
	}
	letters := []rune(word)
	return string(letters[:min(len(letters), maxStem)])
}

// ShareStem reports whether two spans have a stem in common, which is when a
// predicted target or instrument counts as right.
func ShareStem(a, b *thread.Span) bool { return shared(Stems(a), Stems(b)) > 0 }

func shared(a, b []string) (n int) {
	for _, stem := range a {
		if slices.Contains(b, stem) {
			n++
		}
	}
	return n
}

// A Match is a gold event and the predicted one that stands for it, each as an
// index into its list.
type Match struct{ Gold, Predicted int }

// Pair matches events one to one, best first and then in order. A thread often
// states one action twice while its label points at one mention, so wording
// counts as well as place.
func Pair(gold, predicted []label.Event) []Match {
	type candidate struct {
		Match
		likeness float64
	}
	var ranked []candidate
	theirs := wordings(predicted)
	for g, ours := range wordings(gold) {
		for p := range theirs {
			if likeness := ours.likeness(theirs[p]); likeness > 0 {
				ranked = append(ranked, candidate{Match{g, p}, likeness})
			}
		}
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	var matches []Match
	goldTaken, predictedTaken := make([]bool, len(gold)), make([]bool, len(predicted))
	for _, c := range ranked {
		if !goldTaken[c.Gold] && !predictedTaken[c.Predicted] {
			goldTaken[c.Gold], predictedTaken[c.Predicted] = true, true
			matches = append(matches, c.Match)
		}
	}
	return matches
}

type wording struct {
	place           thread.Span
	trigger, target []string
}

func wordings(events []label.Event) []wording {
	all := make([]wording, len(events))
	for i, event := range events {
		all[i] = wording{event.Trigger, Stems(&event.Trigger), Stems(event.Target)}
	}
	return all
}

// likeness is 3 for the same place, 1 for the same words and 0 for no match.
// The share of target stems in common is added to the first two.
func (a wording) likeness(b wording) float64 {
	common := shared(a.target, b.target)
	share := float64(common) / float64(max(1, len(a.target)+len(b.target)-common))
	switch {
	case a.place.Overlaps(b.place):
		return 3 + share
	case shared(a.trigger, b.trigger) > 0 && (common > 0 || len(a.target) == 0 || len(b.target) == 0):
		return 1 + share
	}
	return 0
}

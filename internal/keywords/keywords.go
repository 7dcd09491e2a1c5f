// Package keywords is the baseline that the model is measured against: it finds
// events by a list of attack words, and links them by the words between them.
package keywords

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"synat/internal/label"
	"synat/internal/thread"
)

// The longest spans, in words.
const (
	maxArgument = 5
	maxAdvice   = 10
)

// marks end a phrase.
const marks = `,.;:?!()["`

// Extractor is a [label.Extractor]. It needs no set-up, and gives no confidences.
type Extractor struct{}

// Version implements [label.Extractor].
func (Extractor) Version() string { return "keywords-1" }

// Extract implements [label.Extractor].
func (Extractor) Extract(_ context.Context, t thread.Thread) (label.Record, error) {
	f := finder{Record: label.Record{Thread: t}, ids: map[string]int{}, parent: map[int]int{}}
	for _, span := range t.Sentences() {
		s := newSentence(span)
		f.addEvents(s)
		f.addAdvice(s)
	}
	// An action that nothing else explains is most often what the technique gains.
	if main := slices.IndexFunc(f.Events, isTechnique); main >= 0 {
		for _, e := range slices.Backward(f.Events) {
			if !isTechnique(e) && f.parent[e.ID] == 0 {
				f.link(e.ID, f.Events[main].ID, false)
			}
		}
	} else if n := len(f.Events); n > 1 {
		f.link(f.Events[n-1].ID, f.Events[n-2].ID, false)
	}
	return f.Record, nil
}

func isTechnique(e label.Event) bool {
	return lexicon()[stem(strings.Join(newSentence(e.Trigger).words, " "))].kind == technique
}

// Scope returns the sentences that hold a keyword.
func (Extractor) Scope(_ context.Context, t thread.Thread) ([]thread.Span, error) {
	return slices.DeleteFunc(t.Sentences(), func(span thread.Span) bool { return len(newSentence(span).mentions()) == 0 }), nil
}

// A sentence is cut into words, in lower case, and marks that end a phrase.
type sentence struct {
	thread.Span
	words  []string
	places [][2]int
}

func newSentence(span thread.Span) sentence {
	s, start := sentence{Span: span}, -1
	add := func(from, to int) {
		s.words, s.places = append(s.words, strings.ToLower(span.Text[from:to])), append(s.places, [2]int{from, to})
	}
	for i, r := range span.Text + " " {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '\'' && start >= 0 {
			if start < 0 {
				start = i
			}
			continue
		}
		if start >= 0 {
			add(start, i)
		}
		if start = -1; strings.ContainsRune(marks, r) {
			add(i, i+1)
		}
	}
	return s
}

// span covers the words from one index up to another, or is nil for none.
func (s sentence) span(from, to int) *thread.Span {
	if from >= to {
		return nil
	}
	start, end := s.places[from][0], s.places[to-1][1]
	return &thread.Span{Part: s.Part, Start: s.Start + start, End: s.Start + end, Text: s.Text[start:end]}
}

func isMark(word string) bool { return strings.ContainsAny(word, marks) }

// nounPhrase returns the words from an index to the next boundary.
func (s sentence) nounPhrase(from int) *thread.Span {
	for from < len(s.words) && articles.has(s.words[from]) {
		from++
	}
	to := from
	for to < min(len(s.words), from+maxArgument) && !isMark(s.words[to]) && !boundaries.has(s.words[to]) {
		to++
	}
	return s.span(from, to)
}

// A mention is a keyword at the words from one index up to another.
type mention struct {
	keyword
	stem     string
	from, to int
}

func (s sentence) mentions() (found []mention) {
	attacked := slices.ContainsFunc(s.words, attackers.has)
	for from := 0; from < len(s.words); from++ {
		for to := min(from+maxKeyword, len(s.words)); to > from; to-- {
			name := stem(strings.Join(s.words[from:to], " "))
			k := lexicon()[name]
			isNoun := from > 0 && articles.has(s.words[from-1])
			if k.kind == technique || !isNoun && (k.kind == hostile || k.kind == plain && attacked) {
				found, from = append(found, mention{k, name, from, to}), to-1
				break
			}
		}
	}
	return found
}

// A finder gathers one thread's labels.
type finder struct {
	label.Record
	// ids holds each keyword's event, so that a repeated one adds no other.
	ids    map[string]int
	parent map[int]int
}

func (f *finder) addEvents(s sentence) {
	mentions := s.mentions()
	for i, m := range mentions {
		if f.ids[m.stem] == 0 {
			f.ids[m.stem] = len(f.Events) + 1
			f.Events = append(f.Events, event(s, m, f.ids[m.stem]))
			f.CWE, f.Stride = cmp.Or(f.CWE, m.cwe), cmp.Or(f.Stride, m.stride)
		}
		if i == 0 {
			continue
		}
		before, after := f.ids[mentions[i-1].stem], f.ids[m.stem]
		switch between := s.words[mentions[i-1].to:m.from]; {
		case len(between) > 0 && between[len(between)-1] == "or":
			f.link(f.parent[before], after, false)
		case len(between) > 0 && between[len(between)-1] == "and" && f.parent[before] != 0:
			f.link(f.parent[before], after, true)
		case slices.ContainsFunc(between[max(0, len(between)-3):], means.has):
			f.link(before, after, false)
		case slices.ContainsFunc(between, ends.has):
			f.link(after, before, false)
		}
	}
}

func event(s sentence, m mention, id int) label.Event {
	e := label.Event{ID: id, Trigger: *s.span(m.from, m.to)}
	object := m.to
	if object < len(s.words) && slices.Contains([]string{"to", "on", "in", "against"}, s.words[object]) {
		object++
	}
	if m.kind != technique || object > m.to {
		e.Target = s.nounPhrase(object)
	}
	clause := s.words[m.to:min(len(s.words), m.to+maxAdvice)]
	if i := slices.IndexFunc(clause, tools.has); i >= 0 {
		e.Instrument = s.nounPhrase(m.to + i + 1)
	}
	return e
}

// link makes step a way to goal, or a part of its last way. Each event gets one
// parent at most, and never one from below itself.
func (f *finder) link(goal, step int, joint bool) {
	if goal == 0 || f.parent[step] != 0 {
		return
	}
	for above := goal; above != 0; above = f.parent[above] {
		if above == step {
			return
		}
	}
	f.parent[step] = goal
	i := slices.IndexFunc(f.AchievedBy, func(g label.Gate) bool { return g.Event == goal })
	if i < 0 {
		f.AchievedBy = append(f.AchievedBy, label.Gate{Event: goal, Ways: [][]int{{step}}})
	} else if ways := f.AchievedBy[i].Ways; joint {
		ways[len(ways)-1] = append(ways[len(ways)-1], step)
	} else {
		f.AchievedBy[i].Ways = append(f.AchievedBy[i].Ways, []int{step})
	}
}

// addAdvice takes an order such as "Use…" or "you should use…" to counter the
// event last found.
func (f *finder) addAdvice(s sentence) {
	if len(f.Events) == 0 {
		return
	}
	for from, word := range s.words {
		if defences.has(word) && (from == 0 || adviceCue.has(s.words[from-1])) {
			to := from
			for to < min(len(s.words), from+maxAdvice) && !isMark(s.words[to]) {
				to++
			}
			f.Mitigations = append(f.Mitigations, label.Mitigation{Span: *s.span(from, to), Counters: len(f.Events)})
			return
		}
	}
}

package tree

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sort"
	"strings"

	"synat/internal/label"
	"synat/internal/phrase"
	"synat/internal/thread"
)

const (
	// maxCopies bounds the nodes and evidence spent on writing out shared
	// methods again, which could otherwise double with each level.
	maxCopies = 5000
	// maxChain is the depth, in actions, at which a chain goes on in a tree of its own.
	maxChain = 40
)

// Synthesize builds a record's trees, the largest first. An action that serves
// no other is a goal, and one that nothing serves either is a [Tree.Lone] tree.
// A method that serves several parents stands under each of them.
//
// A tree's id depends only on its thread's source and id and on the words of
// its goal, so it outlasts edits elsewhere in the thread.
func Synthesize(r label.Record) []Tree {
	if len(r.Events) == 0 {
		return nil
	}
	actions := actionsOf(&r)
	b := builder{thread: &r.Thread, sentences: r.Sentences(), built: map[*action]*Node{}, open: map[*action]bool{}}
	serves := map[*action]bool{}
	for _, a := range actions {
		for _, s := range slices.Concat(a.ways...) {
			serves[s.action] = true
		}
	}
	var trees []Tree
	sizes, uses := map[*Node]int{}, map[phrase.Key]int{}
	plant := func(goal *action) {
		for b.goals = []*action{goal}; len(b.goals) > 0; b.goals = b.goals[1:] {
			key := b.goals[0].key
			key.Kind, key.Instrument = "", ""
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %d", r.Source, r.ID, key.Action, key.Target, uses[key]))
			uses[key]++
			t := Tree{
				ID: hex.EncodeToString(sum[:6]), Title: r.Title, Goal: b.node(b.goals[0]),
				CWE: r.CWE, CWEBelief: r.CWEBelief, Stride: r.Stride, StrideBelief: r.StrideBelief,
			}
			t.Number()
			for _, at := range t.Walk() {
				if !at.Defence {
					sizes[t.Goal]++
				}
			}
			trees = append(trees, t)
		}
	}
	for _, a := range actions {
		if !serves[a] {
			plant(a)
		}
	}
	// Given labels may hold a cycle, which has no goal until it is cut.
	for _, a := range actions {
		if b.built[a] == nil {
			plant(a)
		}
	}
	slices.SortStableFunc(trees, func(a, b Tree) int { return cmp.Compare(sizes[b.Goal], sizes[a.Goal]) })
	return trees
}

type builder struct {
	thread    *thread.Thread
	sentences []thread.Span
	// goals wait for a tree.
	goals []*action
	// built holds each action's first node.
	built map[*action]*Node
	// open holds the actions from the goal down to the one being built.
	open   map[*action]bool
	copies int
}

func (b *builder) node(a *action) *Node {
	first := b.built[a]
	if first != nil && len(b.open) > 0 {
		if b.copies += len(a.mentions) + len(a.mitigations); b.copies > maxCopies {
			return &Node{Label: first.Label, Belief: first.Belief, Evidence: []Evidence{first.Evidence[0]}}
		}
	}
	n := &Node{Label: phrase.Event(b.thread, a.mentions[0]), Belief: a.mentions[0].Belief, Mitigations: b.mitigations(a)}
	for _, event := range a.mentions {
		n.Belief = stronger(n.Belief, event.Belief)
		evidence := b.evidence(event.Trigger)
		evidence.Target, evidence.Instrument = event.Target, event.Instrument
		n.Evidence = append(n.Evidence, evidence)
	}
	b.built[a] = cmp.Or(first, n)
	if len(b.open) < maxChain {
		b.open[a] = true
		b.addWays(n, a)
		delete(b.open, a)
	} else if first == nil && len(a.ways) > 0 {
		b.goals = append(b.goals, a)
	}
	return n
}

func (b *builder) addWays(n *Node, a *action) {
	var ways [][]*Node
	for _, way := range a.ways {
		var steps []*Node
		for _, s := range way {
			if !b.open[s.action] {
				child := b.node(s.action)
				child.Link = s.link
				steps = append(steps, child)
			}
		}
		if len(steps) > 0 {
			ways = append(ways, steps)
		}
	}
	if len(ways) == 1 && len(ways[0]) > 1 {
		n.Gate, n.GateBelief, n.Children = And, a.gate, ways[0]
		return
	}
	for _, steps := range ways {
		n.Gate = Or
		if len(steps) > 1 {
			steps = []*Node{{Gate: And, GateBelief: a.gate, Children: steps}}
		}
		n.Children = append(n.Children, steps[0])
	}
	if len(ways) > 1 {
		n.GateBelief = a.gate
	}
}

func (b *builder) mitigations(a *action) (nodes []*Node) {
	said := map[string]*Node{}
	for _, mitigation := range a.mitigations {
		advice := phrase.Advice(b.thread, mitigation.Span)
		n := said[strings.ToLower(advice)]
		if n == nil {
			n = &Node{Label: advice, Belief: mitigation.Belief}
			said[strings.ToLower(advice)] = n
			nodes = append(nodes, n)
		}
		n.Belief = stronger(n.Belief, mitigation.Belief)
		n.Evidence = append(n.Evidence, b.evidence(mitigation.Span))
	}
	return nodes
}

// evidence places a span in its sentence, and credits the post that holds it.
func (b *builder) evidence(span thread.Span) Evidence {
	t := b.thread
	e := Evidence{Thread: t.ID, Source: t.Source, URL: t.URL, Created: t.Created, Credit: t.Credit, Sentence: span, Span: span}
	part := slices.Index(thread.Parts, span.Part)
	i := sort.Search(len(b.sentences), func(i int) bool {
		s := b.sentences[i]
		return cmp.Or(cmp.Compare(slices.Index(thread.Parts, s.Part), part), cmp.Compare(s.End, span.Start)) > 0
	})
	if i < len(b.sentences) && b.sentences[i].Overlaps(span) {
		last := i
		for last+1 < len(b.sentences) && b.sentences[last+1].Overlaps(span) {
			last++
		}
		e.Sentence = t.Span(span.Part, b.sentences[i].Start, b.sentences[last].End)
	}
	if i := sort.Search(len(t.Answers), func(i int) bool { return t.Answers[i].Start > span.Start }); i > 0 && span.Part == thread.Answer {
		post := t.Answers[i-1]
		e.URL, e.Credit = cmp.Or(post.URL, t.URL), post.Credit
		e.Licence = cmp.Or(post.Licence, t.Licence)
	}
	return e
}

package review

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"synat/internal/catalog"
	"synat/internal/label"
	"synat/internal/phrase"
	"synat/internal/thread"
	"synat/internal/tree"
)

// An Op is a kind of change.
type Op string

// The kinds of change, by what their Value holds.
const (
	// Relabel, Add and Mitigate take a label for the node, for a new method of
	// it or for a new mitigation. "trigger | target | instrument" marks an
	// event's parts, as the thread words them.
	Relabel  Op = "label"
	Add      Op = "add"
	Mitigate Op = "mitigate"
	// SetGate takes "and" or "or".
	SetGate Op = "gate"
	// Move takes the id of the new parent.
	Move Op = "move"
	// Remove takes nothing, and removes all below the node too.
	Remove Op = "remove"
	// SetCWE and SetStride take a class, and no node.
	SetCWE    Op = "cwe"
	SetStride Op = "stride"
)

// A Change is one step of an edit.
type Change struct {
	Op    Op     `json:"op"`
	Node  string `json:"node,omitempty"`
	Value string `json:"value,omitempty"`
}

func (c Change) String() string {
	return strings.Join(strings.Fields(string(c.Op)+" "+c.Node+" "+c.Value), " ")
}

// Apply makes one change to a tree. New words become evidence where one of the
// tree's threads holds them.
func Apply(t *tree.Tree, c Change, threads []thread.Thread) error {
	var err error
	switch c.Op {
	case SetCWE:
		t.CWE, err = catalog.ParseID(catalog.CWE, c.Value)
		t.CWEBelief = label.Belief{}
	case SetStride:
		t.Stride, err = ParseStride(c.Value)
		t.StrideBelief = label.Belief{}
	default:
		err = applyToNode(t, c, threads)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	t.Number()
	return t.Validate()
}

// Replace gives a tree the nodes and class of another. Not every file holds
// evidence or a class, so those stay where the other lacks them.
func Replace(t *tree.Tree, other tree.Tree) {
	evidence := map[string][]tree.Evidence{}
	for n := range t.Walk() {
		if evidence[n.Label] == nil {
			evidence[n.Label] = n.Evidence
		}
	}
	t.Goal, t.Domains, t.Defence = other.Goal.Clone(), other.Domains, other.Defence
	for n := range t.Walk() {
		if len(n.Evidence) == 0 {
			n.Evidence = slices.Clone(evidence[n.Label])
		}
	}
	t.Number()
	SpellClass(&other)
	if other.CWE != "" && other.CWE != t.CWE {
		t.CWE, t.CWEBelief = other.CWE, label.Belief{}
	}
	if other.Stride != "" && other.Stride != t.Stride {
		t.Stride, t.StrideBelief = other.Stride, label.Belief{}
	}
}

// SpellClass writes the CWE and STRIDE class of a tree from outside as searches
// do. What is neither stays as it is.
func SpellClass(t *tree.Tree) {
	if cwe, err := catalog.ParseID(catalog.CWE, t.CWE); err == nil {
		t.CWE = cwe
	}
	if class, err := ParseStride(string(t.Stride)); err == nil {
		t.Stride = class
	}
}

// ParseStride takes a STRIDE class, or the start of one.
func ParseStride(text string) (label.Stride, error) {
	start := strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(strings.TrimSpace(text)))
	for _, class := range label.Strides {
		if start != "" && strings.HasPrefix(string(class), start) {
			return class, nil
		}
	}
	return "", fmt.Errorf("%q is not a STRIDE class: use one of %s, or its first letter", text, label.Strides)
}

func applyToNode(t *tree.Tree, c Change, threads []thread.Thread) error {
	n, at := t.Find(c.Node)
	if n == nil {
		return noNode(t, c.Node)
	}
	switch c.Op {
	case Relabel:
		return word(n, c.Value, threads)
	case Add:
		method := &tree.Node{}
		attach(n, method, false)
		return word(method, c.Value, threads)
	case Mitigate:
		mitigation := &tree.Node{}
		attach(n, mitigation, true)
		return word(mitigation, c.Value, threads)
	case SetGate:
		gate := tree.Gate(strings.ToLower(c.Value))
		if gate != tree.And && gate != tree.Or || len(n.Children) == 0 {
			return errors.New(`a gate is "and" or "or", on a node that has methods`)
		}
		n.Gate, n.GateBelief, n.Ordered = gate, label.Belief{}, false
	case Move:
		parent, to := t.Find(c.Value)
		if parent == nil {
			return noNode(t, c.Value)
		}
		for below := range n.Walk() {
			if below == parent {
				return errors.New("a node can't be moved under itself")
			}
		}
		n.Link = label.Belief{}
		detach(at.Parent, n)
		attach(parent, n, at.Defence != to.Defence)
		prune(t.Goal, nil)
	case Remove:
		if at.Parent == nil {
			return errors.New("the goal can't be removed: reject the tree instead")
		}
		detach(at.Parent, n)
		prune(t.Goal, nil)
	default:
		return errors.New("no such kind of change")
	}
	return nil
}

// noNode gives an example, as the ids of a merged tree have a prefix.
func noNode(t *tree.Tree, id string) error {
	return fmt.Errorf("the tree has no node %q: its ids are like the goal's, %q", id, t.Goal.ID)
}

func attach(parent, n *tree.Node, counters bool) {
	if counters {
		parent.Mitigations = append(parent.Mitigations, n)
		return
	}
	parent.Children = append(parent.Children, n)
	if parent.Gate == "" {
		parent.Gate = tree.Or
	}
}

func detach(parent, n *tree.Node) {
	is := func(other *tree.Node) bool { return other == n }
	parent.Children, parent.Mitigations = slices.DeleteFunc(parent.Children, is), slices.DeleteFunc(parent.Mitigations, is)
}

// Without takes some evidence out of a tree, with the nodes that rest on it alone.
func Without(t *tree.Tree, gone func(tree.Evidence) bool) { prune(t.Goal, gone) }

// prune drops evidence and emptied groups, and reports whether n should go too.
func prune(n *tree.Node, gone func(tree.Evidence) bool) bool {
	attested := len(n.Evidence) > 0
	if gone != nil {
		n.Evidence = slices.DeleteFunc(n.Evidence, gone)
	}
	below := func(child *tree.Node) bool { return prune(child, gone) }
	n.Children, n.Mitigations = slices.DeleteFunc(n.Children, below), slices.DeleteFunc(n.Mitigations, below)
	if len(n.Children) > 0 {
		return false
	}
	n.Tidy()
	return n.Label == "" || attested && len(n.Evidence) == 0
}

// word gives a node its label. A node that has evidence keeps it as it is,
// unless the text marks the parts of the event.
func word(n *tree.Node, text string, threads []thread.Thread) error {
	parts := make([]string, 3)
	for i, part := range strings.SplitN(text, " | ", len(parts)) {
		parts[i] = strings.Join(strings.Fields(part), " ")
	}
	if parts[0] == "" {
		return errors.New("the label is empty")
	}
	n.Label, n.Belief = parts[0], label.Belief{}
	marked := strings.Contains(text, " | ")
	if !marked && len(n.Evidence) > 0 {
		return nil
	}
	for i := range threads {
		th := &threads[i]
		event, ok := findEvent(th, parts)
		if !ok {
			continue
		}
		if marked {
			n.Label = phrase.Event(th, event)
		}
		found := tree.Synthesize(label.Record{Thread: *th, Events: []label.Event{event}})[0].Goal.Evidence
		others := slices.DeleteFunc(n.Evidence, func(e tree.Evidence) bool { return from(e, th) })
		n.Evidence = slices.Concat(found, others)
		return nil
	}
	if marked {
		return errors.New("no thread of this tree has those words: copy them exactly, or give a plain label")
	}
	return nil
}

func from(e tree.Evidence, th *thread.Thread) bool { return e.Thread == th.ID && e.Source == th.Source }

// findEvent looks for a trigger, target and instrument, best all in one sentence.
func findEvent(th *thread.Thread, parts []string) (best label.Event, ok bool) {
	sentences, most := th.Sentences(), -1
	for _, sentence := range sentences {
		trigger := findWords(parts[0], sentence)
		if trigger == nil {
			continue
		}
		event, near, whole := label.Event{ID: 1, Trigger: *trigger}, 0, true
		for i, argument := range []**thread.Span{&event.Target, &event.Instrument} {
			if *argument = findWords(parts[i+1], sentence); *argument != nil {
				near++
			} else if parts[i+1] != "" {
				*argument = findWords(parts[i+1], sentences...)
				whole = whole && *argument != nil
			}
		}
		if whole && near > most {
			best, most = event, near
		}
	}
	return best, most >= 0
}

// findWords returns the first place of some words, or nil.
func findWords(text string, sentences ...thread.Span) *thread.Span {
	for span := range phrase.Places(text, sentences...) {
		return &span
	}
	return nil
}

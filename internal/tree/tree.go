// Package tree holds attack trees, and builds them from events and relations.
package tree

import (
	"synat/internal/label"
	"synat/internal/thread"
)

// A Tree is a goal and the methods that reach it.
type Tree struct {
	ID string `json:"id"`
	// Title is that of the thread, or the name of an imported file.
	Title        string       `json:"title,omitempty"`
	Goal         *Node        `json:"goal"`
	CWE          string       `json:"cwe,omitempty"`
	CWEBelief    label.Belief `json:"cwe_belief,omitzero"`
	Stride       label.Stride `json:"stride,omitempty"`
	StrideBelief label.Belief `json:"stride_belief,omitzero"`
}

// A Gate says whether a node needs one of its children or all of them.
type Gate string

// The gates.
const (
	Or  Gate = "or"
	And Gate = "and"
)

// A Node is a goal, a method or a mitigation. A node without a label groups
// the steps of one way under an AND gate, where its parent has other ways too.
type Node struct {
	// ID is unique within the tree.
	ID    string `json:"id"`
	Label string `json:"label"`
	// Belief is in the node itself.
	label.Belief
	// Link is the belief that the node serves its parent.
	Link label.Belief `json:"link,omitzero"`
	// Gate is empty on a node without children.
	Gate       Gate         `json:"gate,omitempty"`
	GateBelief label.Belief `json:"gate_belief,omitzero"`
	Children   []*Node      `json:"children,omitempty"`
	// Mitigations counter this node. Theirs, in turn, are counter-attacks.
	Mitigations []*Node    `json:"mitigations,omitempty"`
	Evidence    []Evidence `json:"evidence,omitempty"`
}

// Evidence is the place in a thread that a node came from.
type Evidence struct {
	Thread  string `json:"thread"`
	Source  string `json:"source,omitempty"`
	URL     string `json:"url,omitempty"`
	Created string `json:"created,omitempty"`
	thread.Credit
	Sentence thread.Span `json:"sentence"`
	// Span is an event's trigger, or a mitigation's words.
	Span       thread.Span  `json:"span"`
	Target     *thread.Span `json:"target,omitempty"`
	Instrument *thread.Span `json:"instrument,omitempty"`
}

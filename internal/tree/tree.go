// Package tree holds attack trees, and builds them from events and relations.
package tree

import (
	"strings"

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
	// Links and Facts are added by the knowledge base.
	Links []Link `json:"links,omitempty"`
	Facts Facts  `json:"facts,omitzero"`
	// Defence is set on an imported tree whose goal is the defender's.
	Defence bool `json:"defence,omitempty"`
	// Domains are the measures, such as cost, of an imported tree's Values.
	Domains []Domain `json:"domains,omitempty"`
}

// A Link ties a tree to an entry of a public catalogue.
type Link struct {
	// ID is such as "CAPEC-66" or "CVE-2021-44228".
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Score says how close the match is, from 0 to 1.
	Score float64 `json:"score,omitempty"`
	// Named is set where the thread itself gives the id.
	Named bool `json:"named,omitempty"`
}

// Facts are what a knowledge base knows of a tree.
type Facts struct {
	// Status is the outcome of review.
	Status string `json:"status,omitempty"`
	// Novelty is "known", "early" or "new".
	Novelty string `json:"novelty,omitempty"`
	// DaysEarly is how long an early tree's thread came before its match.
	DaysEarly int `json:"days_early,omitempty"`
	// Readability runs from 0, for a vague tree, to 1.
	Readability float64 `json:"readability,omitempty"`
	// Revision changes whenever the tree or its review does.
	Revision string `json:"revision,omitempty"`
}

// A Domain is a measure that ADTool computes over a tree.
type Domain struct {
	ID    string   `json:"id"`
	Class string   `json:"class"`
	Tools []string `json:"tools,omitempty"`
	Range string   `json:"range,omitempty"`
}

// A Value is a node's figure in one domain.
type Value struct {
	Domain   string `json:"domain"`
	Category string `json:"category,omitempty"`
	Value    string `json:"value"`
}

// A Gate says whether a node needs one of its children or all of them.
type Gate string

// The gates.
const (
	Or  Gate = "or"
	And Gate = "and"
)

// UnmarshalText takes a gate in any letter case, as people type it.
func (g *Gate) UnmarshalText(text []byte) error {
	*g = Gate(strings.ToLower(string(text)))
	return nil
}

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
	// Ordered is set on an imported AND gate whose steps come in sequence.
	Ordered  bool    `json:"ordered,omitempty"`
	Children []*Node `json:"children,omitempty"`
	// Mitigations counter this node. Theirs, in turn, are counter-attacks.
	Mitigations []*Node    `json:"mitigations,omitempty"`
	Evidence    []Evidence `json:"evidence,omitempty"`
	// Note and Values come with imported trees.
	Note   string  `json:"note,omitempty"`
	Values []Value `json:"values,omitempty"`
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

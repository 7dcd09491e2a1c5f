// Package synat turns security discussions into attack trees.
//
// Most programs call [New] once, and then [Extractor.Extract] for each thread.
// [Open] and [Read] get threads from files, and [Write] writes trees in any of
// the command's formats. Nothing here uses the network.
package synat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"synat/internal/embedded"
	"synat/internal/extract"
	"synat/internal/input"
	"synat/internal/keywords"
	"synat/internal/label"
	"synat/internal/pipeline"
	"synat/internal/source"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/treeio"
)

type (
	// A Thread is a Title, a Question (or report) and an Answer in plain text,
	// with its origin. Only the question is needed.
	Thread = thread.Thread
	// A Credit says who wrote a text and on what terms it may be quoted.
	Credit = thread.Credit
	// A Span is a stretch of one part of a thread. Offsets count UTF-8 bytes.
	Span = thread.Span
	// A Tree is a Goal and the methods that reach it.
	Tree = tree.Tree
	// A Node is a goal, a method or a mitigation. One without a Label groups the
	// steps of one way, where its parent has other ways too.
	Node = tree.Node
	// Evidence is the sentence, and the words in it, that a node came from.
	Evidence = tree.Evidence
	// A Belief is how far to trust a node, a link or a gate.
	Belief = label.Belief
	// A Gate says whether a node needs one of its children or all of them.
	Gate = tree.Gate
)

// The gates.
const (
	Or  = tree.Or
	And = tree.And
)

// ErrNotEnglish is the error for a thread in another language.
var ErrNotEnglish = errors.New("not in English")

// An Extractor finds the attack trees in threads. It is safe for concurrent use.
type Extractor struct{ labeller label.Extractor }

// New returns an extractor on the embedded model, as the synat command uses.
func New() (*Extractor, error) { return extractorOn(embedded.Model()) }

// Load returns an extractor on a model folder that 'synat train' wrote.
func Load(dir string) (*Extractor, error) { return extractorOn(extract.Load(dir)) }

func extractorOn(model *extract.Model, err error) (*Extractor, error) {
	if err != nil {
		return nil, err
	}
	return &Extractor{model}, nil
}

// Keywords returns the baseline extractor, which matches words and patterns.
func Keywords() *Extractor { return &Extractor{keywords.Extractor{}} }

// A Result is what one thread says about attacks, which may be nothing.
type Result struct {
	Thread Thread
	// Trees come largest first.
	Trees []Tree
	// Lone holds, each as a tree of its own, the events linked to no other.
	Lone []Tree
}

// Extract finds the trees in one thread. Pass markup through [FromHTML] or
// [FromMarkdown] first.
func (e *Extractor) Extract(ctx context.Context, t Thread) (Result, error) {
	result := Result{Thread: t}
	if err := source.Prepare(&t, "text"); err != nil {
		return result, fmt.Errorf("thread %s: %w", t.ID, err)
	}
	record, err := pipeline.Label(ctx, e.labeller, t)
	if err != nil {
		return result, err
	}
	if len(record.Events) == 0 && t.Foreign() {
		return result, fmt.Errorf("thread %s: %w", t.ID, ErrNotEnglish)
	}
	for _, found := range tree.Synthesize(record) {
		if found.Lone() {
			result.Lone = append(result.Lone, found)
		} else {
			result.Trees = append(result.Trees, found)
		}
	}
	return result, nil
}

// ExtractAll is [Extractor.Extract] for a stream, on all cores, in order and in
// bounded memory. An error takes its thread's place, and the rest still follow.
func (e *Extractor) ExtractAll(ctx context.Context, threads iter.Seq2[Thread, error]) iter.Seq2[Result, error] {
	return pipeline.Map(ctx, threads, e.Extract)
}

// Open yields the threads in files and folders, as 'synat extract' reads them.
// An error stands for one file or record, and the rest still follow.
func Open(paths ...string) iter.Seq2[Thread, error] {
	return source.Threads(input.Open(paths, os.Stdin))
}

// Read is [Open] for one stream. Errors call it by the name.
func Read(name string, r io.Reader) iter.Seq2[Thread, error] {
	return source.Threads(input.Read(name, r))
}

// FromHTML turns a post into the plain text that a [Thread] holds.
func FromHTML(html string) string { return thread.FromHTML(html) }

// FromMarkdown turns a post into the plain text that a [Thread] holds.
func FromMarkdown(markdown string) string { return thread.FromMarkdown(markdown) }

// Formats lists the formats that [Write] takes.
func Formats() []string { return treeio.Names() }

// Write writes trees as one document in a format, such as "json" or "svg".
func Write(w io.Writer, format string, trees ...Tree) error {
	f, err := treeio.Lookup(format)
	if err != nil {
		return err
	}
	return f.Write(w, treeio.OptionsFor(w), trees...)
}

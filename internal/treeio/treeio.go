// Package treeio writes trees in every format, and reads those that hold a whole tree.
package treeio

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"synat/internal/tree"
)

// Options adjust a Writer. The zero value suits a file.
type Options struct {
	// Colour and Width, in columns, are for the text format. See [OptionsFor].
	Colour bool
	Width  int
	// Evidence makes the text format quote each node's sentence.
	Evidence bool
	// IDs makes the text format show each node's id.
	IDs bool
	// Paths makes the text format list attack paths and uncovered nodes.
	Paths bool
	// NoQuotes leaves out the threads' sentences, and keeps their credit.
	NoQuotes bool
	// Warn, if set, hears where a format cannot hold the trees as they are.
	Warn func(message string)
}

// OptionsFor returns the colour and width that suit an output.
func OptionsFor(w io.Writer) Options {
	file, ok := w.(*os.File)
	if !ok {
		return Options{}
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return Options{}
	}
	return Options{Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", Width: width}
}

// A Format is one way to write trees.
type Format struct {
	Name      string
	Extension string
	MediaType string
	encoder   func(*bufio.Writer, Options) encoder
}

// An encoder writes one document. It leaves failed writes to the Writer, since
// a bufio.Writer keeps its first error.
type encoder interface {
	tree(*tree.Tree) error
	end() error
}

// Formats lists every format.
var Formats = []Format{
	{"text", ".txt", "text/plain; charset=utf-8", newText},
	{"json", ".jsonl", "application/jsonl", newJSON},
	{"svg", ".svg", "image/svg+xml", newSVG},
	{"html", ".html", "text/html; charset=utf-8", newHTML},
	{"mermaid", ".mmd", "text/plain; charset=utf-8", newMermaid},
	{"dot", ".dot", "text/vnd.graphviz", newDOT},
	{"adtool", ".xml", "application/xml", newADTool},
	{"attack-flow", ".json", "application/stix+json;version=2.1", newAttackFlow},
	{"csv", ".csv", "text/csv; charset=utf-8", newCSV},
}

// Names lists the formats' names.
func Names() []string {
	names := make([]string, len(Formats))
	for i, format := range Formats {
		names[i] = format.Name
	}
	return names
}

// Lookup returns the format with a name.
func Lookup(name string) (Format, error) {
	for _, format := range Formats {
		if strings.EqualFold(format.Name, name) {
			return format, nil
		}
	}
	return Format{}, fmt.Errorf("unknown format %q: use %s", name, strings.Join(Names(), ", "))
}

// A Writer streams any number of trees into one valid document.
type Writer struct {
	out      *bufio.Writer
	encoder  encoder
	noQuotes bool
}

// NewWriter starts a document, which is whole only after [Writer.Close].
func (f Format) NewWriter(w io.Writer, options Options) *Writer {
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	out := bufio.NewWriter(w)
	return &Writer{out, f.encoder(out, options), options.NoQuotes}
}

// Write adds trees, and passes on at once as much as the format allows.
func (w *Writer) Write(trees ...tree.Tree) error {
	for _, t := range trees {
		if w.noQuotes {
			t = WithoutQuotes(&t)
		}
		if err := w.encoder.tree(&t); err != nil {
			return err
		}
	}
	return w.out.Flush()
}

// Close ends the document. It does not close the underlying writer.
func (w *Writer) Close() error {
	if err := w.encoder.end(); err != nil {
		return err
	}
	return w.out.Flush()
}

// Write writes trees as one whole document.
func (f Format) Write(w io.Writer, options Options, trees ...tree.Tree) error {
	writer := f.NewWriter(w, options)
	if err := writer.Write(trees...); err != nil {
		return err
	}
	return writer.Close()
}

// WithoutQuotes returns a copy of a tree that leaves out the threads' sentences.
func WithoutQuotes(t *tree.Tree) tree.Tree {
	clone := t.Clone()
	for node := range clone.Walk() {
		for i := range node.Evidence {
			node.Evidence[i].Sentence.Text = ""
		}
	}
	return clone
}

// Package source reads threads, and labelled threads, from files in any of the
// formats that it knows by their content.
package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"synat/internal/forum"
	"synat/internal/input"
	"synat/internal/thread"
)

const (
	// MaxText is the most bytes of text in one thread: some 350,000 words.
	MaxText = 2 << 20
	// maxEncoded bounds one thread as a JSON line or a page, with its scripts.
	maxEncoded = 16 << 20
	// maxPosts bounds the separately credited answers of one thread.
	maxPosts = 2000
)

// ErrSkipped marks a file in a folder or archive that is not one of threads,
// such as a picture. It is worth a warning, but is no failure.
var ErrSkipped = errors.New("skipped")

// A format is one way to store threads.
type format struct {
	// is judges by the file's head, and leaves it unread.
	is func(*input.File) bool
	// read yields plain-text threads, and errors that name the file and place.
	read func(*input.File) iter.Seq2[thread.Thread, error]
}

// formats are tried in order, so the more particular come first.
var formats = []format{
	{isJSON, jsonThreads},
	{isPage, document(maxEncoded, fromPage)},
	{isData, refuseData},
	{isProse, document(MaxText, fromProse)},
}

// Threads yields the threads in the files as plain text. An error stands for
// one file or one record, and the rest still follow.
func Threads(files iter.Seq2[*input.File, error]) iter.Seq2[thread.Thread, error] {
	return ThreadsOf(Items(context.Background(), new(forum.Run), files))
}

func threadsIn(f *input.File) iter.Seq2[thread.Thread, error] {
	for _, format := range formats {
		if format.is(f) {
			return format.read(f)
		}
	}
	return failure[thread.Thread](refuse(f, errors.New("not a file of threads")))
}

// isData reports whether a file that no reader of threads took is meant for
// programs. As prose it would give one thread of nonsense.
func isData(f *input.File) bool {
	return !f.Found && (slices.Contains([]string{".json", ".csv", ".tsv", ".xml"}, f.Ext()) || bytes.HasPrefix(f.Head(), []byte("<?xml")))
}

func refuseData(f *input.File) iter.Seq2[thread.Thread, error] {
	cause := "not a Posts.xml or a saved page; 'synat import' reads trees and catalogues"
	switch f.Ext() {
	case ".json":
		cause = "not JSON, which starts with { or [: remove any comment or code fence"
	case ".csv", ".tsv":
		cause = "not a table of posts, which has the columns Body, and Id or Title"
	}
	return failure[thread.Thread](refuse(f, errors.New(cause)))
}

// each yields what read finds in every file that has text in it.
func each[T any](files iter.Seq2[*input.File, error], read func(*input.File) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for f, err := range files {
			if err == nil {
				err = checkText(f)
			}
			items := failure[T](err)
			if err == nil {
				items = read(f)
			}
			for item, err := range items {
				if !yield(item, err) {
					return
				}
			}
		}
	}
}

func checkText(f *input.File) error {
	switch head := f.Head(); {
	case f.Empty():
		return refuse(f, errors.New("the file is empty"))
	case bytes.IndexByte(head[:min(len(head), 1024)], 0) >= 0 || bytes.HasPrefix(head, []byte("%PDF-")):
		return refuse(f, errors.New("a binary file, not text"))
	}
	return nil
}

func failure[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		yield(none, err)
	}
}

// refuse explains why a whole file is of no use.
func refuse(f *input.File, cause error) error {
	if f.Found {
		return fmt.Errorf("%s: %w: %w", f.Name, ErrSkipped, cause)
	}
	return fmt.Errorf("%s: %w", f.Name, cause)
}

// madeUpID names a thread that came without an id. Its text is part of the
// name, so two files called report.md do not take each other's place.
func madeUpID(f *input.File, t *thread.Thread) string {
	name, _, _ := strings.Cut(filepath.Base(f.Name), ".")
	if f.Name == input.StdinName {
		name = "stdin"
	}
	return name + "-" + t.Hash()
}

func checkSize(t *thread.Thread) error {
	if len(t.Title)+len(t.Question)+len(t.Answer) > MaxText {
		return fmt.Errorf("the thread is larger than the limit of %d MB", MaxText>>20)
	}
	return nil
}

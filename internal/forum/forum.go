// Package forum holds what the readers of discussion sites share: the posts
// that make a thread, the filters that choose threads, and a spool in which a
// post can wait for the rest of its thread.
package forum

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"synat/internal/thread"
)

// An Item is what a source yields: a thread, or a cursor.
type Item struct {
	Thread thread.Thread
	// Partial is set where the thread has answers that this source lacks.
	Partial bool
	// Path is set where the thread is all that a file on disk holds.
	Path string
	// Cursor is set in place of a thread.
	Cursor *Cursor
}

// A Cursor says where a live query goes on, once all before it is stored.
type Cursor struct{ Query, Position string }

// Sender adapts an iterator's yield to code that returns errors. Once the
// caller has stopped listening, the function returns [ErrStopped].
func Sender(yield func(Item, error) bool) func(Item) error {
	return func(item Item) error {
		if !yield(item, nil) {
			return ErrStopped
		}
		return nil
	}
}

// ErrStopped unwinds a reader, and is not itself to be yielded.
var ErrStopped = errors.New("the caller stopped listening")

// An Answer is one author's reply, as plain text.
type Answer struct {
	Text, URL string
	thread.Credit
}

// SetAnswers makes the thread's answer of these, and keeps each one's credit.
func SetAnswers(t *thread.Thread, answers ...Answer) {
	var texts []string
	start := 0
	t.Answers = nil
	for _, answer := range answers {
		if answer.Text != "" {
			texts, t.Answers = append(texts, answer.Text), append(t.Answers, thread.Post{Start: start, URL: answer.URL, Credit: answer.Credit})
			start += len(answer.Text) + len("\n")
		}
	}
	t.Answer = strings.Join(texts, "\n")
}

// Answers undoes SetAnswers.
func Answers(t *thread.Thread) []Answer {
	all := make([]Answer, len(t.Answers))
	rest := t.Answer
	for i, post := range slices.Backward(t.Answers) {
		start := min(max(post.Start, 0), len(rest))
		all[i] = Answer{rest[start:], post.URL, post.Credit}
		rest = strings.TrimSuffix(rest[:start], "\n")
	}
	return all
}

// Complete adds to a partial thread the answers that only an earlier copy has.
func Complete(partial *thread.Thread, earlier thread.Thread) {
	all := Answers(partial)
	have := map[string]bool{}
	for _, answer := range all {
		have[answer.key()] = true
	}
	for _, answer := range Answers(&earlier) {
		if !have[answer.key()] {
			all = append(all, answer)
		}
	}
	// An answer's address ends in its number, and numbers grow with time.
	slices.SortStableFunc(all, func(a, b Answer) int {
		return cmp.Or(cmp.Compare(len(a.URL), len(b.URL)), cmp.Compare(a.URL, b.URL))
	})
	SetAnswers(partial, all...)
}

func (a Answer) key() string { return cmp.Or(a.URL, a.Text) }

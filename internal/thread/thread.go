// Package thread holds a discussion as plain text, and finds its sentences.
package thread

import (
	"crypto/sha256"
	"encoding/hex"
)

// A Part names one of a thread's three texts.
type Part string

// The parts of a thread.
const (
	Title    Part = "title"
	Question Part = "question"
	Answer   Part = "answer"
)

// Parts lists the parts in reading order.
var Parts = []Part{Title, Question, Answer}

// A Thread is a title, a question (or report) and an answer, with its origin.
type Thread struct {
	ID     string `json:"id"`
	Source string `json:"source,omitempty"`
	URL    string `json:"url,omitempty"`
	// Created is the day of the question, as YYYY-MM-DD.
	Created  string `json:"created,omitempty"`
	Title    string `json:"title"`
	Question string `json:"question"`
	Answer   string `json:"answer"`
	// Credit covers the title and the question.
	Credit
	// Answers are the posts that Answer was joined from, in order.
	Answers []Post `json:"answers,omitempty"`
}

// A Credit says who wrote a text and on what terms it may be quoted.
type Credit struct {
	Author    string `json:"author,omitempty"`
	AuthorURL string `json:"author_url,omitempty"`
	Licence   string `json:"licence,omitempty"`
}

// A Post is one author's stretch of a thread's answer.
type Post struct {
	// Start is the byte of the answer at which the post begins.
	Start int    `json:"start"`
	URL   string `json:"url,omitempty"`
	Credit
}

// A Span is a stretch of one part. Offsets count UTF-8 bytes.
type Span struct {
	Part  Part   `json:"part"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// Text returns one part of the thread.
func (t *Thread) Text(part Part) string {
	switch part {
	case Title:
		return t.Title
	case Question:
		return t.Question
	case Answer:
		return t.Answer
	}
	return ""
}

// Hash is a short digest of the three texts. It ends the id of a thread that
// came without one.
func (t *Thread) Hash() string {
	sum := sha256.Sum256([]byte(t.Title + "\x00" + t.Question + "\x00" + t.Answer))
	return hex.EncodeToString(sum[:4])
}

// Span returns the bytes from start to end of a part.
func (t *Thread) Span(part Part, start, end int) Span {
	return Span{part, start, end, t.Text(part)[start:end]}
}

// Overlaps reports whether two spans share a byte.
func (s Span) Overlaps(other Span) bool {
	return s.Part == other.Part && s.Start < other.End && other.Start < s.End
}

// Package jsonscan reads JSON documents that are too large to hold, one
// element at a time, and tells formats apart by their first keys.
package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Outside data is not held to the letter of the standard.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// Keys returns the top-level keys that are within head, the start of a
// document. Those of an array are its first element's.
func Keys(head []byte) map[string]bool {
	keys := map[string]bool{}
	d := jsontext.NewDecoder(bytes.NewBuffer(head), lenient())
	token, err := d.ReadToken()
	if err == nil && token.Kind() == '[' {
		token, err = d.ReadToken()
	}
	for object := err == nil && token.Kind() == '{'; object && err == nil; err = d.SkipValue() {
		if token, err = d.ReadToken(); err != nil || token.Kind() != '"' {
			break
		}
		keys[token.String()] = true
	}
	return keys
}

// Unmarshal decodes one value, and words a failure for the file's owner.
func Unmarshal(data []byte, v any) error { return explain(json.Unmarshal(data, v, lenient())) }

// A Scanner walks through a stream of JSON values.
type Scanner struct{ d *jsontext.Decoder }

// New returns a scanner at the start of r.
func New(r io.Reader) Scanner { return Scanner{jsontext.NewDecoder(r, lenient())} }

// Decode reads the next value into v.
func (s Scanner) Decode(v any) error { return explain(json.UnmarshalDecode(s.d, v)) }

// Raw returns the next value's text, which the next call overwrites.
func (s Scanner) Raw() ([]byte, error) {
	value, err := s.d.ReadValue()
	return value, explain(err)
}

// Ahead returns the start of what follows, given the start of what the scanner's
// reader has yet to give.
func (s Scanner) Ahead(unread []byte, size int) []byte {
	buffered := s.d.UnreadBuffer()
	buffered = buffered[:min(len(buffered), size)]
	return bytes.TrimLeft(slices.Concat(buffered, unread[:min(len(unread), size-len(buffered))]), ", \t\n")
}

// Skip passes over the next value.
func (s Scanner) Skip() error { return explain(s.d.SkipValue()) }

// Object calls member for each key of the next value, an object or null.
// member must read or skip the key's value.
func (s Scanner) Object(member func(key string) error) error {
	return s.within('{', '}', func() error {
		key, err := s.d.ReadToken()
		if err != nil {
			return explain(err)
		}
		return member(key.String())
	})
}

// Array calls element for each element of the next value, an array or null.
// element must read or skip it.
func (s Scanner) Array(element func() error) error { return s.within('[', ']', element) }

// Values calls value for each value up to the end of the stream, where an array
// counts as its elements. value must read or skip it.
func (s Scanner) Values(value func() error) (err error) {
	for err == nil {
		switch s.d.PeekKind() {
		case 0:
			if _, err = s.d.ReadToken(); errors.Is(err, io.EOF) {
				return nil
			}
			return explain(err)
		case '[':
			err = s.Array(value)
		default:
			err = value()
		}
	}
	return err
}

func (s Scanner) within(open, end jsontext.Kind, each func() error) error {
	token, err := s.d.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return explain(err)
	case token.Kind() != open:
		return fmt.Errorf("byte %d: expected %v at %.200q", s.d.InputOffset(), open, s.d.StackPointer())
	}
	for s.d.PeekKind() != end {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = s.d.ReadToken()
	return explain(err)
}

// ErrCutOff is the error for a file that ends too early.
var ErrCutOff = errors.New("the file is cut off")

func explain(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return ErrCutOff
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("byte %d: not valid JSON: %w", syntax.ByteOffset, syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("the value at %.200q has the wrong type", semantic.JSONPointer)
	}
	return err
}

// An Entry is an element of a list that may fail to decode without failing the rest.
type Entry[T any] struct {
	Value T
	Err   error
}

// UnmarshalJSON keeps the error instead of returning it.
func (e *Entry[T]) UnmarshalJSON(data []byte) error {
	e.Err = Unmarshal(data, &e.Value)
	return nil
}

package forum

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// A Run is what the readers of one command share. Its zero value is ready.
type Run struct {
	Filter Filter
	// Site is the Stack Exchange site of files that don't name theirs.
	Site string
	// StackExchange and GitHub are the live services.
	StackExchange, GitHub Service
	// Resume, if set, returns the position at which a query stopped, or "".
	Resume func(ctx context.Context, query string) (string, error)
	// Note, if set, is told what a user should know that is no error.
	Note func(text string)

	// Defaulted is set by a source that added rules of its own to the filter.
	Defaulted atomic.Bool
	dropped   [rules]atomic.Int64
}

// A Service is where an API answers. An empty URL means the public one.
type Service struct{ URL, Token string }

// Redact hides the token in a service's own message, which may quote the request.
func (s Service) Redact(message string) string {
	if s.Token == "" {
		return message
	}
	return strings.ReplaceAll(message, s.Token, "[secret]")
}

// Notef passes a note on.
func (r *Run) Notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}

// Waiting notes a pause, if it is long enough to be noticed.
func (r *Run) Waiting(reason string, wait time.Duration) {
	if wait >= time.Second {
		r.Notef("%s; waiting %v", reason, wait.Round(time.Second))
	}
}

// Start returns the time from which a query goes on, which is zero for a new one.
func (r *Run) Start(ctx context.Context, query string) (time.Time, error) {
	if r.Resume == nil {
		return time.Time{}, nil
	}
	position, err := r.Resume(ctx, query)
	if err != nil || position == "" {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, position)
}

// Reached returns the cursor that Start reads.
func Reached(query string, position time.Time) Item {
	return Item{Cursor: &Cursor{query, position.UTC().Format(time.RFC3339)}}
}

// Keep reports whether a question passes a filter, and counts it if not.
func (r *Run) Keep(f *Filter, q Facts) bool {
	rule, broken := f.Broken(q)
	if broken {
		r.Drop(rule)
	}
	return !broken
}

// Drop counts a thread that was left out.
func (r *Run) Drop(rule Rule) { r.dropped[rule].Add(1) }

// Dropped returns how many threads were left out so far, and why, in words. It
// may be called while the readers run.
func (r *Run) Dropped() (total int, reasons string) {
	var parts []string
	for rule := range rules {
		if n := int(r.dropped[rule].Load()); n > 0 {
			total += n
			parts = append(parts, fmt.Sprint(n, " ", rule))
		}
	}
	return total, strings.Join(parts, ", ")
}

package forum

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// A Filter chooses threads by their question. Its zero value sets no rule, and
// leaves a source its defaults.
type Filter struct {
	// Tags, or on GitHub labels, keeps a thread that has any of them.
	Tags []string `json:"tags,omitempty"`
	// Since and Until are the first and the last day on which it may be asked.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// MinScore is the lowest balance of votes, or of thumbs up and down.
	MinScore *int `json:"min_score,omitempty"`
	// Accepted says whether a Stack Exchange question needs an accepted answer.
	Accepted *bool `json:"accepted,omitempty"`
	// All turns the source's defaults off.
	All bool `json:"all,omitempty"`
}

// A Rule is a reason to leave a thread out.
type Rule int

// The rules, in the order in which they are tried.
const (
	ByTag Rule = iota
	ByDate
	ByScore
	ByAccepted
	rules
)

func (r Rule) String() string {
	return [rules]string{"by tag", "by date", "by score", "for want of an accepted answer"}[r]
}

// Facts are what a filter asks of a question.
type Facts struct {
	Tags    []string
	Created time.Time
	Score   int
	// Unaccepted is set on a question that could have an accepted answer, and has none.
	Unaccepted bool
}

// Broken returns the first rule that a question breaks, if any.
func (f *Filter) Broken(q Facts) (Rule, bool) {
	switch {
	case len(f.Tags) > 0 && !slices.ContainsFunc(q.Tags, f.wants):
		return ByTag, true
	case q.Created.Before(f.Since), !f.Until.IsZero() && (q.Created.IsZero() || !q.Created.Before(f.End())):
		return ByDate, true
	case f.MinScore != nil && q.Score < *f.MinScore:
		return ByScore, true
	case f.NeedsAccepted() && q.Unaccepted:
		return ByAccepted, true
	}
	return 0, false
}

func (f *Filter) wants(tag string) bool {
	return slices.ContainsFunc(f.Tags, func(wanted string) bool { return strings.EqualFold(wanted, tag) })
}

// End is the first moment after Until.
func (f *Filter) End() time.Time { return f.Until.AddDate(0, 0, 1) }

// NeedsAccepted reports whether only accepted answers will do.
func (f *Filter) NeedsAccepted() bool { return f.Accepted != nil && *f.Accepted }

// Queries splits the filter into one for each tag. The services take several
// tags to mean all of them, so each is asked for on its own.
func (f *Filter) Queries() []Filter {
	if len(f.Tags) == 0 {
		return []Filter{*f}
	}
	queries := make([]Filter, len(f.Tags))
	for i := range queries {
		queries[i] = *f
		queries[i].Tags = f.Tags[i : i+1]
	}
	return queries
}

// Name names a live query of an address. A cursor holds for that query alone:
// under other rules, what lies before it has to be looked at again.
func (f *Filter) Name(address string) string {
	if u, err := url.Parse(address); err == nil {
		address = u.Redacted() // The name is stored.
	}
	name := fmt.Sprintf("%s %q %s..%s", address, f.Tags, f.Since.Format(time.DateOnly), f.Until.Format(time.DateOnly))
	if f.MinScore != nil {
		name += fmt.Sprintf(" score>=%d", *f.MinScore)
	}
	if f.NeedsAccepted() {
		name += " accepted"
	}
	return name
}

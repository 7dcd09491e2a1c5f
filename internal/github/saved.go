package github

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"synat/internal/forum"
)

// Saved gathers issues and comments from files, which may each hold a part of
// a thread. Of several copies of a post, the last updated counts.
type Saved struct {
	Run   *forum.Run
	posts forum.Spool[copyOf]
}

// A copyOf is a post as it stood at one time.
type copyOf struct {
	post
	Updated time.Time   `json:",omitzero"`
	Facts   forum.Facts `json:",omitzero"`
}

// ErrOldArchive says that the rest of a file of events is of no use either.
var ErrOldArchive = errors.New("GH Archive's files from before 2015 don't hold the text of issues")

// Add takes an issue, a comment or a reply of the search API.
func (s *Saved) Add(data []byte) error {
	var in struct {
		object
		Items []json.RawMessage `json:"items"`
	}
	err := json.Unmarshal(data, &in)
	if err != nil {
		return fmt.Errorf("not as GitHub writes it: %w", err)
	}
	if in.Items == nil {
		return s.add(&in.object)
	}
	for _, item := range in.Items {
		var issue object
		if broken := json.Unmarshal(item, &issue); broken != nil {
			err = cmp.Or(err, fmt.Errorf("an item is not as GitHub writes it: %w", broken))
		} else {
			err = cmp.Or(err, s.add(&issue))
		}
	}
	return err
}

// AddEvent takes one line of a GH Archive hour.
func (s *Saved) AddEvent(data []byte) error {
	// Nine events in ten are about something else, and need no decoding.
	if !bytes.Contains(data, []byte(`"Issue`)) && bytes.HasSuffix(data, []byte("}")) {
		return nil
	}
	var event struct {
		Type    string `json:"type"`
		Payload struct {
			Action  string  `json:"action"`
			Issue   *object `json:"issue"`
			Comment *object `json:"comment"`
			IssueID int64   `json:"issue_id"`
		} `json:"payload"`
	}
	err := json.Unmarshal(data, &event)
	issue, comment := event.Payload.Issue, event.Payload.Comment
	wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && !mistyped:
		return fmt.Errorf("broken JSON: %w", err)
	case event.Type != "IssuesEvent" && event.Type != "IssueCommentEvent":
		return nil
	case event.Payload.IssueID != 0 || mistyped && wrong.Field == "payload.issue":
		return ErrOldArchive
	case err != nil:
		return fmt.Errorf("not as GitHub writes it: %w", err)
	case issue == nil:
		return errors.New("the event has no issue")
	case issue.place().Pull:
		return nil
	}
	issue.Comments = comments{} // Whatever the count was then, other hours may hold more.
	if comment == nil {
		return s.add(issue)
	}
	if event.Payload.Action == "deleted" {
		comment.Body = ""
	}
	return cmp.Or(s.add(issue), s.add(comment))
}

func (s *Saved) add(o *object) error {
	at := o.place()
	switch {
	case at.Pull:
		return nil
	case at.Issue == 0 || at.Comment == 0 && o.Title == nil:
		return errors.New(`neither an issue nor a comment: one needs the address of its page, in "html_url" or "url", and an issue its "title"`)
	}
	s.put(at, o)
	for i := range o.Comments.list {
		comment := &o.Comments.list[i]
		at.Comment = cmp.Or(comment.place().Comment, int64(i+1))
		s.put(at, comment)
	}
	return nil
}

func (s *Saved) put(at place, o *object) {
	updated := cmp.Or(o.Updated, o.UpdatedAt)
	if have, ok := s.posts.Get(at.threadID(), at.Comment); !ok || !have.Updated.After(updated) {
		s.posts.Put(at.threadID(), at.Comment, copyOf{o.post(at), updated, o.facts()})
	}
}

// Threads yields all that was gathered.
func (s *Saved) Threads() iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		var strays []string
		for copies := range s.posts.Drain() {
			issue := copies[0]
			if issue.Comment != 0 {
				strays = append(strays, issue.threadID())
				continue
			}
			var comments []post
			for _, c := range copies[1:] {
				comments = append(comments, c.post)
			}
			if s.Run.Keep(&s.Run.Filter, issue.Facts) && !yield(issue.item(comments), nil) {
				return
			}
		}
		if err := s.posts.Err(); err != nil {
			yield(forum.Item{}, err)
		} else if len(strays) > 0 {
			yield(forum.Item{}, forum.Strays("comments", len(strays), strays[0]))
		}
	}
}

// Close discards what was gathered.
func (s *Saved) Close() { s.posts.Close() }

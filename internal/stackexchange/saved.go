package stackexchange

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"

	"synat/internal/forum"
	"synat/internal/input"
)

// Saved gathers API replies and Data Explorer results, in which a question and
// its answers may lie in different files. The query that made them has already
// chosen the threads, so no default filter applies.
type Saved struct {
	Run   *forum.Run
	posts forum.Spool[post]
	// site is that of the last API item. An answer by a deleted user names none.
	site site
}

// Replies returns the function that takes each JSON value of a file: a reply of
// the API, or one of its items.
func (s *Saved) Replies(f *input.File) func([]byte) error {
	link := regexp.MustCompile(`"link"\s*:\s*"http[^"]*`).Find(f.Head())
	s.site = cmp.Or(siteLinked(string(link)), siteOf(s.Run, f), s.site)
	return s.addReply
}

func (s *Saved) addReply(data []byte) error {
	var in struct {
		reply
		apiPost
	}
	switch err := json.Unmarshal(data, &in); {
	case err != nil:
		return fmt.Errorf("not as the Stack Exchange API writes it: %w", err)
	case in.ErrorID != 0:
		return errors.New("a saved error: " + in.refusal())
	case in.Items == nil:
		in.Items = []apiPost{in.apiPost}
	}
	return s.addItems(in.Items)
}

// lastSecond lies in the year 3000, and below any time in milliseconds.
const lastSecond = 32_503_680_000

func (s *Saved) addItems(items []apiPost) (err error) {
	for _, item := range items {
		s.site = cmp.Or(item.site(), s.site)
		switch {
		case item.QuestionID == 0:
			err = errors.New(`an item is neither a question nor an answer: it has no "question_id"`)
		case item.Body == nil && item.Markdown == nil:
			err = fmt.Errorf("post %d has no body: ask the API with filter=withbody", cmp.Or(item.AnswerID, item.QuestionID))
		case item.Created < 0 || item.Created > lastSecond:
			err = fmt.Errorf("post %d has the creation_date %d, which does not count seconds since 1970", cmp.Or(item.AnswerID, item.QuestionID), item.Created)
		default:
			p := item.post(s.site)
			p.spool(&s.posts)
		}
		for i := range item.Answers {
			item.Answers[i].QuestionID = item.QuestionID
		}
		err = cmp.Or(err, s.addItems(item.Answers))
	}
	return err
}

// Threads yields all that was gathered.
func (s *Saved) Threads() iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		var strays []int64
		for posts := range s.posts.Drain() {
			question, answers := posts[0], posts[1:]
			if question.Parent != 0 {
				strays = append(strays, question.Parent)
				continue
			}
			facts := question.facts()
			facts.Unaccepted = false // An answer may say so itself, which item looks at.
			if !s.Run.Keep(&s.Run.Filter, facts) {
				continue
			}
			if item, ok := question.item(answers, s.Run, &s.Run.Filter); ok && !yield(item, nil) {
				return
			}
		}
		if err := s.posts.Err(); err != nil {
			yield(forum.Item{}, err)
		} else if len(strays) > 0 {
			yield(forum.Item{}, forum.Strays("answers", len(strays), fmt.Sprint("question ", strays[0])))
		}
	}
}

// Close discards what was gathered.
func (s *Saved) Close() { s.posts.Close() }

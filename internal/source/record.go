package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"synat/internal/catalog"
	"synat/internal/forum"
	"synat/internal/input"
	"synat/internal/jsonscan"
	"synat/internal/label"
	"synat/internal/sheet"
	"synat/internal/thread"
)

func jsonThreads(f *input.File) iter.Seq2[thread.Thread, error] {
	if f.Found && f.Ext() == ".json" && !bytes.Contains(f.Head(), []byte(`"question"`)) {
		return failure[thread.Thread](refuse(f, errors.New("JSON without threads")))
	}
	return jsonscan.Records(f, maxEncoded, func(data []byte) (thread.Thread, error) {
		t, err := Decode(data)
		if err == nil && t.ID == "" {
			t.ID = madeUpID(f, &t)
		}
		return t, err
	})
}

// Decode reads one JSON object in the thread format, and turns its markup into
// plain text. The id may be empty.
func Decode(data []byte) (thread.Thread, error) {
	var in struct {
		thread.Thread
		ID     id     `json:"id"`
		Format string `json:"format"`
	}
	err := unmarshal(data, &in)
	if err != nil {
		return thread.Thread{}, err
	}
	t := in.Thread
	t.ID = string(in.ID)
	// An issue with only a title has a question that is null or empty.
	if t.Question == "" && !bytes.Contains(data, []byte(`"question"`)) {
		return t, errors.New(`the thread has no "question"`)
	}
	if t.Created, err = day(t.Created); err != nil {
		return t, fmt.Errorf(`"created": %w`, err)
	}
	return t, Prepare(&t, in.Format)
}

// Prepare checks a thread against the limits, and turns its question and answer
// from the format (text, html or markdown) into plain text.
func Prepare(t *thread.Thread, format string) error {
	if err := cmp.Or(checkSize(t), checkPosts(t)); err != nil {
		return err
	}
	switch strings.ToLower(format) {
	case "", "text":
	case "html":
		convert(t, thread.FromHTML)
	case "markdown":
		convert(t, thread.FromMarkdown)
	default:
		return fmt.Errorf("%.40q is not a format: use text, html or markdown", format)
	}
	return nil
}

// day returns a date or a timestamp as YYYY-MM-DD.
func day(date string) (string, error) {
	if date = strings.TrimSpace(date); date == "" {
		return "", nil
	}
	parsed, err := sheet.Dates{}.Parse(date)
	if err != nil {
		return "", err
	}
	return parsed.Format(time.DateOnly), nil
}

func checkPosts(t *thread.Thread) error {
	if len(t.Answers) > maxPosts {
		return fmt.Errorf(`"answers" has more than the limit of %d posts`, maxPosts)
	}
	if len(t.Answers) > 0 && t.Answer == "" {
		return errors.New(`"answers" only credits posts: put their text in "answer"`)
	}
	last := 0
	for i, post := range t.Answers {
		if post.Start < last || post.Start > len(t.Answer) {
			return fmt.Errorf(`post %d of "answers" starts at byte %d, out of order or outside the answer`, i+1, post.Start)
		}
		if last = post.Start; last < len(t.Answer) && !utf8.RuneStart(t.Answer[last]) {
			return fmt.Errorf(`post %d of "answers" starts within a character (offsets count UTF-8 bytes)`, i+1)
		}
	}
	return nil
}

// convert leaves the title alone, since no site allows markup there.
func convert(t *thread.Thread, plain func(string) string) {
	answers := forum.Answers(t)
	unsigned := t.Answer
	if len(t.Answers) > 0 {
		unsigned = t.Answer[:t.Answers[0].Start]
	}
	for i := range answers {
		answers[i].Text = plain(answers[i].Text)
	}
	t.Question = plain(t.Question)
	unsigned = plain(unsigned)
	forum.SetAnswers(t, append([]forum.Answer{{Text: unsigned}}, answers...)...)
	if unsigned != "" {
		t.Answers = t.Answers[1:]
	}
}

// Records yields the labelled threads in the files, each passed by
// [label.Record.Check]. An error stands for one record, and the rest follow.
func Records(files iter.Seq2[*input.File, error]) iter.Seq2[label.Record, error] {
	return each(files, func(f *input.File) iter.Seq2[label.Record, error] {
		if !isJSON(f) {
			return failure[label.Record](refuse(f, errors.New("not labelled threads, which are JSON Lines")))
		}
		return jsonscan.Records(f, maxEncoded, func(data []byte) (label.Record, error) {
			var in struct {
				label.Record
				ID id `json:"id"`
			}
			if err := unmarshal(data, &in); err != nil {
				return label.Record{}, err
			}
			record := in.Record
			if record.ID = string(in.ID); record.ID == "" {
				record.ID = madeUpID(f, &record.Thread)
			}
			if record.Events == nil && !bytes.Contains(data, []byte(`"events"`)) {
				return record, errors.New(`the thread is not labelled: it has no "events"`)
			}
			if cwe, err := catalog.ParseID(catalog.CWE, record.CWE); err == nil {
				record.CWE = cwe
			}
			record.Stride = label.Stride(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(record.Stride))), " ", "-"))
			if err := checkSteps(record.AchievedBy); err != nil {
				return record, err
			}
			// Predictions from other tools may come without their text.
			if record.Detached() {
				return record, record.CheckLinks()
			}
			return record, cmp.Or(checkSize(&record.Thread), record.Check())
		})
	})
}

// maxSteps bounds the steps of one thread, since each two under a gate make a
// relation. People label up to a few dozen.
const maxSteps = 2000

func checkSteps(gates []label.Gate) error {
	steps := 0
	for _, gate := range gates {
		for _, way := range gate.Ways {
			steps += max(1, len(way))
		}
	}
	if steps > maxSteps {
		return fmt.Errorf(`"achieved_by" has more than the limit of %d steps`, maxSteps)
	}
	return nil
}

// An id is a string, or the number that a database exported.
type id string

func (i *id) UnmarshalJSON(data []byte) error {
	if c := data[0]; c >= '0' && c <= '9' {
		*i = id(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(i))
}

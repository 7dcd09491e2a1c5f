package stackexchange

import (
	"cmp"
	"html"
	"time"

	"synat/internal/thread"
)

// An apiPost is a question or an answer as API 2.3 gives it.
type apiPost struct {
	QuestionID int64     `json:"question_id"`
	AnswerID   int64     `json:"answer_id"`
	AcceptedID int64     `json:"accepted_answer_id"`
	IsAccepted bool      `json:"is_accepted"`
	Count      *int      `json:"answer_count"`
	Answers    []apiPost `json:"answers"`
	Created    int64     `json:"creation_date"`
	Active     int64     `json:"last_activity_date"`
	Score      int       `json:"score"`
	Tags       []string  `json:"tags"`
	Title      string    `json:"title"`
	Body       *string   `json:"body"`
	Markdown   *string   `json:"body_markdown"`
	Link       string    `json:"link"`
	Licence    string    `json:"content_license"`
	Owner      struct {
		ID   int64  `json:"user_id"`
		Name string `json:"display_name"`
		Link string `json:"link"`
	} `json:"owner"`
}

// A reply wraps every answer of the API, errors too.
type reply struct {
	Items   []apiPost `json:"items"`
	HasMore bool      `json:"has_more"`
	Backoff int       `json:"backoff"`
	Quota   *int      `json:"quota_remaining"`
	ErrorID int       `json:"error_id"`
	Name    string    `json:"error_name"`
	Message string    `json:"error_message"`
}

func (a *apiPost) site() site { return cmp.Or(siteLinked(a.Link), siteLinked(a.Owner.Link)) }

// post undoes the escaping that the API gives all text but HTML.
func (a *apiPost) post(s site) post {
	p := post{
		Site: s, ID: a.QuestionID, Score: a.Score, Title: html.UnescapeString(a.Title), Tags: a.Tags,
		Owner: a.Owner.ID, Author: html.UnescapeString(a.Owner.Name), Licence: a.Licence,
		Accepted: a.AcceptedID, Answers: unknown,
	}
	if a.AnswerID != 0 {
		p.ID, p.Parent = a.AnswerID, a.QuestionID
	}
	if a.IsAccepted {
		p.Accepted = a.AnswerID
	}
	if a.Count != nil {
		p.Answers = *a.Count
	}
	if a.Created != 0 {
		p.Created = time.Unix(a.Created, 0).UTC()
	}
	if a.Body != nil {
		p.Text = thread.FromHTML(*a.Body)
	} else if a.Markdown != nil {
		p.Text = thread.FromMarkdown(html.UnescapeString(*a.Markdown))
	}
	return p
}

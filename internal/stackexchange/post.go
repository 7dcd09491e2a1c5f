package stackexchange

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"synat/internal/forum"
	"synat/internal/safe"
	"synat/internal/thread"
)

// A post is a question or an answer, from any of the sources.
type post struct {
	Site site  `json:",omitempty"`
	ID   int64 `json:",omitempty"`
	// Parent is an answer's question, and zero on a question.
	Parent  int64     `json:",omitempty"`
	Created time.Time `json:",omitzero"`
	Score   int       `json:",omitempty"`
	Title   string    `json:",omitempty"`
	// Text is the body, already without its markup.
	Text    string   `json:",omitempty"`
	Tags    []string `json:",omitempty"`
	Owner   int64    `json:",omitempty"`
	Author  string   `json:",omitempty"`
	Licence string   `json:",omitempty"`
	// Accepted is the id of the accepted answer, on its question or on itself.
	Accepted int64 `json:",omitempty"`
	// Answers is how many a question has, or unknown.
	Answers int `json:",omitempty"`
}

const unknown = -1

func (p *post) question() int64 { return cmp.Or(p.Parent, p.ID) }

// spool stores a post so that a question comes before its answers.
func (p *post) spool(to *forum.Spool[post]) {
	var n int64
	if p.Parent != 0 {
		n = p.ID
	}
	to.Put(p.key(), n, *p)
}

func (p *post) key() string {
	if p.question() == 0 {
		return p.Title + "\n" + p.Text // The query left out the ids.
	}
	return string(p.Site) + strconv.FormatInt(p.question(), 10)
}

func (p *post) facts() forum.Facts {
	return forum.Facts{Tags: p.Tags, Created: p.Created, Score: p.Score, Unaccepted: p.Accepted == 0}
}

func (p *post) credit() thread.Credit {
	credit := thread.Credit{Author: safe.Line(p.Author), AuthorURL: p.Site.link("users", p.Owner), Licence: p.Licence}
	if credit.Author == "" && p.Owner > 0 {
		credit.Author = fmt.Sprint("user", p.Owner) // as the sites show a user without a name
	}
	if credit.Licence == "" {
		credit.Licence = licenceOn(p.Created)
	}
	return credit
}

// licenceOn returns the licence under which a post of that date was written.
func licenceOn(created time.Time) string {
	switch day := created.UTC().Format(time.DateOnly); {
	case created.IsZero():
		return "CC BY-SA"
	case day < "2011-04-08":
		return "CC BY-SA 2.5"
	case day < "2018-05-02":
		return "CC BY-SA 3.0"
	}
	return "CC BY-SA 4.0"
}

// threadID is the same from every source. Where the site is unknown, the day
// keeps its question 1 from replacing another site's.
func (p *post) threadID() string {
	switch {
	case p.ID == 0:
		return ""
	case p.Site != "":
		return fmt.Sprintf("%s-%d", p.Site.short(), p.ID)
	case p.Created.IsZero():
		return fmt.Sprintf("post-%d", p.ID)
	}
	return fmt.Sprintf("post-%d-%s", p.ID, p.Created.UTC().Format("20060102"))
}

// ThreadID returns the id of the question at an address, or "" if it is none.
func ThreadID(address *url.URL) string {
	p := post{Site: siteLinked(address.Host)}
	if _, err := fmt.Sscanf(address.Path, "/questions/%d", &p.ID); err != nil || p.Site == "" {
		return ""
	}
	return p.threadID()
}

// chosen returns the accepted answer, or else the best voted, and of those the first.
func (p *post) chosen(answers []post) (answer post, accepted bool) {
	if i := slices.IndexFunc(answers, func(a post) bool {
		return a.ID != 0 && (a.ID == p.Accepted || a.ID == a.Accepted)
	}); i >= 0 {
		return answers[i], true
	}
	if len(answers) == 0 {
		return post{}, false
	}
	return slices.MaxFunc(answers, func(a, b post) int { return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(b.ID, a.ID)) }), false
}

// item makes the thread of a question. It reports false, and counts that, if
// the filter asks for an accepted answer and none is among the answers.
func (p *post) item(answers []post, run *forum.Run, filter *forum.Filter) (forum.Item, bool) {
	answer, accepted := p.chosen(answers)
	if filter.NeedsAccepted() && !accepted {
		run.Drop(forum.ByAccepted)
		return forum.Item{}, false
	}
	t := thread.Thread{
		ID: p.threadID(), Source: p.Site.source(), URL: p.Site.link("questions", p.ID),
		Title: safe.Line(p.Title), Question: p.Text, Credit: p.credit(),
	}
	if !p.Created.IsZero() {
		t.Created = p.Created.UTC().Format(time.DateOnly)
	}
	forum.SetAnswers(&t, forum.Answer{Text: answer.Text, URL: p.Site.link("a", answer.ID), Credit: answer.credit()})
	return forum.Item{Thread: t, Partial: len(answers) == 0 && (p.Answers != 0 || p.Accepted != 0)}, true
}

// Package github reads threads from GitHub issues: live, saved from the API or
// the gh command, and in GH Archive's hours. An issue has no accepted answer,
// so all that people replied is its answer.
package github

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"synat/internal/forum"
	"synat/internal/safe"
	"synat/internal/thread"
)

// An object is an issue or a comment, as the REST API or gh writes it. Any
// field may be missing.
type object struct {
	URL      string    `json:"url"`
	PageURL  string    `json:"html_url"`
	Title    *string   `json:"title"`
	Body     string    `json:"body"`
	Created  time.Time `json:"created_at"`
	Updated  time.Time `json:"updated_at"`
	User     user      `json:"user"`
	Labels   []label   `json:"labels"`
	Pull     *pull     `json:"pull_request"`
	Comments comments  `json:"comments"`
	Thumbs   struct {
		Up   int `json:"+1"`
		Down int `json:"-1"`
	} `json:"reactions"`
	// These are gh's names.
	Author    user      `json:"author"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

type label struct {
	Name string `json:"name"`
}

type pull struct {
	URL string `json:"html_url"`
}

type user struct {
	Login string `json:"login"`
	Type  string `json:"type"`
	IsBot bool   `json:"is_bot"`
}

// comments is a count from the API, and the comments themselves from gh.
type comments struct {
	count int
	list  []object
	known bool
}

func (c *comments) UnmarshalJSON(data []byte) error {
	c.known = string(data) != "null"
	if data[0] != '[' {
		return json.Unmarshal(data, &c.count)
	}
	err := json.Unmarshal(data, &c.list)
	c.count = len(c.list)
	return err
}

// A post is an issue or a comment, as plain text.
type post struct {
	place
	forum.Answer
	Title   string    `json:",omitempty"`
	Created time.Time `json:",omitzero"`
	// Comments is how many an issue has, or -1 if that is unknown.
	Comments int `json:",omitempty"`
}

// A place is where a post is.
type place struct {
	Host, Repo string
	Issue      int
	// Comment is zero for the issue itself.
	Comment int64
	Pull    bool
}

// The API's own addresses have more before the project.
var pathPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/([^/]+/[^/]+)/(?:issues/(\d+)|pulls?/(?:comments/)?\d+(?:/\w+)?)/?$`)
})

// place reads an object's own address, such as
// https://github.com/o/r/issues/7#issuecomment-9. It is zero if there is none.
func (o *object) place() place {
	u, err := url.Parse(safe.URL(cmp.Or(o.PageURL, o.URL)))
	if err != nil {
		return place{}
	}
	match := pathPattern().FindStringSubmatch(u.Path)
	if match == nil {
		return place{}
	}
	at := place{Host: strings.TrimPrefix(u.Host, "api."), Repo: match[1]}
	at.Issue, _ = strconv.Atoi(match[2])
	at.Comment, _ = strconv.ParseInt(strings.TrimPrefix(u.Fragment, "issuecomment-"), 10, 64)
	at.Pull = match[2] == "" || o.Pull != nil && *o.Pull != pull{}
	return at
}

// threadID is as GitHub itself refers to an issue.
func (p place) threadID() string {
	id := strings.ToLower(p.Repo) + "#" + strconv.Itoa(p.Issue)
	if p.Host != "github.com" {
		return p.Host + "/" + id
	}
	return id
}

// ThreadID returns the id of the issue at an address, or "" if it is none.
func ThreadID(address *url.URL) string {
	if at := (&object{URL: address.String()}).place(); at.Issue > 0 && !at.Pull {
		return at.threadID()
	}
	return ""
}

func (o *object) created() time.Time { return cmp.Or(o.Created, o.CreatedAt).UTC() }

func (o *object) facts() forum.Facts {
	facts := forum.Facts{Created: o.created(), Score: o.Thumbs.Up - o.Thumbs.Down}
	for _, l := range o.Labels {
		facts.Tags = append(facts.Tags, l.Name)
	}
	return facts
}

func (o *object) post(at place) post {
	p := post{place: at, Created: o.created(), Comments: -1}
	p.URL = "https://" + at.Host + "/" + at.Repo + "/issues/" + strconv.Itoa(at.Issue)
	if at.Comment != 0 {
		p.URL += "#issuecomment-" + strconv.FormatInt(at.Comment, 10)
	}
	p.URL = safe.URL(p.URL)
	who := cmp.Or(o.User, o.Author)
	if who.Login != "" {
		p.Author, p.AuthorURL = safe.Line(who.Login), safe.URL("https://"+at.Host+"/"+url.PathEscape(who.Login))
	}
	if o.Title != nil {
		p.Title = safe.Line(*o.Title)
	}
	if o.Comments.known {
		p.Comments = o.Comments.count
	}
	// A bot's comment still counts as present, but says nothing.
	if bot := who.IsBot || who.Type == "Bot" || strings.HasSuffix(who.Login, "[bot]"); !bot || at.Comment == 0 {
		p.Text = thread.FromMarkdown(o.Body)
	}
	return p
}

// item makes the thread of an issue.
func (p *post) item(comments []post) forum.Item {
	t := thread.Thread{ID: p.threadID(), Source: "github", URL: p.URL, Title: p.Title, Question: p.Text, Credit: p.Credit}
	if !p.Created.IsZero() {
		t.Created = p.Created.Format(time.DateOnly)
	}
	answers := make([]forum.Answer, len(comments))
	for i, c := range comments {
		answers[i] = c.Answer
	}
	forum.SetAnswers(&t, answers...)
	return forum.Item{Thread: t, Partial: p.Comments < 0 || len(comments) < p.Comments}
}

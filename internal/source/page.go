package source

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"synat/internal/forum"
	"synat/internal/github"
	"synat/internal/input"
	"synat/internal/stackexchange"
	"synat/internal/thread"
)

// A site says, in CSS selectors, where its pages keep a discussion.
type site struct {
	// sign matches only on this site's pages.
	sign  string
	title string
	// body matches the text of the question and of each answer.
	body string
	// The rest are looked for around each body. The last author and the first
	// of the others count.
	author, date, permalink string
}

var sites = []site{
	{ // Stack Exchange. The signature before the author's is an editor's.
		sign:      ".js-post-body, #question .post-text, #question .s-prose",
		title:     "#question-header h1, h1[itemprop=name], h1 .question-hyperlink",
		body:      ".js-post-body, .post-text, #question .s-prose, .answer .s-prose",
		author:    ".post-signature:last-child .user-details > a, [itemprop=author] > a",
		date:      "time[itemprop=dateCreated], .post-signature:last-child .relativetime",
		permalink: ".js-share-link, .short-link",
	},
	{ // GitHub, in its classic layout and its newer one.
		sign:      ".js-issue-title, [data-testid=issue-title], .timeline-comment .comment-body",
		title:     ".js-issue-title, [data-testid=issue-title]",
		body:      ".comment-body:not(.js-preview-body), .markdown-body:not(.js-preview-body)",
		author:    "a.author, a[data-testid=issue-body-header-author], a[data-testid=avatar-link]",
		date:      "relative-time",
		permalink: "a[href*='#issuecomment-']",
	},
}

const (
	// furniture is the notices and controls that lie within a post, on any site.
	furniture = "aside, nav, button, dialog, [role=navigation], [role=dialog], [hidden]"
	chrome    = "footer, body > header, [role=banner], [role=contentinfo], [role=complementary]"
)

var pageStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^\s*(?:<\?xml.*?>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype html|html|head|meta|body|main|article|section|div|p|h[1-3]|[uo]l|blockquote)[\s>]`)
})

func isPage(f *input.File) bool {
	return slices.Contains([]string{".html", ".htm", ".xhtml"}, f.Ext()) || !isMarkdownName(f) && pageStart().Match(f.Head())
}

func fromPage(_ *input.File, source string) thread.Thread {
	page := outline(source)
	if page == nil {
		// It is deeper or larger than any site's page, so it has no chrome to find.
		return split("", thread.FromHTML(source))
	}
	address, err := url.Parse(cmp.Or(
		attribute(first(page, "link[rel=canonical]"), "href"),
		attribute(first(page, "meta[property='og:url']"), "content")))
	if err != nil {
		address = new(url.URL)
	}
	var t thread.Thread
	if i := slices.IndexFunc(sites, func(s site) bool { return first(page, s.sign) != nil }); i >= 0 {
		t = sites[i].discussion(page, address)
		t.ID = cmp.Or(stackexchange.ThreadID(address), github.ThreadID(address))
	}
	if t.Question+t.Answer == "" {
		t = article(page)
	}
	if address.IsAbs() {
		t.URL, t.Source = address.String(), strings.TrimSuffix(strings.TrimPrefix(address.Hostname(), "www."), ".com")
	}
	return t
}

// article reads a page of no known site.
func article(page *html.Node) thread.Thread {
	root := cmp.Or(first(page, "main, [role=main]"), page)
	if articles := all(root, "article"); len(articles) == 1 && root == page {
		root = articles[0]
	}
	remove(root, chrome)
	title := cmp.Or(line(first(root, "h1")), line(first(page, "title")))
	return split(title, prose(root))
}

func (s site) discussion(page *html.Node, address *url.URL) thread.Thread {
	t := thread.Thread{Title: line(cmp.Or(first(page, s.title), first(page, "title")))}
	blocks := s.posts(page)
	if len(blocks) > maxPosts {
		return t
	}
	var answers []forum.Answer
	for i, block := range blocks {
		link := first(block.around, s.permalink)
		post := forum.Answer{URL: resolve(address, attribute(link, "href"))}
		post.Licence = attribute(link, "data-se-share-sheet-license-name")
		if authors := all(block.around, s.author); len(authors) > 0 {
			author := authors[len(authors)-1]
			post.Author, post.AuthorURL = line(author), resolve(address, attribute(author, "href"))
		}
		if i > 0 {
			post.Text = prose(block.body)
			answers = append(answers, post)
			continue
		}
		date := first(block.around, s.date)
		// A date is not worth failing for, since the user did not write the page.
		stamp := cmp.Or(attribute(date, "datetime"), attribute(date, "title"))
		t.Created, _ = day(stamp[:min(len(stamp), len(time.DateOnly))])
		t.Question, t.Credit = prose(block.body), post.Credit
	}
	forum.SetAnswers(&t, answers...)
	return t
}

// A block is a post's text, and the largest element that holds no other post.
type block struct{ body, around *html.Node }

func (s site) posts(page *html.Node) []block {
	var blocks []block
	isBody, holds := map[*html.Node]bool{}, map[*html.Node]int{}
	for _, body := range all(page, s.body) {
		if ancestors := slices.Collect(body.Ancestors()); !slices.ContainsFunc(ancestors, func(n *html.Node) bool { return isBody[n] }) {
			isBody[body] = true
			blocks = append(blocks, block{body, body})
			for _, ancestor := range ancestors {
				holds[ancestor]++
			}
		}
	}
	for i := range blocks {
		for b := &blocks[i]; holds[b.around.Parent] == 1; {
			b.around = b.around.Parent
		}
	}
	return blocks
}

func all(root *html.Node, selector string) []*html.Node {
	return cascadia.QueryAll(root, cascadia.MustCompile(selector))
}

func first(root *html.Node, selector string) *html.Node {
	return cascadia.Query(root, cascadia.MustCompile(selector))
}

func remove(root *html.Node, selector string) {
	for _, node := range all(root, selector) {
		node.Parent.RemoveChild(node)
	}
}

func attribute(node *html.Node, name string) string {
	if node != nil {
		for _, attribute := range node.Attr {
			if attribute.Key == name {
				return attribute.Val
			}
		}
	}
	return ""
}

// resolve returns a link as a whole address, or "" if it has none.
func resolve(base *url.URL, link string) string {
	if address, err := base.Parse(link); err == nil && link != "" && address.IsAbs() {
		return address.String()
	}
	return ""
}

func prose(node *html.Node) string {
	remove(node, furniture)
	var markup strings.Builder
	render(&markup, node)
	return thread.FromHTML(markup.String())
}

// line returns all the text in an element as one line.
func line(node *html.Node) string {
	if node == nil {
		return ""
	}
	var text strings.Builder
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

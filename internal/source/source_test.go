package source_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/input"
	"synat/internal/source"
	"synat/internal/thread"
)

// parts returns each thread as "title|question|answer", and each error's text.
func parts(name, content string) (all []string) {
	for t, err := range source.Threads(input.Read(name, strings.NewReader(content))) {
		if err != nil {
			all = append(all, err.Error())
		} else {
			all = append(all, t.Title+"|"+t.Question+"|"+t.Answer)
		}
	}
	return all
}

var files = []struct {
	name, content string
	want          []string
}{
	{"a.txt", "He steals it.", []string{"|He steals it.|"}},
	{"a.txt", "Is it safe?", []string{"|Is it safe?|"}},
	{"a.txt", "Is it safe?\r\n\r\nI wonder.\r\n\r\nAnswer:\r\nNo.\r\n", []string{"Is it safe?|I wonder.|No."}},
	{"a.txt", "Title: Keys\nQuestion: Where?\nAnswer 1: Here.\nAnswer 2: There.", []string{"Keys|Where?|Here.\nThere."}},
	{"a.txt", "Q: Where?\nA: Here.", []string{"|Where?|Here."}},
	{"a.txt", "Open redirect\n=====\nSteps:\n1. Go to https://a.example\nResponse:\n- 302", []string{"Open redirect|Steps:\nGo to [LINK]\nResponse:\n302|"}},
	{"a.txt", "Answers to this vary.\n\n    He reads ..\\..\\a_b_c.", []string{"|Answers to this vary.\nHe reads ..\\..\\a_b_c.|"}},
	{"a.md", "---\ntitle: \"Keys\"\ndate: 2024\n---\nWhere *now*?\n\n## Accepted answer\nHere.", []string{"Keys|Where now?|Here."}},
	{"a", "# Keys.\n## Question\nUse `k`?\n\n**Answer:** Yes.", []string{"Keys.|Use k?|Yes."}},
	{"a", "<!doctype html><title>Keys - Blog</title><nav>Home</nav><main><h1>Keys</h1><p>Where?<footer>Ads</footer></main>", []string{"Keys|Where?|"}},
	{"a.html", strings.Repeat("<div>", 5000) + "Deep down.", []string{"|Deep down.|"}},

	{"a", `{"question": " as  it is "}` + "\n\n" + `{"id": 7, "title": "<b>", "question": "<p>a", "answer": "<pre>b</pre>", "format": "HTML"}`, []string{"| as  it is |", "<b>|a|[CODE]"}},
	{"a", "[\n {\"question\": \"a\"},\n {\"question\": 1},\n {\"question\": \"c\"}\n]", []string{"|a|", `a: line 3: "question" is a JSON number, and should be a string (record 2)`, "|c|"}},
	{"a", "{\n \"question\": \"a\"\n}\n{\n \"question\": \"b\"\n}", []string{"|a|", "|b|"}},
	{"a", `[{"question": "a"}`, []string{"|a|", "a: line 1: the file is cut off"}},
	{"a", `{"question": "a"}` + "\r" + `{"question": "b"}`, []string{"|a|", "|b|"}},
	{"a", `[{"question": "a"}][{"question": "b"}]`, []string{"|a|", "|b|"}},
	{"a", `{"question": "a", "answers": [{"body": "b"}]}`, []string{`a: line 1: "answers" only credits posts: put their text in "answer"`}},
	{"a", `{"question": "a", "answer": "é", "answers": [{"start": 1}]}`, []string{`a: line 1: post 1 of "answers" starts within a character (offsets count UTF-8 bytes)`}},
	{"a", `{"question": "", "answer": "a", "answers": [` + strings.Repeat("{},", 2000) + "{}]}", []string{`a: line 1: "answers" has more than the limit of 2000 posts`}},

	{"a", `{"question_id": 1, "body": "a", "creation_date": 1600000000000}` + "\n" + `{"question_id": 2, "body": "b"}`, []string{
		"a: line 1: post 1 has the creation_date 1600000000000, which does not count seconds since 1970", "|b|",
	}},
	{"a", `[{"url": "https://api.github.com/repos/o/r/issues/1", "title": "a"}, {"url": "https://api.github.com/repos/o/r/issues/comments/7", "body": "b"}]`, []string{
		`a: line 1: neither an issue nor a comment: one needs the address of its page, in "html_url" or "url", and an issue its "title" (record 2)`, "a||",
	}},
	{"a.csv", "Id,CreationDate,Score,Body\n1,21 Feb 2020 10:00,\"1,200\",a\n7.9E+07,,,b\n3,,,c, or d\n", []string{
		`a.csv: line 3: Id: "7.9E+07" is not a whole number`,
		"a.csv: line 4: the row has more cells than the header: put quotation marks around those that hold ','", "|a|",
	}},
	{"a", "oops\n" + `{"question": "a"}`, []string{"a: line 1: broken JSON: invalid character 'o' looking for beginning of value", "|a|"}},
	{"a", `{"text": "a"}` + "\n[1]\n" + `{"question": "a", "format": "rtf"}` + "\n{\"question\": \"\xe9\"}\n" + `{"question": "a", "answer": "b", "answers": [{"start": 9}]}`, []string{
		`a: line 1: the thread has no "question"`,
		"a: line 2: a JSON array, where an object should be",
		`a: line 3: "rtf" is not a format: use text, html or markdown`,
		"a: line 4: the text is not UTF-8: save the file in that encoding",
		`a: line 5: post 1 of "answers" starts at byte 9, out of order or outside the answer`,
	}},

	{"a", `{"title": "a", "question": null, "created": "31 Jan 2024"}` + "\n" + `{"question": "b", "created": "01/02/2024"}`, []string{
		"a||", `a: line 2: "created": "01/02/2024" could have its day or its month first: write it as YYYY-MM-DD`,
	}},
	{"a.md", "    curl --silent --cookie sid=1 --request DELETE /users/7\nThe user is gone.", []string{"|[CODE]\nThe user is gone.|"}},
	{"a.md", "#\u00a0Keys.\nIt \x1b[1;31mfails\x1b[0m.", []string{"Keys.|It fails.|"}},

	{"a.json", "// exported\n[\n {\"question\": \"Why?\"}\n]", []string{"a.json: not JSON, which starts with { or [: remove any comment or code fence"}},
	{"a.json", "```json\n{\n \"question\": \"Why?\"\n}\n```", []string{"a.json: not JSON, which starts with { or [: remove any comment or code fence"}},
	{"a.csv", "host,summary\nweb,They can steal it.", []string{"a.csv: not a table of posts, which has the columns Body, and Id or Title"}},
	{"a", `<?xml version="1.0"?><adtree/>`, []string{"a: not a Posts.xml or a saved page; 'synat import' reads trees and catalogues"}},
	{"a", " \n", []string{"a: the file is empty"}},
	{"a", "\x7fELF\x02\x00", []string{"a: a binary file, not text"}},
	{"a", "fine\ncaf\xe9", []string{"a: line 2: binary data, or the text is not UTF-8: save the file in that encoding"}},
	{"a", "<html><script>draw()</script>", []string{"a: the file has no text"}},
	{"a", "Как украсть чужой пароль?", []string{"a: the text is not in English, the only language that synat reads"}},
}

func TestFilesAreKnownAndSplitByContent(t *testing.T) {
	for _, file := range files {
		if got := parts(file.name, file.content); !slices.Equal(got, file.want) {
			t.Errorf("%.80q:\n got %q\nwant %q", file.content, got, file.want)
		}
	}
}

func TestAnOversizedThreadIsRefused(t *testing.T) {
	text := strings.Repeat("word ", source.MaxText/4)
	for _, content := range []string{text, "<p>" + text, `{"question": "` + text + `"}`} {
		if got := parts("a", content); len(got) != 1 || !strings.Contains(got[0], "limit of 2 MB") {
			t.Errorf("%.20q gave %.80q", content, got)
		}
	}
}

func TestHardWrappingChangesNothing(t *testing.T) {
	const paragraph = "An attacker on the same Wi-Fi can read the JWT (which is sent over HTTP) and replay it to the API. " +
		"He can also use XSS in the Admin page, or CVE-2021-44228, to steal the AWS key from Jenkins and then read " +
		"every S3 bucket that the role \"deploy\" can reach, for >= 30 days -- or $N more."
	rapid.Check(t, func(t *rapid.T) {
		margin, wrapped, column := rapid.IntRange(45, 120).Draw(t, "margin"), "", 0
		for word := range strings.FieldsSeq(paragraph) {
			if column += 1 + len(word); column > margin {
				wrapped, column = wrapped+"\n"+word, len(word)
			} else {
				wrapped += " " + word
			}
		}
		name := rapid.SampledFrom([]string{"a.txt", "a.md"}).Draw(t, "name")
		got := parts(name, "Stolen tokens\n\n"+wrapped+"\n- Use TLS\n- Rotate keys\n")
		if want := "Stolen tokens|" + paragraph + "\nUse TLS\nRotate keys|"; got[0] != want {
			t.Fatalf("got %q", got[0])
		}
	})
}

const stackExchangePage = `<!DOCTYPE html><html><head><title>tls - Safe? - Information Security</title>
<link rel="canonical" href="https://security.stackexchange.com/questions/1/safe"></head><body>
<header>Log in</header><div id="question-header"><h1><a>Safe?</a></h1><a>Ask Question</a></div>
<time itemprop="dateCreated" datetime="2020-01-31T10:00:00">Asked</time>
<div id="question"><div class="s-prose js-post-body"><aside>Closed.</aside><p>I use <code>md5</code>.</div>
 <a class="js-share-link" href="/q/1" data-se-share-sheet-license-name="CC BY-SA 4.0">Share</a>
 <div><div class="post-signature"><div class="user-details"><a href="/users/9">editor</a></div></div>
 <div class="post-signature owner"><span class="relativetime" title="2020-01-31 10:00:00Z"></span>
  <div class="user-details"><a href="/users/1">asker</a><div>101</div></div></div></div>
 <div class="comment-body">A remark.</div></div>
<div class="answer"><div class="s-prose js-post-body"><p>No.</div><a class="js-share-link" href="/a/2">Share</a>
 <div class="post-signature"><div class="user-details"><a href="/users/2">answerer</a></div></div></div>
<div id="hot-network-questions">Can a dragon steal a cookie?</div></body></html>`

const classicGitHubPage = `<!DOCTYPE html><meta property="og:url" content="https://github.com/o/r/issues/1">
<h1><bdi class="js-issue-title">Safe?</bdi> #1</h1>
<div class="timeline-comment"><a class="author" href="/asker">asker</a><relative-time datetime="2020-01-31T10:00:00Z"></relative-time>
 <table><tr><td class="comment-body markdown-body"><p>I use <code>md5</code>.</p></td></tr></table></div>
<div class="TimelineItem"><a class="author" href="/triager">triager</a> added a label</div>
<div class="timeline-comment"><a class="author" href="/answerer">answerer</a><a href="#issuecomment-2">Jan 31</a>
 <div class="comment-body markdown-body">No.</div></div>
<div class="comment-body markdown-body js-preview-body">Nothing to preview</div>`

const newGitHubPage = `<!DOCTYPE html><meta property="og:url" content="https://github.com/o/r/issues/1">
<script>{"body": "<p>again</p>"}</script><bdi data-testid="issue-title">Safe?</bdi>
<div data-testid="issue-body"><a data-testid="issue-body-header-author" href="https://github.com/asker">asker</a>
 <relative-time datetime="2020-01-31T10:00:00Z"></relative-time>
 <div class="markdown-body"><div class="markdown-body"><p>I use <code>md5</code>.</p></div></div></div>
<div class="react-issue-comment"><a data-testid="avatar-link" href="/answerer">answerer</a>
 <a href="https://github.com/o/r/issues/1#issuecomment-2">Jan 31</a><div class="markdown-body">No.</div></div>`

func TestSavedPagesGiveTheirPostsAndCredit(t *testing.T) {
	const site, repo = "https://security.stackexchange.com", "https://github.com"
	onStackExchange := thread.Thread{
		Source: "security.stackexchange", URL: site + "/questions/1/safe",
		Credit:  thread.Credit{Author: "asker", AuthorURL: site + "/users/1", Licence: "CC BY-SA 4.0"},
		Answers: []thread.Post{{URL: site + "/a/2", Credit: thread.Credit{Author: "answerer", AuthorURL: site + "/users/2"}}},
	}
	onGitHub := thread.Thread{
		Source: "github", URL: repo + "/o/r/issues/1",
		Credit:  thread.Credit{Author: "asker", AuthorURL: repo + "/asker"},
		Answers: []thread.Post{{URL: repo + "/o/r/issues/1#issuecomment-2", Credit: thread.Credit{Author: "answerer", AuthorURL: repo + "/answerer"}}},
	}
	for page, want := range map[string]thread.Thread{stackExchangePage: onStackExchange, classicGitHubPage: onGitHub, newGitHubPage: onGitHub} {
		for got, err := range source.Threads(input.Read("page", strings.NewReader(page))) {
			want.ID, want.Created, want.Title, want.Question, want.Answer = got.ID, "2020-01-31", "Safe?", "I use md5.", "No."
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v\nwant %+v", got, err, want)
			}
		}
	}
}

func TestPostsMoveWithTheirMarkup(t *testing.T) {
	got, err := source.Decode([]byte(`{"question": "", "format": "html", "created": "2020-01-31T10:00:00Z",
		"answer": "<p>a</p><p>b</p>", "answers": [{"start": 0}, {"start": 8, "author": "x"}]}`))
	want := []thread.Post{{}, {Start: 2, Credit: thread.Credit{Author: "x"}}}
	if err != nil || got.Answer != "a\nb" || got.Created != "2020-01-31" || !slices.Equal(got.Answers, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLabelsAreChecked(t *testing.T) {
	event := func(id, start, end int, text string) string {
		return fmt.Sprintf(`{"id": %d, "trigger": {"part": "question", "start": %d, "end": %d, "text": %q}}`, id, start, end, text)
	}
	two := `"events": [` + event(1, 3, 8, "steal") + "," + event(2, 9, 12, "XSS") + "]"
	for labels, want := range map[string]string{
		two + `, "achieved_by": [{"event": 1, "ways": [[2]]}], "cwe": null`: "<nil>",
		`"title": ""`: "not labelled",
		`"events": [` + event(1, 2, 7, "steal") + "]":                                       `event 1: the question has " stea" from 2 to 7, not "steal"`,
		`"events": [` + event(1, 9, 99, "XSS") + "]":                                        "9 to 99 is no span of the question",
		`"events": [` + event(1, 3, 8, "steal") + "," + event(1, 9, 12, "XSS") + "]":        "two events have the id 1",
		two + `, "achieved_by": [{"event": 1, "ways": [[3]]}]`:                              "event 3, which does not exist",
		two + `, "achieved_by": [{"event": 1, "ways": [[2]]}, {"event": 2, "ways": [[1]]}]`: "form a cycle",
		two + `, "stride": "S"`:                 `"s" is not a STRIDE class`,
		two + `, "stride": "Denial of Service"`: "<nil>",
		two + `, "achieved_by": [{"event": 1, "ways": [[` + strings.Repeat("2,", 2000) + `2]]}]`: "limit of 2000 steps",
		two + `, "mitigations": [{"span": {"part": "body"}, "counters": 1}]`:                     `mitigation 1: "body" is not a part`,
	} {
		for _, err := range source.Records(input.Read("a", strings.NewReader(`{"question": "é steal XSS", `+labels+"}"))) {
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v, want %s", labels, err, want)
			}
		}
	}
}

func FuzzLabelsReadBackTheSame(f *testing.F) {
	f.Add(`{"question": "é steal", "cwe": "cwe-079", "events": [{"id": 1, "trigger": {"part": "question", "start": 3, "end": 8, "text": "steal"}}]}`)
	f.Add(`{"id": 7, "events": [{"id": 1}, {"id": 2}], "achieved_by": [{"event": 1, "ways": [[2]], "links": {"2": {"confidence": 0.5}}}]}`)
	rewrite := func(t *testing.T, text string) string {
		var out strings.Builder
		for record, err := range source.Records(input.Read("in", strings.NewReader(text))) {
			if err == nil && record.Write(&out) != nil {
				t.Fatalf("%+v can't be written", record)
			}
		}
		return out.String()
	}
	f.Fuzz(func(t *testing.T, text string) {
		if once := rewrite(t, text); rewrite(t, once) != once || strings.Contains(once, `"cwe":"cwe-079"`) {
			t.Errorf("%s came back as %s", once, rewrite(t, once))
		}
	})
}

func FuzzThreads(f *testing.F) {
	for _, file := range files {
		f.Add(file.content)
	}
	f.Add(stackExchangePage)
	f.Add(newGitHubPage)
	f.Fuzz(func(t *testing.T, content string) {
		for got, err := range source.Threads(input.Read("in", strings.NewReader(content))) {
			if err != nil && !strings.HasPrefix(err.Error(), "in") {
				t.Fatalf("%v does not name its file", err)
			}
			if err == nil && source.Prepare(&got, "text") != nil {
				t.Fatalf("unsound thread %+v", got)
			}
		}
	})
}

func TestASavedPageHasTheIDOfItsThread(t *testing.T) {
	const issue = `<html><link rel="canonical" href="https://github.com/Acme/App/issues/7"><h1 class="js-issue-title">Leak</h1><p class="comment-body">It leaks.</p>`
	for page, want := range map[string]string{stackExchangePage: "security-1", issue: "acme/app#7"} {
		var ids []string
		for th, err := range source.Threads(input.Read("saved.html", strings.NewReader(page))) {
			ids = append(ids, fmt.Sprint(th.ID, err))
		}
		if !slices.Equal(ids, []string{fmt.Sprint(want, nil)}) {
			t.Errorf("got %q, want %q", ids, want)
		}
	}
}

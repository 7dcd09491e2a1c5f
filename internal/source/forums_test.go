package source_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"synat/internal/forum"
	"synat/internal/input"
	"synat/internal/source"
)

func TestRealSamplesOfEveryForum(t *testing.T) {
	data := os.Getenv("SYNAT_TESTDATA")
	if data == "" {
		t.Skip("SYNAT_TESTDATA is not set")
	}
	for pattern, want := range map[string]int{
		"Posts.xml": 225, "sede_*": 100, "se_api_*item*": 1, "github_*": 43, "gharchive_*": 803,
	} {
		paths, _ := filepath.Glob(filepath.Join(data, "samples", "threads", pattern))
		got := 0
		for item, err := range source.Open(t.Context(), &forum.Run{Filter: forum.Filter{All: true}, Site: "coffee"}, paths, nil) {
			if th := item.Thread; err != nil || th.URL == "" || th.Created == "" || th.Title == "" {
				t.Errorf("%s: got %+v, %v", pattern, th, err)
			}
			got++
		}
		if got != want {
			t.Errorf("%s: got %d threads, want %d", pattern, got, want)
		}
	}
}

func TestAReportWithATableIsNoQueryResult(t *testing.T) {
	report := "The endpoint leaks these rows to any user.\n\n| id | body |\n|---|---|\n| 1 | hello |\n"
	for th, err := range source.Threads(input.Read("report", strings.NewReader(report))) {
		if err != nil || !strings.HasPrefix(th.Question, "The endpoint leaks") {
			t.Errorf("got %+v, %v", th, err)
		}
	}
}

func FuzzSavedPosts(f *testing.F) {
	f.Add(`{"items":[{"question_id":1,"body":"a","answers":[{"answer_id":2,"body_markdown":"b"}]}]}`)
	f.Add(`[{"url":"https://github.com/o/r/issues/1","title":"a","comments":[{"body":"b"}]}]`)
	f.Add(`{"type":"IssuesEvent","payload":{"issue":{"html_url":"https://github.com/o/r/issues/1","title":"a"}}}`)
	f.Add("Id,CreationDate,Body,AnswerBody\n1,2020-01-01,a,b\n")
	f.Fuzz(func(t *testing.T, text string) {
		for th, err := range source.Threads(input.Read("saved", strings.NewReader(text))) {
			for _, post := range th.Answers {
				if err == nil && post.Start > len(th.Answer) {
					t.Errorf("a post starts outside the answer: %+v", th)
				}
			}
		}
	})
}

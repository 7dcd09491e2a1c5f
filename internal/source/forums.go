package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"synat/internal/forum"
	"synat/internal/github"
	"synat/internal/input"
	"synat/internal/jsonscan"
	"synat/internal/stackexchange"
	"synat/internal/thread"
)

// A service is a live source, named as in "github:OWNER/REPO".
type service struct {
	check func(name string) error
	read  func(context.Context, *forum.Run, string) iter.Seq2[forum.Item, error]
}

var services = map[string]service{
	"stackexchange": {stackexchange.CheckSite, stackexchange.Live},
	"github":        {github.CheckRepo, github.Live},
}

func serviceOf(input string) (s service, name string, live bool) {
	prefix, name, found := strings.Cut(input, ":")
	s, known := services[prefix]
	return s, name, found && known
}

// IsLive reports whether an input names a live source.
func IsLive(input string) bool {
	_, _, live := serviceOf(input)
	return live
}

// Check refuses a live source whose name is malformed. Files are not looked at.
func Check(input string) error {
	if s, name, live := serviceOf(input); live {
		return s.check(name)
	}
	if strings.HasPrefix(input, "https://") || strings.HasPrefix(input, "http://") {
		return errors.New("an address is no input: save the page, or name github:OWNER/REPO or stackexchange:SITE")
	}
	return nil
}

// Open yields the threads of the inputs: first of the files, folders and "-",
// then of the live sources.
func Open(ctx context.Context, run *forum.Run, inputs []string, stdin io.Reader) iter.Seq2[forum.Item, error] {
	var paths []string
	var sources []iter.Seq2[forum.Item, error]
	for _, in := range inputs {
		if s, name, live := serviceOf(in); live {
			sources = append(sources, sized(s.read(ctx, run, name)))
		} else {
			paths = append(paths, in)
		}
	}
	return concat(Items(ctx, run, input.Open(paths, stdin)), concat(sources...))
}

// Items is [Threads] with a run's filters. Threads from saved API replies,
// query results and GH Archive come last, as any file may add to them.
func Items(ctx context.Context, run *forum.Run, files iter.Seq2[*input.File, error]) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		g := gatherer{run, stackexchange.Saved{Run: run}, github.Saved{Run: run}, false}
		defer g.questions.Close()
		defer g.issues.Close()
		read := func(f *input.File) iter.Seq2[forum.Item, error] { return g.read(ctx, f) }
		sized(concat(each(files, read), g.questions.Threads(), g.issues.Threads()))(yield)
	}
}

// ThreadsOf leaves out the cursors.
func ThreadsOf(items iter.Seq2[forum.Item, error]) iter.Seq2[thread.Thread, error] {
	return func(yield func(thread.Thread, error) bool) {
		for item, err := range items {
			if item.Cursor == nil && !yield(item.Thread, err) {
				return
			}
		}
	}
}

// A gatherer reads files, and keeps the posts that other files may add to.
type gatherer struct {
	run       *forum.Run
	questions stackexchange.Saved
	issues    github.Saved
	noted     bool
}

// These match keys, and never the inside of a string, where quotes are escaped.
var (
	threadKey = pattern(`"question"\s*:`)
	replyKey  = pattern(`"(?:question_id|quota_remaining|error_id)"\s*:`)
	eventKey  = pattern(`"type"\s*:\s*"\w+Event"`)
	issueKey  = pattern(`"(?:html_)?url"\s*:\s*"[^"]+/(?:issues|pull)\\?/\d|"incomplete_results"\s*:`)
)

func pattern(expression string) func([]byte) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(text []byte) bool { return compiled().Match(text) }
}

func (g *gatherer) read(ctx context.Context, f *input.File) iter.Seq2[forum.Item, error] {
	switch head := f.Head(); {
	case stackexchange.IsPosts(f):
		return stackexchange.ReadPosts(ctx, g.run, f)
	case stackexchange.IsOtherTable(f) && f.Found:
		return concat()
	case stackexchange.IsOtherTable(f):
		return failure[forum.Item](refuse(f, errors.New("a table of a Stack Exchange dump, whose threads are in Posts.xml")))
	case !isJSON(f):
		// A report, too, may show a table with a column called Body.
		if table, ok := stackexchange.FindTable(f); ok && (slices.Contains([]string{".csv", ".tsv"}, f.Ext()) || table.Has("creationdate", "posttypeid")) {
			return failures(g.questions.AddTable(f, table))
		}
	case threadKey(head):
	case eventKey(head) && bytes.Contains(head, []byte(`"payload"`)):
		return gather(f, g.issues.AddEvent)
	case replyKey(head):
		return gather(f, g.questions.Replies(f))
	case issueKey(head):
		return gather(f, g.issues.Add)
	}
	return g.plain(f)
}

// plain reads the formats that have no tags or scores, and so filters by date alone.
func (g *gatherer) plain(f *input.File) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		all := g.run.Filter
		dates := forum.Filter{Since: all.Since, Until: all.Until}
		path := f.Path
		if isJSON(f) {
			path = "" // It may hold many threads.
		}
		for t, err := range threadsIn(f) {
			if err == nil && !g.noted && (len(all.Tags) > 0 || all.MinScore != nil || all.NeedsAccepted()) {
				g.run.Notef("%s has no tags, scores or accepted answers, so such files are filtered by date alone", f.Name)
				g.noted = true
			}
			created, _ := time.Parse(time.DateOnly, t.Created) // No date is zero, and outside any range.
			if (err != nil || g.run.Keep(&dates, forum.Facts{Created: created})) && !yield(forum.Item{Thread: t, Path: path}, err) {
				return
			}
		}
	}
}

// gather passes each JSON value to add, and yields only what goes wrong.
func gather(f *input.File, add func([]byte) error) iter.Seq2[forum.Item, error] {
	return failures(func(yield func(error) bool) {
		for _, err := range jsonscan.Records(f, maxEncoded, func(data []byte) (struct{}, error) { return struct{}{}, add(data) }) {
			if err != nil && (!yield(err) || errors.Is(err, github.ErrOldArchive)) {
				return
			}
		}
	})
}

func failures(errs iter.Seq[error]) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		errs(func(err error) bool { return yield(forum.Item{}, err) })
	}
}

// sized refuses threads over the limit, which many posts can add up to.
func sized(items iter.Seq2[forum.Item, error]) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		for item, err := range items {
			if over := checkSize(&item.Thread); err == nil && over != nil {
				err = fmt.Errorf("thread %s: %w", item.Thread.ID, over)
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

func concat(sources ...iter.Seq2[forum.Item, error]) iter.Seq2[forum.Item, error] {
	return func(yield func(forum.Item, error) bool) {
		for _, items := range sources {
			for item, err := range items {
				if !yield(item, err) {
					return
				}
			}
		}
	}
}

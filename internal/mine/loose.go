package mine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"

	"synat/internal/forum"
	"synat/internal/kb"
	"synat/internal/thread"
)

// A loose thread came without an id, and was named for its file and its text.
// So an edit changes that name, and the base has to remember what each file held.
func loose(t *thread.Thread) bool { return strings.HasSuffix(t.ID, "-"+t.Hash()) }

// filePrefix starts the cursor of a file, which says what it held.
const filePrefix = "file:"

// A holding is the id under which a file's thread is stored, and the name that
// its text last gave it. They differ once the file has been edited.
type holding struct{ id, name string }

// looseFiles knows what the files that were mined held.
type looseFiles struct {
	byPath map[string]holding
	// holders has the paths by id, as copies of a file share its thread.
	holders map[string][]string
	// ids has the ids by name, so that an edited file is known after a move.
	ids map[string]string
}

func loadFiles(ctx context.Context, base *kb.Base) (*looseFiles, error) {
	files := &looseFiles{map[string]holding{}, map[string][]string{}, map[string]string{}}
	cursors, err := base.Cursors(ctx, filePrefix)
	for escaped, cursor := range cursors {
		position, _ := splitCursor(cursor)
		path, badPath := url.PathUnescape(escaped)
		if held, badPosition := url.ParseQuery(position); badPath == nil && badPosition == nil {
			files.hold(path, holding{held.Get("id"), held.Get("name")})
		}
	}
	return files, err
}

// hold returns the cursor to store, or nil if the base has it already.
func (f *looseFiles) hold(path string, h holding) *forum.Cursor {
	if path == "" || f.byPath[path] == h {
		return nil
	}
	f.byPath[path], f.holders[h.id], f.ids[h.name] = h, append(f.holders[h.id], path), h.id
	return &forum.Cursor{Query: filePrefix + url.PathEscape(path), Position: url.Values{"id": {h.id}, "name": {h.name}}.Encode()}
}

// shared reports whether a file's thread is also that of another, which still exists.
func (f *looseFiles) shared(path, id string) bool {
	return slices.ContainsFunc(f.holders[id], func(other string) bool {
		if other == path || f.byPath[other].id != id {
			return false
		}
		_, err := os.Stat(other)
		return !errors.Is(err, fs.ErrNotExist)
	})
}

// identify gives a loose thread the id that it is to be stored under. It returns
// the cursor, if any, that has to follow it.
func (s *sieve) identify(ctx context.Context, item *forum.Item) (cursor *forum.Cursor, err error) {
	if s.files == nil {
		if s.files, err = loadFiles(ctx, s.base); err != nil {
			s.files = nil
			return nil, err
		}
	}
	t, name := &item.Thread, item.Thread.ID
	if t.ID, err = s.looseID(ctx, *t, item.Path); err != nil {
		return nil, err
	}
	return s.files.hold(item.Path, holding{t.ID, name}), nil
}

func (s *sieve) looseID(ctx context.Context, t thread.Thread, path string) (string, error) {
	name := t.ID
	if t.ID = s.files.byPath[path].id; t.ID != "" {
		was, same, err := s.compare(ctx, &t)
		if same || err != nil || was != nil && isEdit(was, &t) && !s.files.shared(path, t.ID) {
			return t.ID, err
		}
	}
	if t.ID = s.files.ids[name]; t.ID != "" && t.ID != name {
		if _, same, err := s.compare(ctx, &t); same || err != nil {
			return t.ID, err
		}
	}
	// The name may be taken: by a copy that has since been edited, or by chance.
	t.ID = name
	for n := 2; ; n++ {
		if was, same, err := s.compare(ctx, &t); same || was == nil {
			return t.ID, err
		}
		t.ID = fmt.Sprint(name, "-", n)
	}
}

// compare returns the thread that has t's id, if any, and whether it has t's text.
// Of one that came earlier in this run, the text is not kept.
func (s *sieve) compare(ctx context.Context, t *thread.Thread) (was *thread.Thread, same bool, err error) {
	id, text := s.hash(t)
	if earlier, passed := s.passed[id]; passed {
		return new(thread.Thread), earlier == text, nil
	}
	stored, err := s.base.Thread(ctx, t.Source, t.ID)
	if errors.Is(err, kb.ErrNotFound) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	_, storedText := s.hash(&stored)
	return &stored, storedText == text, nil
}

// isEdit tells an edit from another text that was saved under the same name: it
// has most of the shorter text's pairs of words.
func isEdit(before, after *thread.Thread) bool {
	a, b := wordPairs(before), wordPairs(after)
	common := 0
	for pair := range a {
		if b[pair] {
			common++
		}
	}
	return 2*common > min(len(a), len(b))
}

func wordPairs(t *thread.Thread) map[[2]string]bool {
	pairs, last := map[[2]string]bool{}, ""
	for word := range strings.FieldsSeq(strings.ToLower(t.Title + " " + t.Question + " " + t.Answer)) {
		pairs[[2]string{last, word}], last = true, word
	}
	return pairs
}

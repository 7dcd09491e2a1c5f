package ingest

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"

	"synat/internal/input"
	"synat/internal/kb"
)

// smallFile is the size below which a file is as quickly read again as looked up.
const smallFile = 32 << 10

// Import reads files, folders and archives, where "-" is stdin. A file that is
// the same as when it was last imported is not read again. The error is for
// what ended the run; the summary counts the other failures.
func Import(ctx context.Context, base *kb.Base, paths []string, stdin io.Reader, o Options) (Summary, error) {
	r := &run{Options: o, ctx: ctx, base: base}
	for _, path := range paths {
		if path == "-" {
			r.read(source{name: input.StdinName}, input.Read(input.StdinName, stdin))
		} else {
			r.path(path, false)
		}
	}
	return r.finish()
}

func (r *run) path(path string, found bool) {
	if r.stopped() {
		return
	}
	s := source{name: path, found: found}
	switch info, err := os.Stat(path); {
	case err != nil: // reading it will say so
	case info.IsDir():
		r.folder(path)
		return
	case !info.Mode().IsRegular():
		if found {
			return // a pipe could block
		}
	case info.Size() >= smallFile || !found:
		if r.unchanged(&s) {
			r.Unchanged++
			return
		}
	}
	r.read(s, input.Open([]string{path}, nil))
}

func (r *run) folder(path string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		r.fail(err)
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// A link to a folder could form a loop.
		if info, err := os.Stat(child); err != nil || info.IsDir() == entry.IsDir() {
			r.path(child, true)
		}
	}
}

// unchanged gives a source its mark, and reports whether the base has that already.
func (r *run) unchanged(s *source) bool {
	absolute, err := filepath.Abs(s.name)
	if err != nil {
		return false
	}
	file, err := os.Open(s.name)
	if err != nil {
		return false
	}
	defer file.Close()
	version, err := digest(file)
	if err != nil {
		return false
	}
	version += string(r.Kind)
	s.mark, r.err = r.base.FeedMark(r.ctx, absolute)
	same := s.mark.Version == version
	s.mark.Version = version
	return same && !r.Replace
}

func digest(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}

package ingest

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"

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
	for _, root := range paths {
		for path := range input.Walk(root) {
			if r.stopped() {
				break
			}
			r.path(source{name: path, found: path != root}, stdin)
		}
	}
	return r.finish()
}

func (r *run) path(s source, stdin io.Reader) {
	files := input.Open([]string{s.name}, stdin)
	switch info, err := os.Stat(s.name); {
	case s.name == "-":
		s.name = input.StdinName
	case err == nil && info.Mode().IsRegular() && (info.Size() >= smallFile || !s.found) && r.unchanged(&s):
		r.Unchanged++
		return
	}
	r.read(s, files)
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

// Package input opens what users name on a command line or upload: files,
// folders, standard input, compressed files and archives. All are known by
// their content, and come out as a series of plain files.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// HeadSize is the most that [File.Head] returns.
const HeadSize = 64 << 10

// StdinName stands for standard input in messages.
const StdinName = "standard input"

// A File is one unpacked input, without its byte order mark, and in UTF-8 if
// that mark said UTF-16. Its lines end in "\n", however they were saved. It can
// be read only until the next one is yielded.
type File struct {
	*bufio.Reader
	// Name is for messages: a path, such as "feeds/all.zip/2024.json.gz".
	Name string
	// Found is set on a file that lay in a folder or archive. The user did not
	// name it, so it may well be of no interest.
	Found bool
	// Path is the absolute path of a file that lies on disk, outside any archive.
	Path string

	beside fs.FS
}

// Head returns the start of the unread content, and leaves it unread.
func (f *File) Head() []byte {
	head, _ := peek(f.Reader, HeadSize) // An error comes again when the file is read.
	return head
}

// peek is r.Peek, but does not wait for more if all that has come is whole
// lines of JSON: whoever writes those to a pipe may be waiting for an answer.
func peek(r *bufio.Reader, n int) ([]byte, error) {
	for {
		head, _ := r.Peek(min(n, r.Buffered()))
		first, _, _ := bytes.Cut(head, []byte("\n"))
		if len(head) == n || bytes.HasPrefix(first, []byte(`{"`)) && endsObject(first) && endsObject(head) && head[len(head)-1] == '\n' {
			return head, nil
		}
		if head, err := r.Peek(len(head) + 1); err != nil {
			return head, err
		}
	}
}

func endsObject(line []byte) bool { return bytes.HasSuffix(bytes.TrimSpace(line), []byte("}")) }

// Empty reports whether the file holds nothing but white space.
func (f *File) Empty() bool {
	head, err := peek(f.Reader, HeadSize)
	return errors.Is(err, io.EOF) && len(bytes.TrimSpace(head)) == 0
}

// Ext returns the name's extension in lower case, such as ".md" for "A.MD.gz".
func (f *File) Ext() string {
	name := strings.ToLower(f.Name)
	for _, packed := range []string{".gz", ".zst", ".bz2"} {
		name = strings.TrimSuffix(name, packed)
	}
	return filepath.Ext(name)
}

// Limit makes reads fail once more than limit bytes have come, for a reader that
// holds what it reads.
func (f *File) Limit(limit int64) {
	f.Reader = bufio.NewReaderSize(metered{f.Reader, &quota{limit: limit}}, HeadSize)
}

// Bytes reads the rest of the file, and refuses more than limit bytes.
func (f *File) Bytes(limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, tooLarge(int64(limit))
	}
	return data, explain(err)
}

// explain words a failed read for someone who has only the file's name.
func explain(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file is cut off: %w", err)
	}
	return err
}

func tooLarge(limit int64) error {
	units := []string{"bytes", "KB", "MB", "GB"}
	for limit >= 1024 && len(units) > 1 {
		limit, units = limit/1024, units[1:]
	}
	return fmt.Errorf("larger than the limit of %d %s", limit, units[0])
}

// Open yields every file under the paths, where "-" is stdin. An error names its
// file, and the rest still follow.
func Open(paths []string, stdin io.Reader) iter.Seq2[*File, error] {
	return func(yield func(*File, error) bool) {
		for _, root := range paths {
			for name := range Walk(root) {
				if !(walker{yield: yield, found: name != root}).path(name, stdin) {
					return
				}
			}
		}
	}
}

// Walk yields the files in a folder and its subfolders, in order of name and
// without the hidden ones. It yields any other path as it is, and so too a
// folder that can't be listed, for opening it to say why.
func Walk(root string) iter.Seq[string] {
	return func(yield func(string) bool) { walk(root, yield) }
}

func walk(name string, yield func(string) bool) bool {
	if info, err := os.Stat(name); name == "-" || err != nil || !info.IsDir() {
		return yield(name)
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return yield(name)
	}
	for _, entry := range entries {
		child := filepath.Join(name, entry.Name())
		if child == "-" {
			child = "./-"
		}
		// A link to a folder could form a loop, and a pipe could block.
		info, err := os.Stat(child)
		if wanted := err != nil || entry.IsDir() || info.Mode().IsRegular(); wanted && !hidden(entry.Name()) && !walk(child, yield) {
			return false
		}
	}
	return true
}

// Read is like [Open] for one stream, such as an upload or a download.
func Read(name string, r io.Reader) iter.Seq2[*File, error] {
	return func(yield func(*File, error) bool) { walker{yield: yield}.stream(name, r) }
}

// ReadAtMost is [Read] for a stream from a stranger. Reads fail once the stream
// and all that is unpacked from it come to more than limit bytes.
func ReadAtMost(name string, r io.Reader, limit int64) iter.Seq2[*File, error] {
	return func(yield func(*File, error) bool) { walker{yield: yield, quota: &quota{limit: limit}}.stream(name, r) }
}

// A walker descends into one input. Its methods return false once the caller
// has stopped listening.
type walker struct {
	yield func(*File, error) bool
	found bool
	depth int
	quota *quota // or nil
	// beside is the folder of the current file, where it can be opened.
	beside fs.FS
	onDisk string // its Path
}

func (w walker) fail(name string, err error) bool {
	return w.yield(nil, fmt.Errorf("%s: %w", name, explain(err)))
}

func (w walker) path(name string, stdin io.Reader) bool {
	if name == "-" {
		return w.stream(StdinName, stdin)
	}
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		w.beside, w.onDisk = os.DirFS(filepath.Dir(name)), resolve(name)
	}
	return w.open(name, func() (io.ReadCloser, error) { return os.Open(name) })
}

func (w walker) open(name string, open func() (io.ReadCloser, error)) bool {
	r, err := open()
	if err != nil {
		return w.fail(name, err)
	}
	defer r.Close()
	return w.stream(name, r)
}

// resolve returns a file's one name, whichever links led to it, or else "".
func resolve(name string) string {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

// hidden reports whether a slash-separated path is a tool's own litter.
func hidden(name string) bool {
	for part := range strings.SplitSeq(path.Clean(name), "/") {
		if strings.HasPrefix(part, ".") && part != ".." || part == "__MACOSX" {
			return true
		}
	}
	return false
}

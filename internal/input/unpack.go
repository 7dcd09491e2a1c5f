package input

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxDepth bounds the layers of packing, since an archive can hold itself.
	maxDepth = 6
	// maxSpooled bounds a zip that is not a file of its own. Its index comes
	// last, so it has to be copied to one.
	maxSpooled = 8 << 30
	tarMagicAt = 257
)

// A quota is shared by all the layers and members of one input.
type quota struct{ used, limit int64 }

type metered struct {
	io.Reader
	*quota
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.used += int64(n); m.used > m.limit {
		return 0, fmt.Errorf("once unpacked, %w", tooLarge(m.limit))
	}
	return n, err
}

func (w walker) stream(name string, raw io.Reader) bool {
	if w.depth++; w.depth > maxDepth {
		return w.fail(name, fmt.Errorf("packed in %d layers or more", maxDepth))
	}
	if w.quota != nil {
		raw = metered{raw, w.quota}
	}
	r := bufio.NewReaderSize(raw, HeadSize)
	head, err := peek(r, 512)
	if err != nil && !errors.Is(err, io.EOF) {
		return w.fail(name, err)
	}
	has := func(at int, magic string) bool { return len(head) > at && bytes.HasPrefix(head[at:], []byte(magic)) }
	switch {
	case has(0, "\x1f\x8b"):
		return w.open(name, func() (io.ReadCloser, error) { return gzip.NewReader(r) })
	case has(0, "\x28\xb5\x2f\xfd"):
		return w.open(name, func() (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		})
	case has(0, "BZh") && has(4, "1AY&SY"):
		return w.stream(name, bzip2.NewReader(r))
	case has(0, "PK\x03\x04"):
		if file, ok := raw.(*os.File); ok {
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				return w.zip(name, file, info.Size())
			}
		}
		return w.spooledZip(name, r)
	case has(0, "7z\xbc\xaf\x27\x1c"):
		return w.sevenZip(name, raw)
	case has(tarMagicAt, "ustar\x00") || has(tarMagicAt, "ustar  \x00"):
		return w.tar(name, r)
	}
	text := &lineEnds{Reader: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	return w.yield(&File{bufio.NewReaderSize(text, HeadSize), name, w.found, w.onDisk, w.beside}, nil)
}

func (w walker) tar(name string, r io.Reader) bool {
	w.found, w.beside, w.onDisk = true, nil, ""
	for archive := tar.NewReader(r); ; {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, r) // A compressed archive's checksum comes last.
			return err == nil || w.fail(name, err)
		} else if err != nil {
			return w.fail(name, err)
		}
		if member.Typeflag == tar.TypeReg && !hidden(member.Name) && !w.stream(name+"/"+path.Clean(member.Name), archive) {
			return false
		}
	}
}

func (w walker) zip(name string, file *os.File, size int64) bool {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return w.fail(name, fmt.Errorf("the archive is cut off or damaged: %w", err))
	}
	if !w.found && slices.ContainsFunc(archive.File, marksOfficeDocument) {
		return w.fail(name, errors.New("a spreadsheet's or word processor's own file: save it as CSV or as text"))
	}
	w.found, w.onDisk = true, ""
	for _, member := range archive.File {
		w.beside = folderOf(archive, member.Name)
		if member.Mode().IsRegular() && !hidden(member.Name) && !w.open(name+"/"+member.Name, member.Open) {
			return false
		}
	}
	return true
}

func marksOfficeDocument(member *zip.File) bool {
	return slices.Contains([]string{"xl/workbook.xml", "word/document.xml", "META-INF/manifest.xml"}, member.Name)
}

// spooledZip reads a zip that came through a pipe or from another archive.
func (w walker) spooledZip(name string, r io.Reader) bool {
	file, err := os.CreateTemp("", "synat-*.zip")
	if err != nil {
		return w.yield(nil, fmt.Errorf("%s: no place to unpack it: %w", name, err))
	}
	defer os.Remove(file.Name())
	defer file.Close()
	size, err := io.Copy(file, io.LimitReader(r, maxSpooled+1))
	if err != nil {
		return w.fail(name, err)
	}
	if size > maxSpooled {
		return w.fail(name, tooLarge(maxSpooled))
	}
	return w.zip(name, file, size)
}

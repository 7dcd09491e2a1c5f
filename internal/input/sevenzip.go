package input

import (
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"

	"github.com/bodgit/sevenzip"
)

func (w walker) sevenZip(name string, raw io.Reader) bool {
	archive, err := openSevenZip(raw)
	if err != nil {
		return w.fail(name, err)
	}
	w.found, w.onDisk = true, ""
	for _, member := range archive.File {
		w.beside = folderOf(archive, member.Name)
		open := func() (io.ReadCloser, error) {
			r, err := member.Open()
			return &checked{r, crc32.NewIEEE(), member.CRC32}, damaged(err)
		}
		if member.Mode().IsRegular() && !hidden(member.Name) && !w.open(name+"/"+member.Name, open) {
			return false
		}
	}
	return true
}

// openSevenZip takes only a file, since the index comes last and a dump can be
// far too large to hold.
func openSevenZip(raw io.Reader) (*sevenzip.Reader, error) {
	if file, ok := raw.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			archive, err := sevenzip.NewReader(file, info.Size())
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return nil, errors.New("the archive is cut off, and a 7z can't be read without the index at its end; download it again")
			}
			return archive, damaged(err)
		}
	}
	return nil, errors.New("a 7z archive can't be read from a pipe or from inside another archive; name it as a file")
}

func damaged(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	if cause, ok := errors.AsType[*sevenzip.ReadError](err); ok && cause.Encrypted {
		return errors.New("the archive needs a password; unpack it first")
	}
	return fmt.Errorf("the archive is damaged (%s)", err.Error())
}

// checked verifies a member's checksum, which the library leaves to its callers.
type checked struct {
	io.ReadCloser
	sum  hash.Hash32
	want uint32
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && c.want != 0 && c.sum.Sum32() != c.want {
		err = errors.New("wrong checksum")
	}
	return n, damaged(err)
}

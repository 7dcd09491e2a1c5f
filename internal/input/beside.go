package input

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
)

// Beside yields the file of that name in the same folder, zip or 7z as this
// one, if there is one.
func (f *File) Beside(name string) iter.Seq2[*File, error] {
	return func(yield func(*File, error) bool) {
		if f.beside == nil {
			return
		}
		if other, err := f.beside.Open(name); !errors.Is(err, fs.ErrNotExist) {
			dir, _ := filepath.Split(f.Name)
			walker{yield: yield, found: true}.open(dir+name, func() (io.ReadCloser, error) { return other, err })
		}
	}
}

func folderOf(archive fs.FS, member string) fs.FS {
	folder, _ := fs.Sub(archive, path.Dir(member)) // A path that leaves the archive has none.
	return folder
}

// Package draft writes a file under a hidden name, and gives it its own only
// when it is whole. A failure leaves the old file as it was.
package draft

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what fill writes.
func Write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	// The draft is hidden, so it is passed over if its folder is an input.
	name := filepath.Join(filepath.Dir(path), ".synat-"+rand.Text())
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return Failure(path, err)
	}
	defer os.Remove(name)
	defer file.Close()
	if err := fill(file); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return Failure(path, err)
	}
	if err := os.Rename(name, path); err != nil {
		return Failure(path, err)
	}
	return nil
}

// WriteFile replaces the file at path with data.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	return Write(path, mode, func(w io.Writer) error {
		if _, err := w.Write(data); err != nil {
			return Failure(path, err)
		}
		return nil
	})
}

// Failure words an error in writing to path. It never names the draft.
func Failure(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A project is taken to be the wrong folder past these sizes.
const (
	maxProjectBytes = 4 << 30
	maxProjectFiles = 500_000
)

// copyProject copies all but .git, which in a worktree leads to the original.
// os.CopyFS would keep links into the original too, and stop at a socket.
func copyProject(ctx context.Context, from, to string) error {
	from, err := resolve(from)
	if err != nil {
		return err
	}
	if to, err = resolve(to); err != nil {
		return err
	}
	var bytes, files int64
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if bytes, files = bytes+info.Size(), files+1; bytes > maxProjectBytes || files > maxProjectFiles {
			return fmt.Errorf("it holds over %d GB or %d files: name the project's own folder", maxProjectBytes>>30, maxProjectFiles)
		}
		target := filepath.Join(to, path[len(from):])
		switch skip := entry.Name() == ".git" || path == to; {
		case skip && entry.IsDir():
			return fs.SkipDir
		case skip:
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case entry.Type() == fs.ModeSymlink:
			return copyLink(path, target, from, to)
		case entry.Type().IsRegular():
			return copyFile(path, target, info)
		}
		return nil
	})
}

// copyLink makes a link into the project lead into the copy.
func copyLink(path, target, from, to string) error {
	end, err := resolve(path)
	if err != nil {
		return nil //nolint:nilerr // A dangling link is left out, or a write through it could reach the original.
	}
	if inner, err := filepath.Rel(from, end); err == nil && filepath.IsLocal(inner) {
		end = filepath.Join(to, inner)
	}
	return os.Symlink(end, target)
}

// copyFile keeps the file's time, so that build tools redo only what a patch touches.
func copyFile(path, target string, info fs.FileInfo) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}

// removeCopy also removes the read-only folders that a check may have made, as
// Go's module cache does.
func removeCopy(folder string) {
	if os.RemoveAll(folder) == nil {
		return
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(folder) // What is left lies among the system's temporary files.
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// ReadFiles reads code that lies within a project's folder.
func ReadFiles(root string, paths []string) (files []File, err error) {
	top, err := resolve(root)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		end, err := resolve(path)
		if err != nil {
			return nil, err
		}
		inner, err := filepath.Rel(top, end)
		switch {
		case err != nil || !filepath.IsLocal(inner):
			return nil, fmt.Errorf("%s lies outside the project's root, %s", path, top)
		case !info.Mode().IsRegular() || info.Size() > MaxCode:
			return nil, fmt.Errorf("%s is not a file of at most %d kB", path, MaxCode>>10)
		case seen[inner]:
			continue
		}
		text, err := os.ReadFile(end)
		if err != nil {
			return nil, err
		}
		seen[inner], files = true, append(files, File{filepath.ToSlash(inner), string(text)})
	}
	return files, Task{Files: files}.Check()
}
